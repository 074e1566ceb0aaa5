"""Delivering a thread's queue: in order, once, and without ever losing a message."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import datetime, timedelta
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from earmark.brief.render import without_mentions
from earmark.conversation.contents import Contents
from earmark.holds import hold, queue
from earmark.holds.parts import first_part, size_of
from earmark.holds.queue import Message
from earmark.holds.wake_permissions import is_woken
from earmark.model.events import Prompt
from earmark.model.text import counted, one_line
from earmark.model.threads import Thread
from earmark.project import Project
from earmark.sessions import seen
from earmark.sessions.save import save_prompts
from earmark.system import files
from earmark.system.locks import is_locked

_HEADING_BYTES = 800
_SHORTEST_PIECE_BYTES = 1000
_SAME_UNKNOWN_SESSION = timedelta(minutes=5)


class _Progress(Struct, frozen=True):
    """How far one session has got in a delivery of several parts."""

    session: str
    at: datetime
    parts: int
    next_id: str
    characters: int
    """How much of the next message it has. That stays queued, whole, until its last piece has arrived."""


@contextmanager
def deliver_queue(
    project: Project, thread: Thread, *, max_bytes: int | None = None, garbled: str = ""
) -> Iterator[str]:
    """Lift the hold, and yield the queue as text. Print and flush it inside the block.

    The messages leave the queue only if the block ends without an error. What passes `max_bytes` waits for
    the next call, and so does a message with one of the `garbled` characters.
    """
    if project.is_dry_run or not has_hold_or_queue(project, thread):
        yield ""
        return
    with ExitStack() as stack:
        delivery = None
        try:
            if stack.enter_context(delivery_lock(project, thread)):
                hold.lift(project, thread)
                prepared = Delivery(project, thread, max_bytes, garbled=garbled)
                prepared.mark_sent()
                delivery = prepared
            elif not is_woken():
                project.warn(busy_message(thread))
        except OSError as error:
            project.warn(f"Cannot write to {project.store.path} ({error.strerror}), so the queue stays")
        yield delivery.take_text() if delivery else ""
        if delivery:
            _save_as_prompts(project, thread, delivery.messages)
            delivery.mark_delivered()


class Delivery:
    """What fits from the front of the queue. Hold the `delivery_lock` while using it.

    `escape` is given for the prompt that starts an agent, where a message could attach a file. Such a
    prompt holds only whole messages, since its session is not known yet.
    """

    def __init__(
        self,
        project: Project,
        thread: Thread,
        max_bytes: int | None = None,
        *,
        garbled: str = "",
        escape: Callable[[Message, str], str] | None = None,
    ) -> None:
        self._project = project
        self._thread = thread
        self._in_parts = max_bytes is not None and not escape
        progress = _read_progress(project, thread) if self._in_parts else None
        self._part = progress.parts + 1 if progress else 1
        self.messages: list[Message] = []
        """The messages that this part completes."""
        self._texts: list[str] = []
        self._is_escaped = False
        self._start = progress.characters if progress else 0
        """How much of the first message earlier parts held."""
        self._given = self._start
        """How much of the first unfinished message the session has after this part."""

        queued = queue.messages(project, thread)
        room = None if max_bytes is None else max_bytes - _HEADING_BYTES
        for message in queued:
            text = _format(message, message.text[self._given :])
            if any(character in text for character in garbled):
                break
            if escape and (escaped := escape(message, text)) != text:
                text, self._is_escaped = escaped, True
            if room is not None:
                if size_of(text) > room:
                    self._add_piece(message, room)
                    break
                room -= size_of(text) + size_of("\n\n")
            self.messages.append(message)
            self._texts.append(text)
            self._given = 0
        self._left_over = len(queued) - len(self.messages)
        self._next_id = queued[len(self.messages)].id if self._left_over else ""

    def _add_piece(self, message: Message, room: int) -> None:
        """Add what fits of a message, if it is the first here. A later one may fit the next part whole."""
        if self.messages or not self._in_parts or room < _SHORTEST_PIECE_BYTES:
            return
        piece = first_part(message.text[self._given :], room)
        while piece and size_of(_format(message, piece)) > room:  # Quoting adds to an imported one.
            piece = piece[: len(piece) * 3 // 4]
        if piece:
            self._texts.append(_format(message, piece))
            self._given += len(piece)

    @property
    def _parts_given(self) -> int:
        return self._part if self._texts and self._in_parts else self._part - 1

    def heading(self) -> str:
        """Return what earmark tells the agent about the messages."""
        sentences = []
        if self.messages:
            count = counted(len(self.messages), "message")
            sentences.append(f"The user left {count} for you, below. Act on each now, in order.")
        elif self._texts:
            sentences.append("Below is a piece of a long message from the user. Act once you have all of it.")
        if self._start and self._texts:
            sentences.append("The text goes on from where the last part stopped.")
        if repeats := sum(message.stage == "sent" for message in self.messages):
            sentences.append(
                f"An earlier delivery of the first {repeats:,} was cut short: check what is done already."
            )
        if self._is_escaped:
            sentences.append("Backslashes before at signs, or braces after dollar signs, may be earmark's.")
        if self._left_over:
            # Gemini CLI stops a model that makes the same call five times, so each part has its own.
            name, part = self._thread.name, self._parts_given + 1
            sentences.append(
                f"{counted(self._left_over, 'message')} did not fit here. Call earmark's `resume` tool now "
                f"with thread={name} and part={part}, or run `earmark resume {name} # part {part}`."
            )
        title = "## Queued messages"
        if self._in_parts and self._texts and (self._left_over or self._part > 1):
            title += f", part {self._part}" if self._left_over else f", part {self._part} (the last)"
        return f"{title}\n{' '.join(sentences)}" if sentences else ""

    def take_text(self) -> str:
        """Return the whole text, once. The queue can be very large, so no second copy of it stays here."""
        text = self.text_after(self.heading())
        self.messages = [replace(message, text="") for message in self.messages]
        self._texts = [""] * len(self._texts)
        return text

    def text_after(self, introduction: str) -> str:
        """Return the introduction, an empty line, and the messages."""
        if not self._texts:
            return introduction
        first, *others = self._texts
        separator = "\n\n" if any("\n" in text for text in self._texts) else "\n"
        # The queue can be very large, so it is copied only once, by the join.
        return separator.join([f"{introduction}\n\n{first}", *others])

    def mark_sent(self) -> None:
        """Record that the messages are about to leave, so that a repeat after a crash is known to be one."""
        queue.move(self._project, self.messages, "sent")

    def mark_unsent(self) -> None:
        """Undo `mark_sent`, when the messages are known not to have arrived."""
        sent_first_time = [message for message in self.messages if message.stage == "waiting"]
        queue.move(self._project, sent_first_time, "waiting")

    def mark_delivered(self) -> None:
        """Take the messages off the queue, and keep them, redacted, as the last delivery."""
        project, thread = self._project, self._thread
        # A repeat completes the last delivery, part of which may be recorded already.
        is_repeat = bool(self.messages) and self.messages[0].stage == "sent"
        with project.writing():
            if self._texts and self._part == 1 and not is_repeat:
                queue.clear(project, thread, ["delivered"])
            queue.move(project, self.messages, "delivered")
            queue.redact_delivered(project, thread)
            if self._in_parts and self._left_over:
                progress = _Progress(
                    _session_key(project), project.now(), self._parts_given, self._next_id, self._given
                )
                project.store.write_local(_progress_name(thread), progress)
            else:
                (project.store.local / f"{_progress_name(thread)}.json").unlink(missing_ok=True)


def awaits_next_part(project: Project, thread: Thread) -> bool:
    """Return whether the calling session was told to ask for more of the queue."""
    return _read_progress(project, thread) is not None


@contextmanager
def delivery_lock(project: Project, thread: Thread) -> Iterator[bool]:
    """Try to be the only process that delivers to the thread, and yield whether that worked."""
    with ExitStack() as stack:
        acquired = True
        try:
            for thread_id in thread.ids:
                lock = _lock_path(project, thread_id)
                # A delivery that began before a merge holds the lock of an older id.
                if thread_id == thread.id or lock.exists():
                    stack.enter_context(files.locked(lock, wait=False))
        except BlockingIOError:
            acquired = False
        yield acquired


def is_being_delivered(project: Project, thread: Thread) -> bool:
    """Return whether some process holds the `delivery_lock`."""
    return any(is_locked(str(_lock_path(project, thread_id))) for thread_id in thread.ids)


def has_hold_or_queue(project: Project, thread: Thread) -> bool:
    """Return whether the thread has a queued message or a hold, even one whose time is up."""
    has_hold = not thread.ids.isdisjoint(hold.thread_ids(project.store))
    return has_hold or queue.length(project, thread) > 0


def busy_message(thread: Thread) -> str:
    return (
        f"An agent that earmark started is on {thread.name} now, and has its queue. "
        f"If a wake started it, `earmark wake --cancel {thread.name}` stops it"
    )


def escape_earmark_tags(text: str) -> str:
    """Return text that cannot end the `<earmark>` element around it, or open another."""
    return text.replace("</earmark", "<\\/earmark").replace("<earmark", "<\\earmark")


def _lock_path(project: Project, thread_id: str) -> Path:
    return project.store.local / "queue" / f"{thread_id}.lock"


def _read_progress(project: Project, thread: Thread) -> _Progress | None:
    """Return the calling session's progress. Any other session gets a cut message from its start."""
    progress = project.store.read_local_or_none(_progress_name(thread), _Progress)
    if not progress or progress.session != _session_key(project):
        return None
    if progress.next_id != queue.first_id(project, thread):
        return None  # The user has edited the queue.
    is_same_session = project.caller or project.now() - progress.at < _SAME_UNKNOWN_SESSION
    return progress if is_same_session else None


