"""The simulation kernel: batches of samples, random draws, and statistics computed on them."""
