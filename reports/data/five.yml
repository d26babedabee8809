title: Five made-up values
