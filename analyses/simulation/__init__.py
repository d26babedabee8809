"""What every simulation is built on: random draws, batches of samples, and formulas for them."""
