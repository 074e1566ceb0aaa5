"""Import and export the files of other pause and snapshot systems. Each system's format is a layout.

A layout is a folder or module here, with a subclass of `base.Layout` and a line in `LAYOUTS`. The other
modules are the engine, which knows no layout by name:

    import_ -> parse -> merge -> thread_import     from files into the store
    export -> export_data                          from the store into files
    tracked                                        what each file held when it was last read or written
    auto_export                                    what a pause, a resume or a hook triggers
"""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from earmark.model.items import Kind

if TYPE_CHECKING:
    from earmark.layouts.base import Layout

LAYOUTS = {
    "onebrain": ("07-logs", "onebrain.yml", "vault.yml"),
    "ei": ("personas", "data/personas"),
    "context": (".context/session", "CONTEXT-*llm.md", "done/CONTEXT-*llm.md"),
    "aisdlc": (".ai-workspace",),
    "supercodex": (".codex/supercodex/sessions",),
}
"""Each layout's module, with the glob patterns at a project's root that show it is in use."""
SUGGESTED_BY = {"onebrain": ".obsidian"}
"""The first pause in a project that has this folder offers the layout."""
DEFAULT_LAYOUT = "supercodex"
"""Written when the flags ask for a file and name no layout."""
LOG_LAYOUT = "onebrain"
"""Makes the log that `wrapup --full` prints."""

PARTS: dict[str, tuple[Kind, ...]] = {
    "decisions": ("decision",),
    "progress": ("task", "next", "blocker", "report", "command"),
    "discoveries": ("discovery", "dead_end"),
    "context": ("file", "environment"),
    "open questions": ("question",),
}
"""What `--include` and `--exclude` choose from. Goal, rules and the stopping point are always written."""


def load_layout(name: str) -> "Layout":
    layout: Layout = import_module(f"earmark.layouts.{name}").LAYOUT
    return layout


def all_layouts() -> "list[Layout]":
    return [load_layout(name) for name in LAYOUTS]


def layouts_in(root: Path) -> "list[Layout]":
    """Return the layouts that a project shows signs of. No other is loaded."""
    return [
        load_layout(name)
        for name, patterns in LAYOUTS.items()
        if any(any(root.glob(pattern)) for pattern in patterns)
    ]
