"""Finding items and saved dialogue by their words."""
