title: Old Faithful
units: minutes
credit: Azzalini and Bowman (1990) and Härdle (1991), through R’s datasets package
