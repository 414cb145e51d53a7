"""Layout and rendering that the views share."""
