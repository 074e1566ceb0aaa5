"""One row of the overview: what a piece of work is, where it stopped, and whether it waits for the user."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from pathlib import Path
from typing import Literal

from msgspec import Struct

from earmark.holds.status import HoldStatus
from earmark.model.items import Item
from earmark.model.records import Retraction
from earmark.model.sessions import Session
from earmark.model.text import ago, one_line
from earmark.model.threads import Thread
from earmark.model.times import local_time
from earmark.notes.current import current_notes
from earmark.project import Project
from earmark.store.fold import fold
from earmark.threads.describe import agent_of

Waiting = Literal["", "question", "approval", "limit", "cut-off", "failed-wake"]
Stale = Literal["", "merged", "idle"]

_STILL_RUNNING = timedelta(minutes=10)
"""A turn that wrote this lately is probably not cut off."""
_CLOSING_WORDS = timedelta(minutes=2)
"""How long after its pause a session may still speak without outdating the notes."""
_SNAPSHOTS_SEARCHED = 10


class Row(Struct, frozen=True, kw_only=True):
    """A named thread, or a session that is on none."""

    name: str
    """What commands take: the thread's name, or the end of the session's id."""
    root: Path
    """The project's main folder."""
    folder: Path
    """The worktree to resume it in."""
    thread: Thread
    """It has no name if the session was never paused."""
    session: Session | None
    """The one that worked last."""
    title: str
    state: str
    """One line on where it stopped or what is next."""
    branch: str
    updated: datetime | None
    waiting: Waiting = ""
    stale: Stale = ""
    hold: HoldStatus = HoldStatus()
    is_active: bool = False
    """Whether it was the last to be paused or resumed in the worktree that was looked at."""
    is_own: bool = True
    is_unpushed: bool = False

    def describe(self, now: datetime) -> str:
        agent = agent_of(self.session) if self.session else ""
        age = ago(now - self.updated) if self.updated else ""
        parts = [one_line(self.title, 80), one_line(self.state, 100), agent, one_line(self.branch, 80), age]
        return " · ".join(filter(None, parts))


def in_order(rows: list[Row]) -> list[Row]:
    """Return what waits for the user first, then the rest, each by its last event."""

    def rank(row: Row) -> tuple[bool, float, str]:
        return bool(row.waiting), row.updated.timestamp() if row.updated else 0, row.thread.id

    return sorted(rows, key=rank, reverse=True)


def latest_notes(project: Project, thread: Thread, retractions: list[Retraction]) -> list[Item]:
    """Return the current notes of the thread's latest snapshots, as far back as a row needs them."""
    written = [
        info for info in thread.snapshot_infos if info.trigger not in ("checkpoint", "catch-up", "wake")
    ]
    has_title = bool(thread.title) or any(session.title for session in thread.sessions)
    snapshots = []
    for snapshot in project.store.snapshots(reversed(written[-_SNAPSHOTS_SEARCHED:])):
        snapshots.append(snapshot)
        if has_title and _steps(snapshot.items) and _steps(current_notes(fold(snapshots, retractions))):
            break
    return current_notes(fold(snapshots, retractions))


def _steps(notes: Iterable[Item]) -> list[Item]:
    return [note for note in notes if note.kind in ("next", "stopped")]


def next_step(notes: list[Item], session: Session | None) -> Item | None:
    """Return the newest note on what is next or where it stopped, unless work has gone on since."""
    steps = _steps(notes)
    if not steps:
        return None
    newest = steps[-1]
    if session and session.updated and session.updated > newest.at + _CLOSING_WORDS:
        return None
    written_together = [note for note in steps if note.event == newest.event and note.at == newest.at]
    return next((note for note in written_together if note.kind == "next"), newest)


def waits_for(session: Session | None, step: Item | None, hold: HoldStatus, now: datetime) -> Waiting:
    if hold.error:
        return "failed-wake"
    if hold.held or not session or not session.updated:
        return ""
    if session.ending == "limit":
        return "limit" if not session.resets or session.resets <= now else ""
    if step and step.at < session.updated:
        return ""  # The session only confirmed its pause.
    if session.ending == "cut-off":
        return "cut-off" if not step and now - session.updated > _STILL_RUNNING else ""
    return session.ending if session.ending in ("question", "approval") else ""


def state_of(
    session: Session | None, last_reply: str, step: Item | None, waiting: Waiting, now: datetime
) -> str:
    noted = f"{step.kind.capitalize()}: {one_line(step.text, 200)}" if step else ""
    if not session:
        return noted
    if session.ending == "limit":
        return _limit_state(session, now)
    if waiting == "question":
        return f"Asks: {last_reply}" if last_reply else "Asked you a question"
    if waiting == "approval":
        return "Its plan waits for your approval"
    if noted or session.ending == "finished":
        return noted or (f"Said: {last_reply}" if last_reply else "Turn finished")
    words = {
        "question": "Asked you a question",
        "approval": "Proposed a plan",
        "interrupted": "Interrupted",
        "cut-off": "Cut off" if waiting == "cut-off" else "In mid-turn",
    }[session.ending]
    return f"{words}: {last_reply}" if last_reply else words


def _limit_state(session: Session, now: datetime) -> str:
    limit = "what may be a usage limit" if session.limit_is_guess else "a usage limit"
    if not session.resets:
        return f"Stopped at {limit}"
    if session.resets <= now:
        return f"Stopped at {limit}, which has reset"
    return f"At {limit} until {local_time(session.resets, now)}"
