"""Copies the lessons for a learner, and starts JupyterLab on the copy."""
