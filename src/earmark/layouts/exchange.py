"""What passes between a layout and the workflows."""

from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal

from msgspec import Struct

from earmark.model.items import Item, Kind
from earmark.model.records import GitState, Phase, Status
from earmark.model.sessions import Session

Form = Literal["pause", "auto-finalize", "checkpoint", "log"]
Message = tuple[str, datetime]
UNSTAMPED = datetime.fromtimestamp(0, UTC)


def found(kind: Kind, text: str, **fields: Any) -> Item:
    """An item as a file has it. The import gives it an id and, unless the layout does, a time."""
    return Item(id="", kind=kind, text=text, source="import", at=UNSTAMPED, noted=True, **fields)


class Source(Struct, frozen=True, kw_only=True):
    path: Path
    text: str
    modified: datetime
    redact: Callable[[str], str]
    """For prose, before it is split: a secret's name and its value may land in different fields."""


class Hold(Struct, frozen=True):
    until: datetime | None = None


class Reading(Struct, kw_only=True):
    """What one file says. A decision's `supersedes` is still a label here."""

    at: datetime
    thread: str = ""
    marked: str = ""
    """The thread that earmark wrote it for, where the layout has no place for that name."""
    stamp: str = ""
    """The time of saving as the file spells it. A change that leaves it alone was made by hand."""
    rank: tuple[str, int, int] = ("", 0, 0)
    """Orders files whose names count them, ahead of `at`."""
    form: Form = "pause"
    known_as: str = ""
    follows: str = ""
    """The `known_as` of a file on the same thread. If there is one, it outranks `thread` and `status`."""
    aliases: tuple[str, ...] = ()
    status: Status | None = None
    phase: Phase | None = None
    git: GitState | None = None
    hold: Hold | None = None
    queue: tuple[Message, ...] = ()
    items: list[Item] = []
    unplaced: list[str] = []
    """The names of the keys and sections that were kept as extras."""
    problems: list[str] = []

    def keep(self, section: str, text: str, *, form: str = "prose", expected: bool = False) -> None:
        """Keep text that is no other kind of item. If it was not `expected`, the user is told."""
        self.items.append(found("extra", text, details={"section": section[:200], "form": form}))
        if not expected and self.unplaced[-1:] != [section]:
            self.unplaced.append(section[:200])


class View(Struct, frozen=True, kw_only=True):
    """A thread, as a layout is to write it."""

    name: str
    now: datetime
    """In the user's time zone."""
    items: list[Item]
    """What still stands, oldest first. A decision's `supersedes` is a label."""
    replaced: list[Item] = []
    """Decisions that later ones superseded."""
    written: frozenset[str] = frozenset()
    """The ids of the items that this layout's earlier files hold."""
    previous: Path | None = None
    """The last of those files."""
    token: str
    """Stands for the session."""
    form: Form = "pause"
    merged: frozenset[Form] = frozenset()
    """For a log: what it was merged from."""
    status: Status = "active"
    phase: Phase | None = None
    git: GitState | None = None
    session: Session | None = None
    commands: tuple[str, ...] = ()
    """Those of the last snapshots."""
    tests: str = ""
    commits: int = 0
    """Since the snapshot before."""
    hold: Hold | None = None
    queue: tuple[Message, ...] = ()
    omitted: frozenset[str] = frozenset()
    """The parts that the user left out. Their items are already gone."""
    as_json: bool = False
    elsewhere: bool = False
    """The user chose the place, so it need not have been set up for the layout."""
    move_finished: bool = True
    count_tokens: Callable[[str], int]
    redact: Callable[[str], str]


class Document(Struct, frozen=True):
    path: Path
    text: str
    read_only: bool = False
    left_out: int = 0
    """How many items did not fit."""
