"""The records that an import adds to each thread.

Threads are folded again after every write, so nothing here asks about them between writes: a
thousand files would take quadratic time.
"""

from collections import defaultdict
from datetime import datetime

from msgspec.structs import replace

from earmark.brief.standing import standing
from earmark.holds import hold, queue
from earmark.layouts.exchange import UNSTAMPED, Reading
from earmark.layouts.merge import Difference, Memory, Saying
from earmark.layouts.tracked import Known, Ledger, other_lines, queued_line
from earmark.layouts.wording import plain
from earmark.model.items import Item, random_id
from earmark.model.records import Merge, Name, Retraction, State
from earmark.model.threads import Thread, slug
from earmark.project import Project
from earmark.sessions.snapshot_writer import SnapshotWriter
from earmark.store.fold import fold
from earmark.store.labels import Labeller
from earmark.threads.names import find_named


class Intake:
    """What one thread takes in."""

    def __init__(self, project: Project, thread: Thread, files: list[Known]) -> None:
        self.project, self.thread, self.thread_id, self.name = project, thread, thread.id, thread.name
        self.by_hand = False
        self.newest_file = max((known.at for known in files), default=UNSTAMPED)
        self.ranked_until = UNSTAMPED
        self.aliases: list[str] = []
        snapshots = list(project.store.snapshots(thread.heads))
        current = fold(snapshots, project.retractions) if snapshots else []
        heard = [item for snapshot in snapshots for item in snapshot.items] + current
        shown = {item.id: item for item in plain(standing(current)) if not item.noted}
        self.memory = Memory(
            heard + list(shown.values()),
            (shown.get(item.id, item) for item in current),
            (known.versions[0] for known in files),
        )
        self.labeller = Labeller(thread.heads)
        self._worked = thread.last.worked if thread.last else UNSTAMPED
        self._latest = thread.latest
        self._state: Reading | None = None
        self._files: list[tuple[Reading | None, Saying, Difference, Known | None]] = []

    def add(
        self, reading: Reading, saying: Saying, found: Difference, entry: Known, aliases: list[str]
    ) -> int:
        """Returns how many messages it will queue."""
        base = saying.base.lines if saying.base else {}
        self._files.append((reading, saying, found, entry))
        self.aliases += aliases
        if saying.base:
            if other_lines(reading).keys() - base.keys() and reading.status:
                self._state = reading
        elif entry.at >= self._worked and (found.items or not self.thread.heads):
            self._state = reading
        self._worked = max(self._worked, entry.at)
        return sum(queued_line(message) not in base for message in reading.queue)

    def add_items(self, saying: Saying) -> list[Item]:
        """From a file that the ledger does not follow."""
        found = self.memory.take(saying)
        self._files.append((None, saying, found, None))
        return list(found.items.values())

    def tick(self) -> datetime:
        self._latest = self.project.after(self._latest)
        return self._latest

    def write(self) -> None:
        """The name and status come first, so that a crash leaves nothing where it cannot be found."""
        thread, state = self.thread, self._state
        says_something = any(
            found.items or (reading and (reading.hold or reading.queue))
            for reading, _, found, _ in self._files
        )
        if not thread.name and not says_something:
            return
        if not thread.name and self.name:
            self._record(Name, name=self.name, by_hand=self.by_hand)
        for alias in self.aliases:
            self._record(Name, name=alias)
        if self.aliases and not (thread.by_hand or self.by_hand):
            self._record(Name, name=self.name)
        if (
            state
            and state.status
            and (state.status, state.phase or thread.phase) != (thread.status, thread.phase)
        ):
            self._record(State, status=state.status, phase=state.phase)
        last = thread.heads[-1].id if thread.heads else ""
        for reading, saying, found, entry in self._files:
            draft = _Snapshot(self, saying.origin)
            draft.git = reading.git if reading else None
            draft.add(
                (replace(item, author="") for item in found.items.values()),
                (item.id for item in found.gone if item.noted),
            )
            last = written.id if (written := draft.write()) else last
            for item in (item for item in found.gone if not item.noted):
                self._record(
                    Retraction,
                    item=item.id,
                    kind=item.kind,
                    session=item.session,
                    event=item.event,
                    span=item.span,
                )
            if entry and not entry.snapshot:
                entry.snapshot = last

    def write_holds(self) -> None:
        for reading, saying, _, _ in self._files:
            base = saying.base.lines.keys() if saying.base else set()
            lines = other_lines(reading).keys() if reading else set()
            changed = {line for line in set(base) ^ set(lines) if line.startswith(("hold:", "queue:"))}
            if reading and changed:
                _hold_and_queue(
                    self.project, self.project.threads.by_id(self.thread_id), reading, saying, changed
                )

    def _record(self, record: type[Name | State | Retraction], /, **fields: object) -> None:
        self.project.record(record, self.thread_id, at=self.tick(), **fields)


