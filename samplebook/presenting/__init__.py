"""Turns a result into its section: Markdown, SVG figures and CSV tables."""
