"""The course as a static site: JupyterLite, with Python running in the learner's browser."""
