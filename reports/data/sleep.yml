title: Extra sleep of ten patients on two drugs
credit: Cushny and Peebles (1905), Student (1908); R datasets
units: {extra: hours}
