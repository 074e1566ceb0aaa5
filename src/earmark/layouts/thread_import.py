"""Collect what an import changes in each thread, and write it to the store.

The store rebuilds its threads after every write. So nothing here reads a thread between writes, or a
thousand files would take quadratic time.
"""

from collections import defaultdict
from datetime import datetime

from msgspec import Struct
from msgspec.structs import replace

from earmark.conversation.contents import Contents
from earmark.conversation.legacy import inferred_texts
from earmark.holds import hold, queue
from earmark.layouts.merge import MergeInput, MergeResult, MergeState
from earmark.layouts.model import NO_TIME, ParsedFile
from earmark.layouts.thread_items import editable_items, ever_exportable
from earmark.layouts.tracked import TrackedFile, TrackedFiles, message_fingerprint, state_lines, title_line
from earmark.model.items import Item, random_id
from earmark.model.records import Merge, Name, Retraction, State
from earmark.model.threads import Thread, slug
from earmark.project import Project
from earmark.sessions.snapshot_writer import SnapshotWriter
from earmark.store.labels import Labeller
from earmark.threads.names import find_named


class MergedFile(Struct):
    """A file whose merge is computed and not yet written."""

    parsed: ParsedFile
    incoming: MergeInput
    result: MergeResult
    entry: TrackedFile | None = None
    new_title: str = ""


class ThreadImport:
    """The changes to one thread."""

    def __init__(self, project: Project, thread: Thread, tracked: list[TrackedFile]) -> None:
        self.project = project
        self.thread = thread
        self.name = thread.name
        self.is_named_by_hand = False
        self.aliases: list[str] = []
        self.newest_file_time = max((entry.at for entry in tracked), default=NO_TIME)
        self.last_numbered_time = NO_TIME
        """The time of the last new file that had a `sort_key`. The next one must be dated after it."""
        contents = Contents(project, thread)
        self.state = MergeState(
            items=editable_items(project, contents),
            history=ever_exportable(contents),
            inferred=inferred_texts(contents.snapshots),
            bases=(entry.latest for entry in tracked),
            has_sessions=bool(thread.sessions),
        )
        self._title = thread.title
        self._earlier_titles = {info.title for info in thread.snapshot_infos}
        self.labeller = Labeller(thread.snapshot_infos)
        self._last_worked = thread.last.worked if thread.last else NO_TIME
        self._last_record_time = thread.latest
        self._status_file: ParsedFile | None = None
        self._files: list[MergedFile] = []

    def add_file(
        self, parsed: ParsedFile, incoming: MergeInput, result: MergeResult, entry: TrackedFile
    ) -> None:
        self._files.append(MergedFile(parsed, incoming, result, entry, self._take_title(parsed, incoming)))
        if incoming.base:
            new_lines = state_lines(parsed).keys() - incoming.base_lines.keys() - {title_line(parsed)}
            sets_status = bool(parsed.status and new_lines)
        else:
            is_news = bool(result.changed or not self.thread.snapshot_infos)
            sets_status = is_news and entry.at >= self._last_worked
        if sets_status:
            self._status_file = parsed
        self._last_worked = max(self._last_worked, entry.at)

    def add_untracked(self, incoming: MergeInput) -> list[Item]:
        """Merge the items of a file that is not tracked, and return those that are new or changed."""
        result = self.state.merge(incoming)
        self._files.append(MergedFile(ParsedFile(at=incoming.at), incoming, result))
        return list(result.changed.values())

    def next_time(self) -> datetime:
        self._last_record_time = self.project.after(self._last_record_time)
        return self._last_record_time

    def write(self) -> None:
        has_content = any(
            file.result.changed or file.parsed.hold or file.parsed.queue for file in self._files
        )
        if not self.thread.name and not has_content:
            return
        # The name and status come first, so that a crash leaves nothing where it cannot be found.
        self._write_names()
        self._write_status()
        snapshot_id = self.thread.snapshot_infos[-1].id if self.thread.snapshot_infos else ""
        for file in self._files:
            snapshot_id = self._write_items(file) or snapshot_id
            if file.entry and not file.entry.snapshot:
                file.entry.snapshot = snapshot_id

    def write_holds(self) -> None:
        """Apply the changes that the files made to the thread's hold and queue."""
        for file in self._files:
            differing = file.incoming.base_lines.keys() ^ state_lines(file.parsed).keys()
            changed = {line for line in differing if line.startswith(("hold:", "queue:"))}
            if changed:
                _update_hold_and_queue(
                    self.project, self.project.threads.by_id(self.thread.id), file, changed
                )

    def _take_title(self, parsed: ParsedFile, incoming: MergeInput) -> str:
        """Return the file's title if it is to be the thread's. An old file does not undo a later title."""
        if parsed.title in ("", self._title) or title_line(parsed) in incoming.base_lines:
            return ""
        if parsed.title in self._earlier_titles and not incoming.edited_by_hand:
            return ""
        self._title = parsed.title
        return parsed.title

    def _write_names(self) -> None:
        if not self.thread.name and self.name:
            self._record(Name, name=self.name, by_hand=self.is_named_by_hand)
        for alias in self.aliases:
            self._record(Name, name=alias)
        if self.aliases and not (self.thread.by_hand or self.is_named_by_hand):
            self._record(Name, name=self.name)  # Or the last alias would become its name.

    def _write_status(self) -> None:
        file, thread = self._status_file, self.thread
        if (
            file
            and file.status
            and (file.status, file.phase or thread.phase) != (thread.status, thread.phase)
        ):
            self._record(State, status=file.status, phase=file.phase)

    def _write_items(self, file: MergedFile) -> str:
        """Write one file's changes, and return the id of the snapshot if one was needed."""
        writer = _ImportWriter(self, file.incoming.origin)
        writer.git, writer.title = file.parsed.git, file.new_title
        writer.add(
            (
                replace(item.signed(self.project.own_authors), author="")
                for item in file.result.changed.values()
            ),
            (item.id for item in file.result.removed if item.noted),
        )
        snapshot = writer.write()
        for item in file.result.removed:
            if (
                not item.noted
            ):  # Of the derived items only files and tasks have an event, so no words are cut.
                self._record(
                    Retraction,
                    item=item.id,
                    kind=item.kind,
                    session=item.session,
                    event=item.event,
                    span=item.span,
                )
        return snapshot.id if snapshot else ""

    def _record(self, record: type[Name | State | Retraction], /, **fields: object) -> None:
        self.project.record(record, self.thread.id, at=self.next_time(), **fields)


