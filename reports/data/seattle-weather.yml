title: Daily weather in Seattle, 2012 to 2015
units: {precipitation: mm, temp_max: °C, temp_min: °C, wind: m/s}
credit: NOAA, through vega_datasets
