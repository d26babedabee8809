title: Time between British coal-mine disasters, 1851 to 1962
units: days
credit: Jarrett (1979), derived from R’s boot package
