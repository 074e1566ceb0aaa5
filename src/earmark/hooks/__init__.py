"""What agents call at their own events."""
