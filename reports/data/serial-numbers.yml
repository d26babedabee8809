title: Simulated serial numbers
credit: Simulated for this report, as 17 draws with replacement from 1 to 150
