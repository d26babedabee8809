"""What a statistic is: its definition, its traits and its exact theory."""
