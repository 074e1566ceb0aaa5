"""Printing the command that takes a change back. Where none would, nothing is printed."""

import shlex
from pathlib import Path

import click
from msgspec.structs import replace

from earmark.cli.output import complain
from earmark.conversation.contents import Contents
from earmark.model.items import Item
from earmark.model.threads import Thread
from earmark.project import Project
from earmark.store.threads import Threads
from earmark.threads.describe import shortened
from earmark.threads.way_back import way_back

_LONGEST_TEXT = 100


def say_undo(*arguments: str, label: str = "Undo") -> None:
    elsewhere = click.get_current_context().find_root().params.get("folder") not in (None, Path())
    folder = ["-C", str(Path.cwd())] if elsewhere else []
    complain(f"{label}: {shlex.join(['earmark', *folder, *arguments])}")


def for_status(before: Threads, thread: Thread, *, label: str = "Undo") -> None:
    if (status := before.by_id(thread.id).status) != thread.status:
        say_undo("park", thread.name, "--status", status, label=label)


def for_join(before: Threads, after: Threads, session_key: str) -> None:
    """Say how to move a session back, if a pause or a resume took it from a named thread."""
    if found := way_back(before, after, session_key):
        label, arguments = found
        say_undo(*arguments, label=label)


def for_refile(before: Threads, old: Thread, new: Thread, session_key: str) -> None:
    was_there = any(info.session_key == session_key for info in before.by_id(new.id).snapshot_infos)
    if session_key in old.joined and not was_there:
        say_undo("move", new.name, old.name, "--session", shortened(session_key.partition(":")[2]))


def for_note(project: Project, thread: Thread, item: Item) -> None:
    from earmark.notes.undo import is_undone_by_forgetting, versions_of

    contents = Contents(project, thread)
    versions = versions_of(item, contents)
    if len(versions) < 2:
        if is_undone_by_forgetting(item, contents):
            say_undo("forget", item.id, "--thread", thread.name)
        return
    old, new = versions[-2:]
    has_only_new_status = replace(new, status=old.status, at=old.at, event=old.event) == old
    if old.status != new.status and has_only_new_status:
        _say_note(project, thread, old)


def for_forget(project: Project, items: list[Item]) -> None:
    """Print how to note the item again, if it is a plain note of the user's. The retraction stays."""
    from earmark.notes.undo import is_bare_note

    if len(items) != 1:
        return
    (item,) = items
    if is_bare_note(item):
        owner = next(one.thread for one in project.retractions if one.item == item.id)
        _say_note(project, project.threads.by_id(owner), item)


def _say_note(project: Project, thread: Thread, item: Item) -> None:
    from earmark.notes.undo import can_be_noted_again

    is_short = len(item.text) <= _LONGEST_TEXT and item.text.isprintable()
    if thread.name and is_short and can_be_noted_again(project, item):
        options = ["--thread", thread.name, *(["--status", item.status] if item.status else [])]
        text = ["--", item.text] if item.text.startswith("-") else [item.text]
        say_undo("note", item.kind.replace("_", "-"), *options, *text)
