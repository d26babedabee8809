title: Stopping distances of cars
units: {speed: mph, dist: ft}
credit: Ezekiel (1930), through R’s datasets package
