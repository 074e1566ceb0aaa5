"""What a model or a person writes down about a thread."""
