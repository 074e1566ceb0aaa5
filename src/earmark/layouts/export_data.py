"""A thread as a layout is to write it."""

from collections.abc import Iterable
from pathlib import Path

from msgspec.structs import replace

from earmark.brief.standing import standing
from earmark.brief.tokens import estimate
from earmark.holds import hold
from earmark.holds import queue as queues
from earmark.layouts import PARTS
from earmark.layouts.exchange import Form, Hold, View
from earmark.layouts.merge import key_of
from earmark.layouts.settings import settings_of
from earmark.layouts.tracked import Known, digest
from earmark.layouts.wording import plain
from earmark.model import traits
from earmark.model.events import Call
from earmark.model.items import Item
from earmark.model.records import GitState
from earmark.model.threads import Thread
from earmark.project import Project
from earmark.redact import redact
from earmark.sessions.save import git_state

_SNAPSHOTS_SEARCHED = 5


def session_of(project: Project, thread: Thread) -> str:
    """The key of the session in hand: the caller if it is on the thread, else the thread's latest."""
    if project.caller and project.caller.key in thread.joined:
        return project.caller.key
    return session.key if (session := thread.last_session) else ""


def token_of(session_key: str) -> str:
    """It starts with a letter, or YAML might read a number."""
    return f"s{digest(session_key)[:7]}"


def view_of(
    project: Project,
    thread: Thread,
    layout: str,
    files: Iterable[tuple[Path, Known]],
    *,
    form: Form,
    omitted: frozenset[str],
) -> View:
    """`files` are those that already hold the thread in that place."""
    folded = project.items(thread)
    labels = {item.id: item.label for item in folded}
    held = standing(folded)
    if form == "log":
        held = _with_earlier_notes(held, folded)
    left_out = {kind for part in omitted for kind in PARTS[part]}
    said = [item for item in plain(held) if item.kind not in left_out]
    items = [replace(item, supersedes=labels.get(item.supersedes, "")) for item in _distinct(said)]
    # A checkpoint is scratch: the next pause must say its news again.
    earlier = [(path, known) for path, known in files if form == "checkpoint" or known.form != "checkpoint"]
    written = {item_id: known.at for _, known in earlier for item_id in known.versions[0].lines.values()}
    git, commits = _git(project, thread)
    view = View(
        name=thread.name,
        now=project.after(thread.latest).astimezone(),
        items=[item for item in items if item.status != "superseded"],
        replaced=[item for item in items if item.status == "superseded"],
        written=frozenset(item.id for item in items if item.id in written and item.at <= written[item.id]),
        previous=earlier[-1][0] if earlier else None,
        token=token_of(session_of(project, thread) or thread.id),
        form=form,
        status=thread.status,
        phase=thread.phase,
        git=git,
        session=thread.last_session,
        tests=next((item.text for item in reversed(held) if traits.CHECKED in item.tags), ""),
        commits=commits,
        omitted=omitted,
        move_finished=settings_of(project).move_finished,
        count_tokens=estimate,
        redact=redact,
    )
    # Only one layout has a place for each of these, and they cost more reading.
    if layout == "ei":
        return _with_hold(project, thread, view)
    wanted = layout == "aisdlc" and "progress" not in omitted
    return replace(view, commands=_commands(project, thread)) if wanted else view


def state_of(view: View) -> str:
    """Equal for two views that would make the same file, but for its time and number."""
    said = [
        (item.id, item.kind, item.text, item.status, item.why, item.details)
        for item in view.items + view.replaced
    ]
    shape = view.name, view.form, sorted(view.omitted), view.as_json
    if view.form == "log":
        return digest((said, shape))
    return digest((said, shape, view.status, view.phase, view.hold, view.queue, view.commands))


def _distinct(items: list[Item]) -> list[Item]:
    """Of the same thing said twice, the last."""
    last = {(key_of(item), item.why): item for item in items}
    return [item for item in items if last[key_of(item), item.why] is item]


def _with_earlier_notes(held: list[Item], folded: list[Item]) -> list[Item]:
    """A log keeps where each pause stopped, as history."""
    ids = {item.id for item in held}
    leads = {"stopped": "Stopped then", "next": "Planned then", "goal": "Goal then"}
    earlier = [
        replace(item, kind="report", text=f"{leads[item.kind]}: {item.text}")
        for item in folded
        if item.noted and item.id not in ids and item.kind in leads
    ]
    return sorted(held + earlier, key=lambda item: item.at)


def _git(project: Project, thread: Thread) -> tuple[GitState | None, int]:
    """As of the last pause, with the number of commits since the one before."""
    heads = [head for head in reversed(thread.heads) if head.trigger not in ("note", "import")]
    states = [s.git for s in project.store.snapshots(heads[:_SNAPSHOTS_SEARCHED]) if s.git]
    if not states:
        git = git_state(project.location)
        return (replace(git, branch=thread.branch) if git and thread.branch else git), 0
    hashes = [commit.hash for commit in states[0].commits]
    before = states[1].head if states[1:] else states[0].head
    return states[0], next((at for at, one in enumerate(hashes) if before.startswith(one)), len(hashes))


def _commands(project: Project, thread: Thread) -> tuple[str, ...]:
    key = session_of(project, thread)
    heads = [head for head in thread.heads if key and head.session_key == key][-_SNAPSHOTS_SEARCHED:]
    events = (event for head in heads for event in project.store.events(head))
    return tuple(
        event.target for event in events if isinstance(event, Call) and event.action == "run" and event.target
    )


def _with_hold(project: Project, thread: Thread, view: View) -> View:
    waiting = hold.status_of(project, thread)
    queue = tuple((message.text, message.at) for message in queues.messages(project, thread))
    return replace(view, hold=Hold(waiting.until) if waiting.held else None, queue=queue)
