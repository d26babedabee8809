"""Columns, samples and populations, and what a row of a table is."""