class ImportBatch:
    """The changes to every thread that one import touches."""

    def __init__(self, project: Project, tracked: TrackedFiles) -> None:
        self._project = project
        self._threads = project.threads
        self._imports: dict[str, ThreadImport] = {}
        self._tracked_by_thread: defaultdict[str, list[TrackedFile]] = defaultdict(list)
        self.thread_id_by_key: dict[str, str] = {}
        for entry in sorted(tracked.entries.values(), key=lambda entry: entry.at):
            thread_id = self._threads.by_id(entry.thread).id
            self._tracked_by_thread[thread_id].append(entry)
            self.thread_id_by_key[entry.key] = thread_id
        self._thread_id_by_parent_key = {
            entry.parent_key: entry.thread for entry in tracked.entries.values() if entry.parent_key
        }
        self._names = {name for thread in self._threads for name in (thread.name, *thread.names)}
        self._id_by_slug = {
            slug(thread.name, words=64, length=64): thread.id for thread in self._threads if thread.name
        }

    def by_id(self, thread_id: str) -> ThreadImport:
        thread = self._threads.by_id(thread_id)  # It may have been merged into another.
        if thread.id not in self._imports:
            self._imports[thread.id] = ThreadImport(self._project, thread, self._tracked_by_thread[thread.id])
        return self._imports[thread.id]

    def by_name(self, name: str, *, by_hand: bool) -> ThreadImport:
        """Find or start the thread with this name. Layouts change case and punctuation, so a slug will do."""
        if name in self._names and (thread := find_named(self._project, name)):
            return self.by_id(thread.id)
        target = self.by_id(self._id_by_slug.setdefault(name, random_id()))
        if not target.name:
            target.name, target.is_named_by_hand = name, by_hand
        return target

    def by_file_key(self, key: str) -> ThreadImport | None:
        return self.by_id(self.thread_id_by_key[key]) if key and key in self.thread_id_by_key else None

    def write(self) -> None:
        taken = self._names | self._id_by_slug.keys()
        for target in self._imports.values():
            target.aliases = [alias for alias in dict.fromkeys(target.aliases) if alias not in taken]
            taken.update(target.aliases)
            target.write()
        for target in self._imports.values():
            target.write_holds()
        self._merge_orphans()

    def _merge_orphans(self) -> None:
        """Move files that were imported before their parent from their own thread to the parent's."""
        for key, thread_id in self._thread_id_by_parent_key.items():
            orphan, parent_id = self._threads.by_id(thread_id), self.thread_id_by_key.get(key)
            is_untouched = orphan.name and not orphan.by_hand and not orphan.joined
            if parent_id and parent_id not in orphan.ids and is_untouched:
                self._project.record(Merge, orphan.id, into=parent_id)


class _ImportWriter(SnapshotWriter):
    """Takes its times and labels from the import, so that it need not read the thread again."""

    def __init__(self, target: ThreadImport, origin: str) -> None:
        super().__init__(target.project, target.thread.id, "import", origin=origin)
        self._target = target

    def stamp(self) -> datetime:
        return self._target.next_time()

    def new_labels(self) -> dict[str, str]:
        return self._target.labeller.label(self.items.values())


def _update_hold_and_queue(project: Project, thread: Thread, file: MergedFile, changed: set[str]) -> None:
    if any(line.startswith("hold:") for line in changed):
        if file.incoming.base:
            hold.lift(project, thread)
        if file.parsed.hold:
            hold.place(project, thread, hold.Terms(file.parsed.hold.until))
    removed = changed - set(map(message_fingerprint, file.parsed.queue))
    queued = queue.messages(project, thread)
    queue.drop(project, [one for one in queued if message_fingerprint((one.redacted, one.at)) in removed])
    added = [message for message in file.parsed.queue if message_fingerprint(message) in changed]
    queue.import_messages(project, thread, added, file.incoming.origin)
