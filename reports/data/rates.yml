title: Ten waiting times
credit: University of Melbourne, MAST20005, week 10 lab