class Intakes:
    def __init__(self, project: Project, ledger: Ledger) -> None:
        self._project, self._threads = project, project.threads
        self._by_id: dict[str, Intake] = {}
        self._files: defaultdict[str, list[Known]] = defaultdict(list)
        self._known_as: dict[str, str] = {}
        for known in sorted(ledger.entries.values(), key=lambda known: known.at):
            thread_id = self._threads.by_id(known.thread).id
            self._files[thread_id].append(known)
            self._known_as[known.known_as] = thread_id
        self._named = {name for thread in self._threads for name in (thread.name, *thread.names)}
        self._ids = {
            slug(thread.name, words=64, length=64): thread.id for thread in self._threads if thread.name
        }
        self._waiting = {known.follows: known.thread for known in ledger.entries.values() if known.follows}

    def of(self, thread_id: str) -> Intake:
        if thread_id not in self._by_id:
            thread = self._threads.by_id(thread_id)
            self._by_id[thread_id] = self._by_id.get(thread.id) or Intake(
                self._project, thread, self._files[thread.id]
            )
            self._by_id[thread.id] = self._by_id[thread_id]
        return self._by_id[thread_id]

    def called(self, name: str, *, by_hand: bool) -> Intake:
        """Layouts change a name's case and punctuation, so its slug will do."""
        if name in self._named and (thread := find_named(self._project, name)):
            return self.of(thread.id)
        intake = self.of(self._ids.setdefault(name, random_id()))
        if not intake.name:
            intake.name, intake.by_hand = name, by_hand
        return intake

    def known_as(self, name: str, intake: Intake) -> None:
        self._known_as[name] = intake.thread_id

    def following(self, name: str) -> Intake | None:
        return self.of(self._known_as[name]) if name and name in self._known_as else None

    def write(self) -> None:
        intakes = list({id(intake): intake for intake in self._by_id.values()}.values())
        taken = self._named | self._ids.keys()
        for intake in intakes:
            intake.aliases = [alias for alias in dict.fromkeys(intake.aliases) if alias not in taken]
            taken.update(intake.aliases)
            intake.write()
        for intake in intakes:
            intake.write_holds()
        # Checkpoints that were imported before their pause have been waiting on a thread of their own.
        for name, thread_id in self._waiting.items():
            early, home = self._threads.by_id(thread_id), self._known_as.get(name)
            if home and early.name and not early.by_hand and home not in early.ids and not early.joined:
                self._project.record(Merge, early.id, into=home)


class _Snapshot(SnapshotWriter):
    def __init__(self, intake: Intake, origin: str) -> None:
        super().__init__(intake.project, intake.thread_id, "import", origin=origin)
        self._intake = intake

    def stamp(self) -> datetime:
        return self._intake.tick()

    def new_labels(self) -> dict[str, str]:
        return self._intake.labeller.label(self.items.values())


def _hold_and_queue(
    project: Project, thread: Thread, reading: Reading, saying: Saying, changed: set[str]
) -> None:
    if any(line.startswith("hold:") for line in changed):
        if saying.base:
            hold.lift(project, thread)
        if reading.hold:
            hold.place(project, thread, hold.Terms(reading.hold.until))
    gone = changed - set(map(queued_line, reading.queue))
    taken = [one for one in queue.messages(project, thread) if queued_line((one.text, one.at)) in gone]
    queue.drop(project, taken)
    new = [message for message in reading.queue if queued_line(message) in changed]
    queue.import_messages(project, thread, new, saying.origin)
