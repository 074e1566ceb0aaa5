"""The data that passes between the engine and a layout."""

from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from msgspec import Struct

from earmark.model.items import Item, ItemContent
from earmark.model.records import GitState, Phase, Status
from earmark.model.sessions import Session

Form = Literal["pause", "auto-finalize", "checkpoint", "log"]
"""The occasion for a file. `auto-finalize` is a pause that the end of a session triggers."""
Message = tuple[str, datetime]
NO_TIME = datetime.fromtimestamp(0, UTC)


class SourceFile(Struct, frozen=True, kw_only=True):
    path: Path
    text: str
    modified: datetime
    redact: Callable[[str], str]
    """Call it on prose before splitting: a secret's name and its value may land in different fields."""


class Hold(Struct, frozen=True):
    until: datetime | None = None


class ParsedItem(ItemContent, frozen=True, kw_only=True):
    """An item as a file has it, before the merge makes an `Item` of it. `supersedes` is a label here."""

    at: datetime = NO_TIME
    """Its own time, in a layout that dates each item."""
    is_generated: bool = False
    """earmark itself wrote it into the file, from git or from a session's commands."""


class ParsedFile(Struct, kw_only=True):
    """The content of one file."""

    at: datetime
    thread: str = ""
    marked_thread: str = ""
    """The thread's name from earmark's own marker, for a layout that has no place for the exact name."""
    title: str = ""
    saved_at_text: str = ""
    """The time of saving as the file spells it. A change that leaves it alone was made by hand."""
    sort_key: tuple[str, int, int] | None = None
    """The day and two counters, for files whose names number them. It takes precedence over `at`."""
    form: Form = "pause"
    key: str = ""
    """What other files call this one."""
    parent_key: str = ""
    """The `key` of a file on the same thread. If that file is known, it overrides `thread` and `status`."""
    aliases: tuple[str, ...] = ()
    status: Status | None = None
    phase: Phase | None = None
    git: GitState | None = None
    hold: Hold | None = None
    queue: tuple[Message, ...] = ()
    items: list[ParsedItem] = []
    unplaced: list[str] = []
    """The names of the unknown keys and sections, which were kept as extras."""
    problems: list[str] = []

    def add_extra(self, section: str, text: str, *, form: str = "prose", expected: bool = False) -> None:
        """Keep text that is no other kind of item. Unless it is `expected`, the user is told."""
        self.items.append(ParsedItem("extra", text, details={"section": section[:200], "form": form}))
        if not expected and self.unplaced[-1:] != [section]:
            self.unplaced.append(section[:200])


class ExportData(Struct, frozen=True, kw_only=True):
    """All that a layout needs to write a thread."""

    name: str
    title: str = ""
    now: datetime
    """In the user's time zone."""
    items: list[Item]
    """The current items, oldest first. A decision's `supersedes` is a label."""
    superseded: list[Item] = []
    """Decisions that later ones replaced."""
    exported_ids: frozenset[str] = frozenset()
    """The items that are already in this layout's earlier files."""
    previous_file: Path | None = None
    token: str
    """A short id of the session."""
    form: Form = "pause"
    merged_forms: frozenset[Form] = frozenset()
    """For a log: the forms of the files that it merges."""
    status: Status = "active"
    phase: Phase | None = None
    git: GitState | None = None
    session: Session | None = None
    commands: tuple[str, ...] = ()
    """The commands that the session ran lately."""
    tests: str = ""
    commits: int = 0
    """The number of commits between the last two pauses."""
    hold: Hold | None = None
    queue: tuple[Message, ...] = ()
    omitted: frozenset[str] = frozenset()
    """The parts that the user left out. Their items are already removed."""
    as_json: bool = False
    has_custom_path: bool = False
    """The user chose the place, so it need not be set up for the layout."""
    move_finished: bool = True


class OutputFile(Struct, frozen=True):
    path: Path
    text: str
    read_only: bool = False
    left_out: int = 0
    """How many items did not fit."""
