"""A file for each command. It parses the arguments, calls the feature's function, and prints."""
