"""OneBrain: numbered pause notes, checkpoints and session logs in an Obsidian vault."""

from earmark.layouts.onebrain.notes import draft, read, recognises
from earmark.layouts.onebrain.vault import arrange, find, names, review

__all__ = ["arrange", "draft", "find", "names", "read", "recognises", "review"]
