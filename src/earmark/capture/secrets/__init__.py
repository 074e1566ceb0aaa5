"""Finding secrets: by their own shape, and by what they are called."""
