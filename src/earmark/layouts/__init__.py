"""Other systems' files for the same job. A layout translates; workflows decide what to read and write."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Protocol, cast

from earmark.model.items import Kind

if TYPE_CHECKING:
    from earmark.layouts.exchange import Document, Reading, Source, View
    from earmark.layouts.folder import Folder

# Each layout's module, with the patterns at a project's root that show it is in use.
LAYOUTS = {
    "onebrain": ("07-logs", "onebrain.yml", "vault.yml"),
    "ei": ("personas", "data/personas"),
    "context": (".context/session", "CONTEXT-*llm.md", "done/CONTEXT-*llm.md"),
    "aisdlc": (".ai-workspace",),
    "supercodex": (".codex/supercodex/sessions",),
}
PARTS: dict[str, tuple[Kind, ...]] = {
    "decisions": ("decision",),
    "progress": ("task", "next", "blocker", "report", "command"),
    "discoveries": ("discovery", "dead_end"),
    "context": ("file", "environment"),
    "open questions": ("question",),
}
"""What `--include` and `--exclude` choose from. Goal, rules and the stopping point are always written."""


class Layout(Protocol):
    """What earmark needs from a layout."""

    def find(self, folder: "Folder") -> list[Path]:
        """Its files in their usual places."""

    def names(self, path: Path) -> bool:
        """Whether the file is named as this layout names its own."""

    def recognises(self, text: str) -> bool:
        """Whether a file that was given another name holds this layout."""

    def read(self, source: "Source") -> "Reading": ...

    def draft(self, view: "View", folder: "Folder") -> "list[Document]":
        """The files that would hold the thread, the main one first. Writes nothing."""

    def arrange(self, view: "View", folder: "Folder", path: Path) -> Path:
        """Bring pointers and indexes in line with the main file, and say where it is now. Can run twice."""

    def review(self, folder: "Folder") -> list[str]:
        """What is amiss among its files."""


def layout(name: str) -> Layout:
    return cast(Layout, import_module(f"earmark.layouts.{name}"))


def present(root: Path) -> list[str]:
    """The layouts that a project shows signs of, found without loading any."""
    return [name for name, signs in LAYOUTS.items() if any(any(root.glob(sign)) for sign in signs)]
