title: Time between air-conditioning failures
units: hours
credit: Proschan (1963), through R’s boot package
