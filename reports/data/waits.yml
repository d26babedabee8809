title: Simulated waiting times
units: seconds
credit: Simulated for this report, as 799 draws from an exponential population with mean 0.22
