title: Weights of 50 chicks on four diets
credit: Crowder and Hand (1990); R datasets
units: {weight: g}
