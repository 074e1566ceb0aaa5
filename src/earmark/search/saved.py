"""Indexing what the store holds, by reading only the threads and sessions that have changed."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial

from earmark.conversation.contents import stored_events
from earmark.model.events import Rewind
from earmark.model.hits import Passage
from earmark.model.records import Retraction
from earmark.model.threads import SnapshotInfo
from earmark.project import Project
from earmark.search.index import Index, copy_key, digest
from earmark.search.passages import event_passage, item_passages, retracted_spans
from earmark.store.codec import EVENTS_SUFFIX

_SNAPSHOT_END = 10  # the random part of its id


def index_saved(project: Project, index: Index, file_names: set[str]) -> tuple[set[str], bool]:
    """Return the names of the store's documents, and whether all of its files could be read."""
    stamps = index.stamps()
    documents = _update_threads(project, index, stamps, file_names)
    is_complete = not project.store.catalog().problems
    for conversation in _conversations(project, file_names):
        documents.add(conversation.document)
        is_complete &= conversation.update(index, stamps.get(conversation.document, ""))
    return documents, is_complete


def _update_threads(project: Project, index: Index, stamps: dict[str, str], file_names: set[str]) -> set[str]:
    """Index the items of the threads that changed, and return the names of all threads' documents."""
    retractions, documents = project.retractions, set()
    for thread in project.threads:
        # An item may have moved to this thread since it was retracted on another.
        sessions = {"", *(info.session_key for info in thread.snapshot_infos)}
        retracted = [one.id for one in retractions if one.session in sessions or one.thread in thread.ids]
        document = f"thread {thread.id}"
        # Where a snapshot has no session or no events, its excerpt is searched.
        excerpts = [
            info.id
            for info in thread.snapshot_infos
            if not info.session_key or info.id + EVENTS_SUFFIX not in file_names
        ]
        stamp = digest([info.id for info in thread.snapshot_infos] + sorted(retracted) + excerpts)
        if stamps.get(document) != stamp:
            index.replace(document, item_passages(project, thread, excerpts))
            index.set_stamp(document, stamp)
        documents.add(document)
    return documents


def _conversations(project: Project, file_names: set[str]) -> Iterator["_Conversation"]:
    retractions: defaultdict[str, list[Retraction]] = defaultdict(list)
    for retraction in project.retractions:
        retractions[retraction.session].append(retraction)
    threads = project.threads
    thread_of = {info.id: thread.id for thread in threads for info in thread.snapshot_infos}
    for key in sorted({info.session_key for info in project.store.catalog().snapshot_infos} - {""}):
        # Sync may bring a snapshot's events later than the snapshot, or never.
        infos = [info for info in threads.infos_of_session(key) if info.id + EVENTS_SUFFIX in file_names]
        yield _Conversation(project, key, infos, thread_of, retractions[key])


class _Conversation:
    """The document of one session's events. Its stamp says how many snapshots were read, and which."""

    def __init__(
        self,
        project: Project,
        session_key: str,
        infos: list[SnapshotInfo],
        thread_of: dict[str, str],
        retractions: list[Retraction],
    ) -> None:
        self.document = f"session {session_key}"
        self._project, self._infos = project, infos
        self._thread_of, self._retractions = thread_of, retractions
        self._saw_rewind = self._saw_damage = False
        self._forgotten: set[str] = set()

    def update(self, index: Index, old_stamp: str) -> bool:
        """Index what changed since `old_stamp`. Return whether every file could be read."""
        stamp = self._stamp(len(self._infos))
        if stamp == old_stamp:
            return True
        already_read = int(old_stamp.partition(" ")[0] or 0)
        if already_read and old_stamp == self._stamp(already_read):
            index.put(self.document, self._passages(self._infos[already_read:]))
        else:
            index.replace(self.document, self._passages(self._infos))
            index.set_hidden(self.document, self._forgotten)
        if self._saw_rewind:
            index.replace(self.document, self._passages_not_undone())
        index.set_stamp(self.document, "" if self._saw_damage else stamp)
        return not self._saw_damage

    def _stamp(self, count: int) -> str:
        snapshots = [info.id + self._thread_of[info.id] for info in self._infos[:count]]
        retractions = sorted(retraction.id for retraction in self._retractions)
        return f"{count} {digest(snapshots + retractions)}"

    def _passages(self, infos: list[SnapshotInfo]) -> Iterator[tuple[str, Passage]]:
        """Yield the passages of these snapshots, each with its event's id."""
        retracted = retracted_spans(self._retractions)
        for info in infos:
            thread_id, events = self._thread_of[info.id], self._project.store.events(info)
            self._saw_damage |= not events
            for position, event in enumerate(events):
                self._saw_rewind |= isinstance(event, Rewind)
                as_passage = partial(
                    event_passage,
                    event,
                    hit_id=f"{info.id[-_SNAPSHOT_END:]}.{position}",
                    thread_id=thread_id,
                    session_key=info.session_key,
                    author=info.author,
                )
                whole = passage = as_passage(())
                if whole and event.id in retracted and (passage := as_passage(retracted[event.id])) != whole:
                    self._forgotten.add(copy_key(whole))
                if passage:
                    yield event.id, passage

    def _passages_not_undone(self) -> Iterator[tuple[str, Passage]]:
        kept = {event.id for _, event in stored_events(self._project, self._infos)}
        return ((event_id, passage) for event_id, passage in self._passages(self._infos) if event_id in kept)
