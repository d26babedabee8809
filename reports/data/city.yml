title: Ten US cities in 1920 (u) and 1930 (x)
units: thousands
credit: Cochran (1977), through R’s boot package
