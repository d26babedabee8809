title: Airline passengers a month, 1949 to 1960
credit: Box and Jenkins (1976); R datasets
units: {passengers: thousand}
