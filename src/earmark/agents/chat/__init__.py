"""A plain list of chat messages, from any program."""
