"""Holding a thread for a while, queueing its messages, and starting an agent on it."""
