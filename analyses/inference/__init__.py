"""Resampling, intervals, tests, cautions, and the choice among them."""
