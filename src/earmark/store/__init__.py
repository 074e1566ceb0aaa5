"""Records on disk, local state, caches and sync."""
