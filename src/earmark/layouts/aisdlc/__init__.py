"""AI SDLC: read-only context snapshots, filled in from a template."""

from earmark.layouts.aisdlc.history import arrange, find, names, review
from earmark.layouts.aisdlc.reading import read, recognises
from earmark.layouts.aisdlc.writing import draft

__all__ = ["arrange", "draft", "find", "names", "read", "recognises", "review"]
