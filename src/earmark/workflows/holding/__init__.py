"""Holds, queues and wakes, and starting an agent on a thread."""
