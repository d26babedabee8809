title: Five examination marks of 88 students
credit: Mardia, Kent and Bibby (1979); R bootstrap (BSD 3-clause)
