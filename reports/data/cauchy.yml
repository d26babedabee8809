title: Draws from a Cauchy population centred at 5
credit: University of Melbourne, MAST20005, week 10 lab
