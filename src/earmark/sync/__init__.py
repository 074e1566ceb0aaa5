"""Carrying threads between machines through a git remote."""
