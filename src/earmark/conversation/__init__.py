"""What was said and done in a session: read from its events, cut to fit, and loaded again."""
