"""Finding the layouts' files that still hold erased text. They are the user's, so none is edited."""

from collections.abc import Container
from contextlib import suppress
from pathlib import Path

import msgspec

from earmark.git import repository
from earmark.layouts import layouts_in
from earmark.layouts.folder import folder_at
from earmark.layouts.tracked import TrackedFiles
from earmark.model.errors import EarmarkError
from earmark.project import Project
from earmark.store.purge import Needle


def files_holding(project: Project, texts: list[str]) -> list[Path]:
    # A file in JSON has the text with escapes.
    needles = [Needle(one) for text in texts for one in {text, msgspec.json.encode(text).decode()[1:-1]}]
    found = []
    for path in sorted(_layout_files(project)):
        with suppress(EarmarkError):
            text = folder_at(project, path.parent).read(path) or ""
            if any(needle.spans(text) for needle in needles):
                found.append(path)
    return found


def exported_files(project: Project, thread_ids: Container[str]) -> list[Path]:
    """Return the files that these threads were exported to or imported from, with their indexes."""
    names: set[str] = set()
    for key, entry in TrackedFiles(project).entries.items():
        if entry.thread in thread_ids:
            names.update(filter(None, [key.partition("\n")[2], entry.index]))
    roots = {project.location.root, *repository.worktrees(project.location.root)} if names else set()
    paths = {root / name for name in names for root in roots}
    return sorted(path for path in paths if path.is_file())


def _layout_files(project: Project) -> set[Path]:
    """Return the files that were exported or imported in any worktree, with their indexes."""
    folder = folder_at(project)
    roots = {folder.root, *repository.worktrees(folder.root)}
    paths = {root / key.partition("\n")[2] for key in TrackedFiles(project).entries for root in roots}
    for layout in layouts_in(folder.root):
        own = layout.find(folder)
        paths.update(own, filter(None, map(layout.index_file, own)))
    return paths
