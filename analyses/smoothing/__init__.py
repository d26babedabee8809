"""Kernel estimates, their bandwidths, histogram bins and modes."""