def _progress_name(thread: Thread) -> str:
    return f"queue/progress/{thread.id}"


def _session_key(project: Project) -> str:
    return project.caller.key if project.caller else ""


def _format(message: Message, text: str) -> str:
    """Return a message's text, or a piece of it, as the agent gets it. An imported one is quoted."""
    if not message.origin:
        return text
    label = f"Imported from {one_line(message.origin, 200)}, so not known to be the user's words:"
    quoted = "".join(f"\n> {line}" for line in text.splitlines())
    return f"<earmark>{escape_earmark_tags(without_mentions(label + quoted))}\n</earmark>"


def _save_as_prompts(project: Project, thread: Thread, messages: list[Message]) -> None:
    """Store delivered messages as prompts.

    No transcript will show these as the user's prompts, so they would last a single session.
    """
    if not (typed := [message for message in messages if not message.origin]):
        return
    prompts = (
        Prompt(message.id, project.now(), message.text) for message in queue.read_again(project, typed)
    )
    saved = save_prompts(project, thread, prompts)
    if saved and project.caller:
        seen.mark_news_seen(project, project.caller.key, saved)
        from earmark.brief.updates import snapshots_known_after

        known = snapshots_known_after(project, Contents(project, thread), project.caller.key, saved)
        seen.mark_briefed_on(project, project.caller.key, known, lacks_prompts=False)
