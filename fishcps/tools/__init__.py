"""The lessons as files: building them, handing them out and grading them."""
