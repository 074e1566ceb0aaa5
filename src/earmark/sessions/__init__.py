"""Finding sessions, reading what is new in them, and saving it as snapshots."""
