"""One module for each view, or for each family of views."""
