"""The rows of the browser's four lists. Nothing here parses markup, so stored text is shown as it is."""

from typing import get_args

from msgspec import Struct
from textual.content import Content

from earmark import listing
from earmark.agents import agent_title
from earmark.conversation.contents import Contents
from earmark.conversation.items import message_item
from earmark.holds import hold
from earmark.listing.overview import unfinished_work
from earmark.model.hits import HitReport
from earmark.model.items import Item, Kind
from earmark.model.reports import SnapshotReport
from earmark.model.sessions import Session
from earmark.model.text import ago, one_line
from earmark.model.threads import Thread
from earmark.notes.forget import Forgotten, forget
from earmark.project import Project
from earmark.search.results import about
from earmark.sessions.save import save_session
from earmark.threads import show
from earmark.threads.choose import choose
from earmark.threads.describe import ENDINGS, agent_of, tally, title_of
from earmark.threads.names import named

_ITEM_WIDTH = 240


class Row(Struct, frozen=True):
    id: str
    """What `earmark show` or `earmark resume` takes."""
    content: Content
    thread: str | None = None
    """The name of the thread that a snapshot, an item or a hit belongs to."""
    item_text: str = ""
    """Set only for what can be forgotten: an item, a prompt or a reply."""


def thread_rows(project: Project) -> list[Row]:
    """Return the user's active threads, then the sessions that were never paused, then all other threads."""
    threads = listing.named_threads(project, everything=True)
    holds = {thread.id: waiting for thread, waiting in hold.all_statuses(project)}
    active: list[Row] = []
    others: list[Row] = []
    for thread in threads:
        if thread.status == "active" and project.is_own(thread):
            active.append(_thread_row(project, thread, holds.get(thread.id), style="bold"))
        else:
            others.append(_thread_row(project, thread, holds.get(thread.id), style="dim"))
    unnamed = [row.session for row in unfinished_work(project)[0].rows if not row.thread.name]
    sessions = [_session_row(project, session) for session in unnamed if session]
    return active + sessions + others


def _thread_row(project: Project, thread: Thread, waiting: hold.HoldStatus | None, *, style: str) -> Row:
    is_current = project.active is not None and project.active.id == thread.id
    age = ago(project.now() - thread.last.worked) if thread.last else "nothing saved"
    agent = agent_of(thread.last_session) if thread.last_session else ""
    lines = [
        Content.styled(f"{'*' if is_current else '·'} {one_line(thread.name)}", style),
        Content.styled(f"  {_dotted(_status(project, thread), age, agent)}", "dim"),
    ]
    if waiting:
        badge = hold.badge(waiting, project.now())
        if waiting.until:
            badge = f"held, {badge}"
        elif waiting.held:
            badge = f"held {badge}"
        if badge:
            lines.append(Content.styled(f"  {one_line(badge.strip())}", "$text-warning"))
    return Row(thread.name, Content("\n").join(lines))


def _status(project: Project, thread: Thread) -> str:
    if not project.is_own(thread):
        return f"{thread.status}, by {min(thread.authors)}"
    if thread.status != "active":
        return thread.status
    session = thread.last_session
    if session and session.ending != "finished":
        return ENDINGS[session.ending]
    return thread.phase or thread.status


def _session_row(project: Project, session: Session) -> Row:
    age = ago(project.now() - session.updated) if session.updated else ""
    title = f"· {one_line(title_of(session))}"
    details = f"  {_dotted('not paused', age, agent_of(session))}"
    return Row(session.key, Content.assemble((title, "bold"), "\n", (details, "dim")))


def snapshot_rows(project: Project, row_id: str) -> list[Row]:
    if not choose(project, row_id).thread.heads:
        return []
    thread, snapshots = show.log(project, row_id)
    return [Row(report.snapshot, _snapshot_content(project, report), thread.name) for report in snapshots]


def _snapshot_content(project: Project, snapshot: SnapshotReport) -> Content:
    details = _dotted(
        snapshot.trigger,
        agent_title(snapshot.agent or ""),
        "" if snapshot.author in project.own_authors else f"by {snapshot.author}",
        "archived" if snapshot.archived else "",
    )
    return Content.assemble(
        ("● ", "$primary"),
        (f"{snapshot.at.astimezone():%Y-%m-%d %H:%M}  ", "bold"),
        details,
        ("\n│ ", "$primary"),
        (tally(snapshot.counts) or "no items", "dim"),
    )


def item_rows(project: Project, row_id: str) -> list[Row]:
    """Return a thread's items by kind, the newest first. A session that was never paused has none stored."""
    thread = choose(project, row_id).thread
    if not thread.name:
        return []
    newest_first = reversed(show.show(project, row_id).items)
    items = sorted(newest_first, key=lambda item: get_args(Kind).index(item.kind))
    return [Row(item.id, _item_content(item), thread.name, item.text) for item in items]


def _item_content(item: Item) -> Content:
    words = [item.label, f"[{item.status}]" if item.status else "", item.text[: 2 * _ITEM_WIDTH]]
    return Content.assemble(
        (f"{item.kind.replace('_', ' '):9} ", "dim"),
        one_line(" ".join(filter(None, words)), _ITEM_WIDTH),
    )


def hit_rows(project: Project, hits: list[HitReport]) -> list[Row]:
    rows = []
    for hit in hits:
        excerpt = Content(hit.excerpt)
        for start, end in hit.matches:
            excerpt = excerpt.stylize("bold underline $text-warning", start, end)
        content = Content.assemble((about(project, hit), "dim"), "\n", excerpt)
        item_text = "" if hit.kind in ("tool", "plan") else hit.excerpt
        rows.append(Row(hit.id, content, hit.thread, item_text))
    return rows


def forget_row(project: Project, row: Row) -> Forgotten:
    """Forget the row's item. A hit in stored events has the event's id, so its message is looked up."""
    item_id, thread = row.id, named(project, row.thread) if row.thread else None
    if transcript := show.transcript_of_hit(project, row.id):
        save_session(project, transcript, "catch-up")
    if found := show.event_called(project, row.id):
        thread, session, event = found
        for message in Contents(project, thread).conversation():
            if (message.session, message.event) == (session, event):
                item_id = message_item(message).id
    return forget(project, item=item_id, thread=thread)


def _dotted(*parts: str | None) -> str:
    """Join the parts that are not empty into one line."""
    return one_line(" · ".join(filter(None, parts)))
