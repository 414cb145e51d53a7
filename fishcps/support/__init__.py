"""Helpers for every layer: formatting, translation, validation, monitoring, limits and paths."""
