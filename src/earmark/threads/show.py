"""Looking into a thread, a snapshot or an item."""

from collections import Counter

from msgspec import Struct

from earmark.brief.standing import standing
from earmark.model.errors import AmbiguityError, EarmarkError
from earmark.model.events import Event, Prompt
from earmark.model.items import Item
from earmark.model.records import Snapshot
from earmark.model.reports import DiffReport, ShowReport, SnapshotReport, item_reports
from earmark.model.text import one_line
from earmark.model.threads import Thread
from earmark.notes.matching import items_called
from earmark.project import Project
from earmark.resume import caught_up
from earmark.search.passages import event_called
from earmark.sessions.replay import stored_events
from earmark.threads import names
from earmark.threads.choose import Choice, choose, snapshot_called


class Shown(Struct, frozen=True):
    thread: Thread
    items: list[Item]
    snapshot: Snapshot | None = None
    """If a snapshot was asked for."""
    exchange: list[Event] | None = None
    """If an item was asked for: the turn that it came from, as far as that is stored."""

    def report(self) -> ShowReport:
        return ShowReport(thread=self.thread.name, items=item_reports(self.items))


class Difference(Struct, frozen=True):
    thread: Thread
    before: str
    after: str
    added: list[Item]
    changed: list[Item]
    removed: list[Item]

    def report(self) -> DiffReport:
        added, changed, removed = map(item_reports, (self.added, self.changed, self.removed))
        return DiffReport(thread=self.thread.name, added=added, changed=changed, removed=removed)


def show(project: Project, wanted: str | None, *, everything: bool = False) -> Shown:
    """`everything` adds the items that were replaced, lifted or have expired."""
    if wanted and not names.find_named(project, wanted):
        if found := snapshot_called(project, wanted):
            snapshots = list(project.store.snapshots([found[1]]))
            own = {item.id for snapshot in snapshots for item in snapshot.items}
            items = [item for item in project.items(found[0], until=found[1].id) if item.id in own]
            return Shown(found[0], items, next(iter(snapshots), None))
        if said := event_called(project, wanted):
            return Shown(said[0], [], exchange=exchange(project, *said[1:]))
        if shown := _item(project, wanted):
            return shown
    project, thread, _ = _thread(project, wanted)
    items = project.items(thread)
    return Shown(thread, items if everything else standing(items, project.now()))


def log(project: Project, wanted: str | None) -> tuple[Thread, list[SnapshotReport]]:
    """Newest first."""
    choice = choose(project, wanted)
    if not choice.thread.heads:
        raise EarmarkError("Nothing of that work has been saved yet", way_out="Run `earmark pause` first")
    return choice.thread, [
        SnapshotReport(
            snapshot=snapshot.id,
            at=snapshot.at,
            trigger=snapshot.trigger,
            author=snapshot.author,
            agent=snapshot.session.transcript.agent if snapshot.session else None,
            session=snapshot.session.transcript.id if snapshot.session else None,
            counts=dict(Counter(item.kind for item in snapshot.items)),
            archived=snapshot.id in choice.thread.archived,
        )
        for snapshot in project.store.snapshots(reversed(choice.thread.heads))
    ]


def diff(project: Project, first: str | None, second: str | None) -> Difference:
    """Between two snapshots or threads; from a snapshot to now; or over a thread's last snapshot."""
    project, thread, choice = _thread(project, first)
    ids = [head.id for head in thread.heads]
    if second is None and not choice.until:
        before = ids[-2] if ids[1:] else ""
        old = project.items(thread, until=before) if before else []
    else:
        before, old = choice.until or thread.name, project.items(thread, until=choice.until)
    if second is not None:
        project, thread, choice = _thread(project, second)
    until = choice.until if second is not None else ""
    was = {item.id: item for item in standing(old)}
    now = {item.id: item for item in standing(project.items(thread, until=until))}
    return Difference(
        thread,
        before,
        until or (thread.name if second is not None or not ids else ids[-1]),
        added=[item for item in now.values() if item.id not in was],
        changed=[item for item in now.values() if was.get(item.id, item) != item],
        removed=[item for item in was.values() if item.id not in now],
    )


def exchange(project: Project, session_key: str, event_id: str) -> list[Event]:
    """The turn that an event lies in: from the prompt before it to the next one."""
    events = stored_events(project, project.threads.heads_of_session(session_key))
    at = next((index for index, event in enumerate(events) if event.id == event_id), None)
    if at is None:
        return []
    prompts = [
        index for index, event in enumerate(events) if isinstance(event, Prompt) and not event.mid_turn
    ]
    start = max((index for index in prompts if index <= at), default=0)
    return events[start : min((index for index in prompts if index > at), default=len(events))]


def _thread(project: Project, wanted: str | None) -> tuple[Project, Thread, Choice]:
    """Work that was never saved is captured in memory."""
    choice = choose(project, wanted)
    if choice.thread.name:
        return project, choice.thread, choice
    rehearsal = project.dry_run()
    return rehearsal, caught_up(rehearsal, choice), choice


def _item(project: Project, wanted: str) -> Shown | None:
    is_label = wanted.lower().startswith("dec-")
    if not is_label and wanted.strip("0123456789abcdef"):
        return None
    from earmark.search.update import likely_threads

    in_hand = project.current_thread
    found: list[tuple[Thread, Item]] = []
    # The index only spares reading the other threads first, so it may be stale or absent.
    likely = likely_threads(project, wanted)
    for thread in sorted(project.threads, key=lambda t: (t != in_hand, t.id not in likely)):
        items = project.items(thread)
        found += [(thread, item) for item in items_called(wanted, items)]
        if found and (wanted == found[0][1].id or (in_hand and thread.id == in_hand.id)):
            break
    if len({item.id for _, item in found}) > 1:
        choices = {item.id: f"{thread.name}: {one_line(item.text, 80)}" for thread, item in found}
        raise AmbiguityError(f"Several items are called {wanted!r}", choices)
    if not found:
        return None
    thread, item = found[0]
    return Shown(thread, [item], exchange=[] if item.noted else exchange(project, item.session, item.event))
