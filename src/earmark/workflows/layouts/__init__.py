"""Importing, exporting and keeping current other systems' files; wrapping up and archiving."""
