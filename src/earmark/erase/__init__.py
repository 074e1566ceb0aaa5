"""Carrying a deletion out, on the machine that made it and on those that fetch it."""
