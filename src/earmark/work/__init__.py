"""Saving and restoring work in progress: uncommitted changes, and commits that no remote has."""
