"""What `show` gives: a thread, a snapshot or an item."""

import re

from msgspec import Struct
from msgspec.structs import replace

from earmark.conversation.contents import Contents, session_key, stored_events
from earmark.conversation.items import fact_items, message_items, snapshot_items
from earmark.model.errors import AmbiguityError
from earmark.model.events import Event, Prompt
from earmark.model.hits import UNSAVED_HIT_ID, is_hit_in, unsaved_hit_id
from earmark.model.items import Item
from earmark.model.records import Snapshot
from earmark.model.reports import ShowReport, item_reports
from earmark.model.sessions import Transcript
from earmark.model.text import one_line
from earmark.model.threads import SnapshotInfo, Thread
from earmark.notes.current import current_items
from earmark.notes.matching import said_by_id, stored_by_id
from earmark.project import Project
from earmark.sessions.find import refreshed
from earmark.sessions.save import save_session, was_saved_here
from earmark.threads import names
from earmark.threads.choose import Choice, catch_up_and_name, choose, snapshot_called


class Shown(Struct, frozen=True):
    thread: Thread
    items: list[Item]
    snapshot: Snapshot | None = None
    """If a snapshot was asked for."""
    exchange: list[Event] | None = None
    """If an item was asked for: the turn that it came from, as far as that is stored."""
    own_authors: frozenset[str] = frozenset()

    def report(self) -> ShowReport:
        return ShowReport(thread=self.thread.name, items=item_reports(self.items))


def show(project: Project, wanted: str | None, *, everything: bool = False) -> Shown:
    """Return a thread, a snapshot or an item. `everything` adds old notes and covered messages."""
    shown, own = _find(project, wanted, everything), project.own_authors
    return replace(shown, items=[item.signed(own) for item in shown.items], own_authors=own)


def _find(project: Project, wanted: str | None, everything: bool) -> Shown:
    if wanted and not names.find_named(project, wanted):
        if found := snapshot_called(project, wanted):
            return _snapshot(project, *found)
        if transcript := transcript_of_hit(project, wanted):
            project = project.dry_run()
            save_session(project, transcript, "catch-up")
        if said := event_called(project, wanted):
            return Shown(said[0], [], exchange=exchange(project, *said[1:]))
        if shown := _item(project, wanted):
            return shown
    project, thread, _ = thread_to_read(project, wanted)
    contents = Contents(project, thread)
    return Shown(thread, _all_items(contents) if everything else current_items(contents))


def exchange(project: Project, session: str, event_id: str) -> list[Event]:
    """Return the turn that an event is in: from the prompt before it to the next one."""
    events = [event for _, event in stored_events(project, project.threads.infos_of_session(session))]
    at = next((index for index, event in enumerate(events) if event.id == event_id), None)
    if at is None:
        return []
    prompts = [
        index for index, event in enumerate(events) if isinstance(event, Prompt) and not event.mid_turn
    ]
    start = max((index for index in prompts if index <= at), default=0)
    return events[start : min((index for index in prompts if index > at), default=len(events))]


def thread_to_read(project: Project, wanted: str | None) -> tuple[Project, Thread, Choice]:
    """Return the thread meant. Work that was never saved is read into a project in memory."""
    choice = choose(project, wanted)
    if choice.thread.name:
        return project, choice.thread, choice
    draft = project.dry_run()
    return draft, catch_up_and_name(draft, choice), choice


def _all_items(contents: Contents) -> list[Item]:
    """Return all notes, facts and messages. A session of format 1 has its inferred items instead."""
    sessions = {session_key(snapshot) for snapshot in contents.snapshots if snapshot.excerpt}
    facts = fact_items(fact for fact in contents.facts if fact.session in sessions)
    messages = message_items(m for m in contents.conversation() if m.session in sessions) if sessions else []
    undone_messages, undone_facts = contents.rewound()
    undone = (*message_items(undone_messages), *fact_items(undone_facts))
    items = {item.id: replace(item, status="rewound") for item in undone}
    items |= {item.id: item for item in (*contents.items, *facts, *messages)}
    return sorted(items.values(), key=lambda item: item.at)


def _snapshot(project: Project, thread: Thread, info: SnapshotInfo) -> Shown:
    snapshots = list(project.store.snapshots([info]))
    own = {item.id for snapshot in snapshots for item in snapshot_items(snapshot)}
    items = _all_items(Contents(project, thread, until=info.id))
    return Shown(thread, [item for item in items if item.id in own], next(iter(snapshots), None))


def transcript_of_hit(project: Project, wanted: str) -> Transcript | None:
    """Return the transcript that must be saved before `event_called` knows a search hit, if one must."""
    if not re.fullmatch(UNSAVED_HIT_ID, wanted) or event_called(project, wanted):
        return None
    from earmark.sessions.everywhere import sessions_of_project

    saved = [session.transcript for thread in project.threads for session in thread.sessions]
    for transcript in sessions_of_project(project, removed_folders=True).transcripts():
        if is_hit_in(wanted, transcript.key):
            return transcript
    own = [one for one in saved if is_hit_in(wanted, one.key) and was_saved_here(project, one)]
    return refreshed(own[0]) if own else None


def event_called(project: Project, wanted: str) -> tuple[Thread, str, str] | None:
    """Return the thread, session and event of a search hit, if that is saved."""
    if re.fullmatch(UNSAVED_HIT_ID, wanted):
        infos = [(thread, info) for thread in project.threads for info in thread.snapshot_infos]
        for thread, info in infos:
            for event in project.store.events(info) if is_hit_in(wanted, info.session_key) else ():
                if unsaved_hit_id(info.session_key, event.id) == wanted:
                    return thread, info.session_key, event.id
    # The id of a saved hit is the end of its snapshot's id, and a position.
    if not (parts := re.fullmatch(r"([0-9a-f]{10})\.([0-9]{1,9})", wanted)):
        return None
    for thread in project.threads:
        for info in thread.snapshot_infos:
            if info.id.endswith(parts[1]) and (events := project.store.events(info)[int(parts[2]) :]):
                return thread, info.session_key, events[0].id
    return None


def _item(project: Project, wanted: str) -> Shown | None:
    if not wanted.lower().startswith("dec-") and wanted.strip("0123456789abcdef"):
        return None
    current = project.current_thread
    newest_first = sorted(project.threads, key=lambda t: (t == current, t.latest), reverse=True)
    searched = [Contents(project, thread) for thread in newest_first]
    found: list[tuple[Contents, Item]] = []
    # Conversations cost the most to load, so they come last.
    for find in (stored_by_id, said_by_id):
        if found:
            break
        for contents in searched:
            found += [(contents, item) for item in find(wanted, contents)]
            if found and (wanted == found[0][1].id or contents.thread == current):
                break
    if len({item.id for _, item in found}) > 1:
        choices = {item.id: f"{contents.thread.name}: {one_line(item.text, 80)}" for contents, item in found}
        raise AmbiguityError(f"Several items are called {wanted!r}", choices)
    if not found:
        return None
    contents, item = found[0]
    if item.kind == "document":
        plans = [m for m in contents.conversation() if (m.session, m.event) == (item.session, item.event)]
        item = replace(item, text=plans[0].text) if plans else item
    return Shown(
        contents.thread, [item], exchange=[] if item.noted else exchange(project, item.session, item.event)
    )
