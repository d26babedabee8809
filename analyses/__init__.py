"""Numerics only: arrays in, frozen dataclasses out. No files, figures or prose."""
