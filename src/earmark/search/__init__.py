"""Finding notes and saved conversation by their words."""
