"""Putting threads away, and erasing them."""
