"""Handing a thread's queue to whoever takes the thread up: in order, once, and never losing a message."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext

from msgspec.structs import replace

from earmark.brief.tokens import estimate
from earmark.capture.reducer import CaptureState, capture
from earmark.holds import hold, queue_files
from earmark.holds import hold_files as stored_holds
from earmark.holds import queue as queues
from earmark.holds.queue_files import Message
from earmark.layouts import auto_export
from earmark.model.events import Prompt
from earmark.model.text import counted, one_line
from earmark.model.threads import Thread
from earmark.project import Project
from earmark.resume import Resumed
from earmark.sessions.snapshot_writer import SnapshotWriter
from earmark.system import files

_HEADING_CHARACTERS = 500


class Delivery:
    """The messages that fit, from the front of the queue. Make it while `delivering`."""

    def __init__(self, project: Project, thread: Thread, max_characters: int | None = None) -> None:
        self._project, self._thread = project, thread
        queued = queues.messages(project, thread)
        self.messages = queued if max_characters is None else _fitting(queued, max_characters)
        self._left = len(queued) - len(self.messages)

    @property
    def heading(self) -> str:
        """earmark's words about the messages."""
        sentences = []
        if self.messages:
            count = counted(len(self.messages), "message")
            sentences.append(f"The user left {count} for you, below. Act on each now, in order.")
        if repeats := sum(message.stage == "sent" for message in self.messages):
            sentences.append(
                f"An earlier delivery of the first {repeats:,} was cut short: check what is done already."
            )
        if self._left:
            sentences.append(
                f"{counted(self._left, 'message')} did not fit here and will follow; "
                f"`earmark resume {self._thread.name}` prints all that is queued."
            )
        return f"## Queued messages\n{' '.join(sentences)}" if sentences else ""

    @property
    def words(self) -> str:
        texts = list(map(_worded, self.messages))
        return ("\n\n" if any("\n" in text for text in texts) else "\n").join(texts)

    @property
    def text(self) -> str:
        return f"{self.heading}\n\n{self.words}".strip()

    def sending(self) -> None:
        """Before they leave, so that a repeat after a crash is known to be one."""
        if self.messages:
            with self._project.writing():
                queue_files.move(self._project.store, self.messages, "sent")

    def unsent(self) -> None:
        """They are known not to have arrived."""
        if fresh := [message for message in self.messages if message.stage == "waiting"]:
            with self._project.writing():
                queue_files.move(self._project.store, fresh, "waiting")

    def arrived(self) -> None:
        if self.messages:
            with self._project.writing():
                store = self._project.store
                # A repeat finishes the last delivery, part of which may be recorded already.
                if self.messages[0].stage != "sent":
                    queue_files.remove(store, queue_files.entries(store, self._thread.ids, ["delivered"]))
                queue_files.move(store, self.messages, "delivered")


@contextmanager
def delivering(project: Project, thread: Thread) -> Iterator[bool]:
    """Whether this process is the only one that delivers to the thread, for as long as the block lasts."""
    folder = project.store.local / "queue"
    # One that began before a merge holds the lock of an older id.
    locks = [
        folder / f"{id}.lock" for id in thread.ids if id == thread.id or (folder / f"{id}.lock").exists()
    ]
    with ExitStack() as stack:
        try:
            for lock in locks:
                stack.enter_context(files.locked(lock, wait=False))
        except BlockingIOError:
            alone = False
        else:
            alone = True
        yield alone


@contextmanager
def deliver_queue(project: Project, thread: Thread, *, max_characters: int | None = None) -> Iterator[str]:
    """Lift the hold, and give the queue as text. Print and flush it inside the block.

    The messages leave the queue only if the block ends without an error.
    """
    with ExitStack() as stack:
        delivery = None
        try:
            if not project.is_dry_run and anything_waits(project, thread):
                if stack.enter_context(delivering(project, thread)):
                    delivery = _lift_and_send(project, thread, max_characters)
                elif not hold.is_woken():
                    project.warn(busy_with(thread))
        except OSError as error:
            project.warn(f"Cannot write to {project.store.path} ({error.strerror}), so the queue stays")
        yield delivery.text if delivery else ""
        if delivery:
            _keep_rules(project, thread, delivery.messages)
            delivery.arrived()


@contextmanager
def with_queue(project: Project, resumed: Resumed) -> Iterator[Resumed]:
    """`deliver_queue` for a resume: its brief is followed by the queue."""
    with deliver_queue(project, resumed.thread) if resumed.saved else nullcontext("") as queued:
        if queued:
            text = f"{resumed.brief.text.rstrip()}\n\n{queued}\n"
            resumed = replace(resumed, brief=replace(resumed.brief, text=text, tokens=estimate(text)))
        yield resumed
    if resumed.saved:
        auto_export.after_resume(project, resumed.thread)


def anything_waits(project: Project, thread: Thread) -> bool:
    """A hold, whether or not its time is up, or a queued message."""
    held = not thread.ids.isdisjoint(stored_holds.held_ids(project.store))
    return held or queue_files.length(project.store, thread.ids) > 0


def busy_with(thread: Thread) -> str:
    return (
        f"An agent that earmark started is on {thread.name} now, and has its queue. "
        f"If a wake started it, `earmark wake --cancel {thread.name}` stops it"
    )


def unclosing(text: str) -> str:
    """Text that cannot end the `<earmark>` element in which it stands."""
    return text.replace("</earmark", "<\\/earmark").replace("<earmark", "<\\earmark")


def _lift_and_send(project: Project, thread: Thread, max_characters: int | None) -> Delivery:
    hold.lift(project, thread)
    delivery = Delivery(project, thread, max_characters)
    delivery.sending()
    return delivery


def _worded(message: Message) -> str:
    if not message.origin:
        return message.text
    label = f"Imported from {one_line(message.origin, 200)}, so not known to be the user's words:"
    quoted = "".join(f"\n> {line}" for line in message.text.splitlines())
    return f"<earmark>{unclosing(label + quoted)}\n</earmark>"


def _fitting(queued: list[Message], max_characters: int) -> list[Message]:
    room = max_characters - _HEADING_CHARACTERS
    for count, message in enumerate(queued):
        room -= len(_worded(message)) + 2
        if room < 0:
            return queued[:count]
    return queued


def _keep_rules(project: Project, thread: Thread, messages: list[Message]) -> None:
    """No transcript will show these as the user's prompts, so a rule in one would last a single session."""
    prompts = [Prompt(m.id, m.at, m.text) for m in messages if not m.origin]
    if not prompts:
        return
    items = capture(CaptureState(session=""), prompts).items
    with project.writing():
        draft = SnapshotWriter(project, thread.id, "note")
        draft.add(replace(item, noted=True) for item in items if item.kind == "rule")
        draft.write()
