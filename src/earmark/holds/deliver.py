"""Delivering a thread's queue: in order, once, and without ever losing a message."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from earmark.brief.render import without_mentions
from earmark.brief.updates import snapshots_known_after
from earmark.conversation.contents import Contents
from earmark.holds import hold, queue
from earmark.holds.queue import Message
from earmark.holds.wake_permissions import is_woken
from earmark.model.events import Prompt
from earmark.model.text import counted, one_line
from earmark.model.threads import Thread
from earmark.project import Project
from earmark.sessions import seen
from earmark.sessions.save import save_prompts
from earmark.system import files

_HEADING_BYTES = 500


@contextmanager
def deliver_queue(project: Project, thread: Thread, *, max_bytes: int | None = None) -> Iterator[str]:
    """Lift the hold, and yield the queue as text. Print and flush it inside the block.

    The messages leave the queue only if the block ends without an error.
    """
    if project.is_dry_run or not has_hold_or_queue(project, thread):
        yield ""
        return
    with ExitStack() as stack:
        delivery = None
        try:
            if stack.enter_context(delivery_lock(project, thread)):
                delivery = _begin_delivery(project, thread, max_bytes)
            elif not is_woken():
                project.warn(busy_message(thread))
        except OSError as error:
            project.warn(f"Cannot write to {project.store.path} ({error.strerror}), so the queue stays")
        yield delivery.text() if delivery else ""
        if delivery:
            _save_as_prompts(project, thread, delivery.messages)
            delivery.mark_delivered()


class Delivery:
    """The messages from the front of the queue that fit. Hold the `delivery_lock` while using it."""

    def __init__(self, project: Project, thread: Thread, max_bytes: int | None = None) -> None:
        self._project = project
        self._thread = thread
        queued = queue.messages(project, thread)
        self.messages = queued if max_bytes is None else _messages_that_fit(queued, max_bytes)
        self._left_over = len(queued) - len(self.messages)

    def heading(self) -> str:
        """Return what earmark tells the agent about the messages."""
        sentences = []
        if self.messages:
            count = counted(len(self.messages), "message")
            sentences.append(f"The user left {count} for you, below. Act on each now, in order.")
        if repeats := sum(message.stage == "sent" for message in self.messages):
            sentences.append(
                f"An earlier delivery of the first {repeats:,} was cut short: check what is done already."
            )
        if self._left_over:
            sentences.append(
                f"{counted(self._left_over, 'message')} did not fit here and will follow; "
                f"`earmark resume {self._thread.name}` prints all that is queued."
            )
        return f"## Queued messages\n{' '.join(sentences)}" if sentences else ""

    def text(self) -> str:
        return self.text_after(self.heading())

    def text_after(self, introduction: str) -> str:
        """Return the introduction, an empty line, and the messages."""
        if not self.messages:
            return introduction
        texts = [_format(message) for message in self.messages]
        separator = "\n\n" if any("\n" in text for text in texts) else "\n"
        # The queue can be very large, so it is copied only once, by the join.
        texts[0] = f"{introduction}\n\n{texts[0]}"
        return separator.join(texts)

    def mark_sent(self) -> None:
        """Record that the messages are about to leave, so that a repeat after a crash is known to be one."""
        queue.move(self._project, self.messages, "sent")

    def mark_unsent(self) -> None:
        """Undo `mark_sent`, when the messages are known not to have arrived."""
        sent_first_time = [message for message in self.messages if message.stage == "waiting"]
        queue.move(self._project, sent_first_time, "waiting")

    def mark_delivered(self) -> None:
        """Take the messages off the queue, and keep them as the last delivery."""
        if not self.messages:
            return
        # A repeat completes the last delivery, part of which may be recorded already.
        is_repeat = self.messages[0].stage == "sent"
        with self._project.writing():
            if not is_repeat:
                queue.clear(self._project, self._thread, ["delivered"])
            queue.move(self._project, self.messages, "delivered")


@contextmanager
def delivery_lock(project: Project, thread: Thread) -> Iterator[bool]:
    """Try to be the only process that delivers to the thread, and yield whether that worked."""
    with ExitStack() as stack:
        acquired = True
        try:
            for thread_id in thread.ids:
                lock = project.store.local / "queue" / f"{thread_id}.lock"
                # A delivery that began before a merge holds the lock of an older id.
                if thread_id == thread.id or lock.exists():
                    stack.enter_context(files.locked(lock, wait=False))
        except BlockingIOError:
            acquired = False
        yield acquired


def has_hold_or_queue(project: Project, thread: Thread) -> bool:
    """Whether the thread has a queued message or a hold, even one whose time is up."""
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


def _begin_delivery(project: Project, thread: Thread, max_bytes: int | None) -> Delivery:
    hold.lift(project, thread)
    delivery = Delivery(project, thread, max_bytes)
    delivery.mark_sent()
    return delivery


def _format(message: Message) -> str:
    """Return the message as the agent gets it. An imported one is quoted, and can attach no file."""
    if not message.origin:
        return message.text
    label = f"Imported from {one_line(message.origin, 200)}, so not known to be the user's words:"
    quoted = "".join(f"\n> {line}" for line in message.text.splitlines())
    return f"<earmark>{escape_earmark_tags(without_mentions(label + quoted))}\n</earmark>"


def _messages_that_fit(queued: list[Message], max_bytes: int) -> list[Message]:
    room = max_bytes - _HEADING_BYTES
    for count, message in enumerate(queued):
        room -= len(_format(message).encode()) + len("\n\n")
        if room < 0:
            return queued[:count]
    return queued


def _save_as_prompts(project: Project, thread: Thread, messages: list[Message]) -> None:
    """No transcript will show these as the user's prompts, so they would last a single session."""
    prompts = [Prompt(message.id, project.now(), message.text) for message in messages if not message.origin]
    saved = save_prompts(project, thread, prompts)
    if saved and project.caller:
        seen.mark_known(project, project.caller.key, saved)
        known = snapshots_known_after(project, Contents(project, thread), project.caller.key, saved)
        seen.mark_given(project, project.caller.key, known, lacks_prompts=False)
