"""Hand-in files, and scoring saved notebooks by running them again."""
