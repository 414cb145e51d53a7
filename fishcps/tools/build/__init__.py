"""Builds the notebooks from the lessons' sources."""
