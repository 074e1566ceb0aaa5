"""What capture remembers between events. Everything in it is bounded."""

from datetime import datetime, timedelta
from typing import Any, TypeVar

from msgspec import Struct, field

from earmark.capture.statements import Foreseen
from earmark.model.events import Call, Event, Prompt, Reply
from earmark.model.items import Item, Kind, Source, Span, inferred_id

V = TypeVar("V")


class Turn(Struct, kw_only=True):
    """From one prompt to the next."""

    request: Prompt | None = None
    wants_draft: bool = False
    question: str = ""
    """The item in which the user asked something, for an answer to lean on."""
    active: bool = False
    """The agent has done or said something."""
    own: bool = False
    """The agent's latest call was to earmark, so its reply tells of pausing, not of the work."""
    pausing: bool = False
    """The user called one of earmark's skills."""
    worked: bool = False
    edits: dict[str, bool] = {}
    last_words: Reply | None = None
    passing: list[Item] = []
    """The latest of what the agent said that matters only if the turn is cut off."""
    failed: bool = False
    """The last command did."""
    failure: tuple[str, str] | None = None
    """The last command that failed, and its error."""
    mended: bool = False
    """A file has changed since that failure, which may be why a command now works."""
    stop: str = ""
    """Why it ended early."""


class CaptureState(Struct, kw_only=True):
    session: str
    clock: datetime | None = None
    cwd: str = ""
    has_goal: bool = False
    turn: Turn = field(default_factory=Turn)
    reply: Reply | None = None
    """Held back until the next event shows whether it ended the turn."""
    contested: list[Item] = []
    """From the last turn's reply, until the agent's next words show whether it stands by them."""
    asked: Item | None = None
    """The request that the agent is at work on. It counts the calls."""
    calls: dict[str, Call] = {}
    """Those with no result yet."""
    refused: list[Prompt] = []
    files: dict[str, Item] = {}
    seen: dict[str, int] = {}
    """How often each file was read or command run."""
    uncommitted: dict[str, bool] = {}
    steps: dict[str, Item] = {}
    tests: Item | None = None
    in_git: bool = False
    commit: Item | None = None
    switch: Item | None = None
    proposal: Item | None = None
    provisional: list[str] = []
    """Ids of the items that held only because the transcript ended where it did."""


class Ledger:
    """The state, and the items that one run of capture has changed."""

    def __init__(self, state: CaptureState, foreseen: Foreseen | None = None) -> None:
        self.state = state
        self.foreseen = foreseen or {}
        self.items: dict[str, Item] = {}
        self.removed: set[str] = set()

    def add(
        self, event: Event, kind: Kind, source: Source, text: str, span: Span = (0, 0), **more: Any
    ) -> Item:
        return self.put(self.item(event, kind, source, text, span, **more))

    def item(
        self, event: Event, kind: Kind, source: Source, text: str, span: Span = (0, 0), **more: Any
    ) -> Item:
        session = self.state.session
        identity = inferred_id(session, event.id, kind, span)
        return Item(
            id=identity,
            kind=kind,
            text=text,
            source=source,
            at=event.at,
            session=session,
            event=event.id,
            span=span,
            **more,
        )

    def put(self, item: Item) -> Item:
        self.items[item.id] = item
        self.removed.discard(item.id)
        return item

    def remove(self, item: Item) -> None:
        self.items.pop(item.id, None)
        self.removed.add(item.id)


def remember(recent: dict[str, V], key: str, value: V, most: int) -> None:
    """Keeps the `most` latest keys, oldest first."""
    recent.pop(key, None)
    recent[key] = value
    if len(recent) > most:
        del recent[next(iter(recent))]


def after(at: datetime, clock: datetime | None) -> datetime:
    """Items sort by time, so events that share a timestamp are moved apart."""
    return at if clock is None or at > clock else clock + timedelta.resolution
