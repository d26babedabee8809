"""Statistics reports from data files."""
