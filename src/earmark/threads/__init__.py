"""Choosing, naming, listing and showing threads."""
