"""Which of the project's files belong to other systems' layouts, as `layouts/tracked.py` has noted."""

from msgspec import Struct

from earmark.store.store import Store

LOCAL_NAME = "layouts"


class _Entry(Struct):
    index: str = ""


def layout_files(store: Store, worktree: str) -> set[str]:
    """Return the paths, from the project's root, of the imported and exported files and of their indexes."""
    paths = set()
    for key, entry in (store.read_local_or_none(LOCAL_NAME, dict[str, _Entry]) or {}).items():
        owner, _, path = key.partition("\n")
        if owner == worktree:
            paths |= {path, entry.index}
    return paths - {""}
