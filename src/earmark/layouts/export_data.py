"""Gather what a layout needs to write a thread."""

from pathlib import Path

from msgspec.structs import replace

from earmark.conversation.contents import Contents
from earmark.layouts import PARTS, thread_items
from earmark.layouts.merge import match_key
from earmark.layouts.model import ExportData, Form
from earmark.layouts.settings import load_settings
from earmark.layouts.tracked import TrackedFile, digest
from earmark.model.items import Item
from earmark.model.records import GitState
from earmark.model.threads import Thread
from earmark.notes.current import last_test_result
from earmark.project import Project
from earmark.sessions.save import git_state

RECENT_SNAPSHOTS = 5
"""How far back to look for git's state and the session's commands."""


def current_session_key(project: Project, thread: Thread) -> str:
    """Return the calling session's key if it is on the thread, else that of the thread's latest session."""
    if project.caller and project.caller.key in thread.joined:
        return project.caller.key
    return session.key if (session := thread.last_session) else ""


def session_token(session_key: str) -> str:
    """Return a short id. It starts with a letter, or YAML might read it as a number."""
    return f"s{digest(session_key)[:7]}"


def build_export_data(
    project: Project,
    thread: Thread,
    earlier_files: dict[Path, TrackedFile],
    *,
    form: Form,
    omitted: frozenset[str],
) -> ExportData:
    contents = Contents(project, thread)
    current = thread_items.export_items(project, contents, whole_log=form == "log")
    omitted_kinds = {kind for part in omitted for kind in PARTS[part]}
    items = [item.signed(project.own_authors) for item in current if item.kind not in omitted_kinds]
    labels = {item.id: item.label for item in contents.items}
    items = [replace(item, supersedes=labels.get(item.supersedes, "")) for item in _without_duplicates(items)]

    if form != "checkpoint":  # Checkpoints are temporary, so a pause repeats what they hold.
        earlier_files = {path: entry for path, entry in earlier_files.items() if entry.form != "checkpoint"}
    exported_at = {
        item_id: entry.at for entry in earlier_files.values() for item_id in entry.latest.lines.values()
    }
    exported = [item for item in items if item.id in exported_at and item.at <= exported_at[item.id]]
    git, commits = _git_at_last_pause(project, thread)
    return ExportData(
        name=thread.name,
        title=thread.title,
        now=project.after(thread.latest).astimezone(),
        items=[item for item in items if item.status != "superseded"],
        superseded=[item for item in items if item.status == "superseded"],
        exported_ids=frozenset(item.id for item in exported),
        previous_file=next(reversed(earlier_files), None),
        token=session_token(current_session_key(project, thread) or thread.id),
        form=form,
        status=thread.status,
        phase=thread.phase,
        git=git,
        session=thread.last_session,
        tests=last_test_result(contents),
        commits=commits,
        omitted=omitted,
        move_finished=load_settings(project).move_finished,
    )


def data_digest(data: ExportData) -> str:
    """Return a digest that is equal for data that would make the same file, but for its time and number."""
    items = [
        (item.id, item.kind, item.text, item.status, item.why, item.details)
        for item in data.items + data.superseded
    ]
    name = f"{data.name}: {data.title}" if data.title else data.name
    options = name, data.form, sorted(data.omitted), data.as_json
    if data.form == "log":
        return digest((items, options))
    return digest((items, options, data.status, data.phase, data.hold, data.queue, data.commands))


def _without_duplicates(items: list[Item]) -> list[Item]:
    last = {(match_key(item), item.why): item for item in items}
    return [item for item in items if last[match_key(item), item.why] is item]


def _git_at_last_pause(project: Project, thread: Thread) -> tuple[GitState | None, int]:
    """Return git's state, and the number of commits since the pause before."""
    infos = [info for info in reversed(thread.snapshot_infos) if info.trigger not in ("note", "import")]
    states = [snapshot.git for snapshot in project.store.snapshots(infos[:RECENT_SNAPSHOTS]) if snapshot.git]
    if not states:
        git = git_state(project.location)
        if git and thread.branch:
            git = replace(git, branch=thread.branch)
        return git, 0
    latest = states[0]
    previous_head = states[1].head if len(states) > 1 else latest.head
    for count, commit in enumerate(latest.commits):
        if previous_head.startswith(commit.hash):
            return latest, count
    return latest, len(latest.commits)
