"""Queueing messages for a thread, and editing its queue."""

from collections.abc import Sequence
from datetime import datetime

from earmark.holds import queue_files
from earmark.holds.queue_files import Message
from earmark.model.errors import AmbiguityError, EarmarkError
from earmark.model.limits import NOTES_BYTES, QUEUE_LENGTH, refuse_above
from earmark.model.text import counted, strip_control_chars
from earmark.model.threads import Thread
from earmark.project import Project
from earmark.redact import redact
from earmark.threads import names
from earmark.threads.describe import describe_thread


def send(project: Project, thread: Thread, text: str) -> int:
    """Returns how many are queued now."""
    kept = _checked(text)
    if not kept:
        raise EarmarkError("The message is empty", way_out="Say what the agent should do")
    length = _append(project, thread, [(kept, project.now())])
    if kept != strip_control_chars(text).strip():
        project.warn("The message seems to hold a secret. The agent will get [redacted] in its place")
    return length


def import_messages(
    project: Project, thread: Thread, found: Sequence[tuple[str, datetime]], origin: str
) -> None:
    """Texts with their times, from the file `origin`. Those already queued or delivered are left out."""
    with project.writing():
        known = {(one.text, one.at) for one in messages(project, thread) + delivered(project, thread)}
        checked = [(_checked(text), at) for text, at in found]
        if new := [(text, at) for text, at in checked if text and (text, at) not in known]:
            _append(project, thread, new, redact(strip_control_chars(origin)))


def thread_meant(project: Project, name: str | None, *, restoring: bool) -> Thread | None:
    """The one named, the calling session's, the only one with messages, or the active one."""
    if name is not None:
        return names.named(project, name)
    threads = project.threads
    if project.caller and (own := threads.of_session(project.caller.key)).name:
        return own
    entries = queue_files.entries(project.store, None, ["delivered"] if restoring else queue_files.QUEUED)
    found = {thread.id: thread for thread in map(threads.by_id, {entry.thread for entry in entries})}
    if len(found) == 1:
        return next(iter(found.values()))
    if found:
        choices = {thread.name: describe_thread(thread, project.now()) for thread in found.values()}
        raise AmbiguityError("Several threads have messages", dict(sorted(choices.items())))
    return project.active


def as_queued(text: str) -> str:
    return redact(strip_control_chars(text).strip())


def messages(project: Project, thread: Thread) -> list[Message]:
    return queue_files.read(project.store, queue_files.entries(project.store, thread.ids))


def delivered(project: Project, thread: Thread) -> list[Message]:
    """Those of the last delivery."""
    return queue_files.read(project.store, queue_files.entries(project.store, thread.ids, ["delivered"]))


def drop(project: Project, dropped: Sequence[Message]) -> None:
    if not project.is_dry_run:
        with project.writing():
            queue_files.remove(project.store, dropped)


def drop_numbered(project: Project, thread: Thread, numbers: Sequence[int]) -> int:
    """By their numbers in the listing. Returns how many went."""
    with project.writing():
        queued = messages(project, thread)
        if missing := [number for number in numbers if not 1 <= number <= len(queued)]:
            raise EarmarkError(
                f"{thread.name} has {counted(len(queued), 'message')} queued, and none numbered {missing[0]}",
                way_out=f"Run `earmark queue {thread.name}` to see their numbers",
            )
        drop(project, [queued[number - 1] for number in numbers])
    return len(set(numbers))


def clear(project: Project, thread: Thread) -> int:
    with project.writing():
        queued = queue_files.entries(project.store, thread.ids)
        queue_files.remove(project.store, queued)
    return len(queued)


def restore(project: Project, thread: Thread) -> int:
    """Put the last delivery back, ahead of what was queued since."""
    with project.writing():
        restored = delivered(project, thread)
        _refuse_if_full(thread, queue_files.length(project.store, thread.ids) + len(restored))
        queue_files.move(project.store, restored, "waiting")
    return len(restored)


def _checked(text: str) -> str:
    refuse_above(NOTES_BYTES, len(text.encode(errors="replace")), "The message")
    return as_queued(text)


def _append(project: Project, thread: Thread, new: list[tuple[str, datetime]], origin: str = "") -> int:
    with project.writing():
        thread = project.threads.by_id(thread.id)
        length = queue_files.length(project.store, thread.ids) + len(new)
        _refuse_if_full(thread, length)
        queue_files.append(project.store, thread.id, new, origin)
    return length


def _refuse_if_full(thread: Thread, length: int) -> None:
    if length > QUEUE_LENGTH:
        raise EarmarkError(
            f"The queue of {thread.name} would pass its limit of {QUEUE_LENGTH:,} messages",
            way_out=f"Resume the thread, or make room with `earmark queue {thread.name} --drop N`",
        )
