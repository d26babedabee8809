title: Survival of mice after surgery
units: {days: days}
credit: Efron and Tibshirani (1993), through R’s bootstrap package (BSD 3-clause)
