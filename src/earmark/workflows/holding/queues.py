"""Queueing messages for a thread, and editing its queue."""

from collections.abc import Sequence
from datetime import datetime

from earmark.capture.redact import redact
from earmark.model.errors import AmbiguityError, EarmarkError
from earmark.model.limits import NOTES_BYTES, QUEUE_LENGTH, refuse_above
from earmark.model.text import counted, harmless
from earmark.model.threads import Thread
from earmark.store import queue
from earmark.store.queue import Message
from earmark.workflows import naming
from earmark.workflows.describe import describe_thread
from earmark.workflows.workspace import Workspace


def send(workspace: Workspace, thread: Thread, text: str) -> int:
    """Returns how many are queued now."""
    kept = _checked(text)
    if not kept:
        raise EarmarkError("The message is empty", way_out="Say what the agent should do")
    length = _append(workspace, thread, [(kept, workspace.now())])
    if kept != harmless(text).strip():
        workspace.warn("The message seems to hold a secret. The agent will get [redacted] in its place")
    return length


def import_messages(
    workspace: Workspace, thread: Thread, found: Sequence[tuple[str, datetime]], origin: str
) -> None:
    """Texts with their times, from the file `origin`. Those already queued or delivered are left out."""
    with workspace.writing():
        known = {(one.text, one.at) for one in messages(workspace, thread) + delivered(workspace, thread)}
        checked = [(_checked(text), at) for text, at in found]
        if new := [(text, at) for text, at in checked if text and (text, at) not in known]:
            _append(workspace, thread, new, redact(harmless(origin)))


def thread_meant(workspace: Workspace, name: str | None, *, restoring: bool) -> Thread | None:
    """The one named, the calling session's, the only one with messages, or the active one."""
    if name is not None:
        return naming.named(workspace, name)
    threads = workspace.threads
    if workspace.caller and (own := threads.of_session(workspace.caller.key)).name:
        return own
    entries = queue.entries(workspace.store, None, ["delivered"] if restoring else queue.QUEUED)
    found = {thread.id: thread for thread in map(threads.by_id, {entry.thread for entry in entries})}
    if len(found) == 1:
        return next(iter(found.values()))
    if found:
        choices = {thread.name: describe_thread(thread, workspace.now()) for thread in found.values()}
        raise AmbiguityError("Several threads have messages", dict(sorted(choices.items())))
    return workspace.active


def as_queued(text: str) -> str:
    return redact(harmless(text).strip())


def messages(workspace: Workspace, thread: Thread) -> list[Message]:
    return queue.read(workspace.store, queue.entries(workspace.store, thread.ids))


def delivered(workspace: Workspace, thread: Thread) -> list[Message]:
    """Those of the last delivery."""
    return queue.read(workspace.store, queue.entries(workspace.store, thread.ids, ["delivered"]))


def drop(workspace: Workspace, dropped: Sequence[Message]) -> None:
    if not workspace.rehearsing:
        with workspace.writing():
            queue.remove(workspace.store, dropped)


def drop_numbered(workspace: Workspace, thread: Thread, numbers: Sequence[int]) -> int:
    """By their numbers in the listing. Returns how many went."""
    with workspace.writing():
        queued = messages(workspace, thread)
        if missing := [number for number in numbers if not 1 <= number <= len(queued)]:
            raise EarmarkError(
                f"{thread.name} has {counted(len(queued), 'message')} queued, and none numbered {missing[0]}",
                way_out=f"Run `earmark queue {thread.name}` to see their numbers",
            )
        drop(workspace, [queued[number - 1] for number in numbers])
    return len(set(numbers))


def clear(workspace: Workspace, thread: Thread) -> int:
    with workspace.writing():
        queued = queue.entries(workspace.store, thread.ids)
        queue.remove(workspace.store, queued)
    return len(queued)


def restore(workspace: Workspace, thread: Thread) -> int:
    """Put the last delivery back, ahead of what was queued since."""
    with workspace.writing():
        restored = delivered(workspace, thread)
        _refuse_if_full(thread, queue.length(workspace.store, thread.ids) + len(restored))
        queue.move(workspace.store, restored, "waiting")
    return len(restored)


def _checked(text: str) -> str:
    refuse_above(NOTES_BYTES, len(text.encode(errors="replace")), "The message")
    return as_queued(text)


def _append(workspace: Workspace, thread: Thread, new: list[tuple[str, datetime]], origin: str = "") -> int:
    with workspace.writing():
        thread = workspace.threads.by_id(thread.id)
        length = queue.length(workspace.store, thread.ids) + len(new)
        _refuse_if_full(thread, length)
        queue.append(workspace.store, thread.id, new, origin)
    return length


def _refuse_if_full(thread: Thread, length: int) -> None:
    if length > QUEUE_LENGTH:
        raise EarmarkError(
            f"The queue of {thread.name} would pass its limit of {QUEUE_LENGTH:,} messages",
            way_out=f"Resume the thread, or make room with `earmark queue {thread.name} --drop N`",
        )
