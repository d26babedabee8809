"""Expands a Quarto document: its cells, parameters and inline values."""
