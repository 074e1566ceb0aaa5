"""save-context and load-context: one regenerated file per stream, and an index of them."""

from earmark.layouts.context.reading import read, recognises
from earmark.layouts.context.streams import arrange, find, names, review
from earmark.layouts.context.writing import draft

__all__ = ["arrange", "draft", "find", "names", "read", "recognises", "review"]
