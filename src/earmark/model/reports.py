"""Results as the JSON and the Python API give them. Fields may be added, never changed or removed."""

from datetime import datetime

from msgspec import Struct, convert

from earmark.model.items import Item


class WorkReport(Struct, frozen=True, kw_only=True):
    files: int = 0
    commits: int = 0
    left_out: tuple[str, ...] = ()
    problem: str = ""
    """Why no files were saved, if that failed."""


class PauseReport(Struct, frozen=True, kw_only=True):
    thread: str | None
    snapshot: str | None
    """None if there was nothing to save."""
    path: str | None
    counts: dict[str, int]
    """The items saved, by kind."""
    failed_checks: list[str] = []
    """What the notes say that the events do not bear out."""
    work: WorkReport = WorkReport()
    """The changed files and unpushed commits that are saved."""


class BriefReport(Struct, frozen=True, kw_only=True):
    thread: str
    brief: str
    tokens: int
    """An estimate for o200k_base."""
    uncovered: int = 0
    """How many turns no notes cover."""


class ThreadReport(Struct, frozen=True, kw_only=True):
    thread: str
    status: str
    active: bool
    snapshots: int
    updated: datetime | None
    held: bool = False
    held_until: datetime | None = None
    queued: int = 0
    branch: str = ""
    title: str = ""
    """The latest that notes have given it."""


class SessionReport(Struct, frozen=True, kw_only=True):
    session: str
    agent: str
    title: str
    branch: str
    updated: datetime | None
    stopped: str
    """`finished`, `question`, `approval`, `limit`, `interrupted` or `cut-off`."""
    thread: str | None
    path: str
    project: str = ""
    folder: str = ""
    """Its worktree."""


class SnapshotReport(Struct, frozen=True, kw_only=True):
    snapshot: str
    at: datetime
    trigger: str
    author: str
    agent: str | None
    session: str | None
    counts: dict[str, int]
    archived: bool
    message: str = ""
    """Where the work stopped, as `pause -m` or the notes said."""


class ItemReport(Struct, frozen=True, kw_only=True, omit_defaults=True):
    id: str
    kind: str
    text: str
    source: str
    """`user`, `agent`, `tool` or `import`."""
    at: datetime
    status: str = ""
    label: str = ""
    why: str = ""
    rejected: tuple[str, ...] = ()
    supersedes: str = ""
    tags: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    details: dict[str, str] = {}


class ShowReport(Struct, frozen=True, kw_only=True):
    thread: str
    items: list[ItemReport]


class DiffReport(Struct, frozen=True, kw_only=True):
    thread: str
    added: list[ItemReport]
    changed: list[ItemReport]
    removed: list[ItemReport]


def item_reports(items: list[Item]) -> list[ItemReport]:
    return convert(items, list[ItemReport], from_attributes=True)
