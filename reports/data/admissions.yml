title: Berkeley graduate admissions in 1973
credit: Bickel, Hammel and O’Connell (1975), through R’s datasets package
