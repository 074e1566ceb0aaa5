"""Folding records into threads. The result depends on the set of records, never on their order."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from operator import attrgetter

from earmark.model.records import PROJECT, Archive, Deletion, Join, Merge, Name, Refile, State, ThreadRecord
from earmark.model.threads import SnapshotInfo, Thread, automatic_id

_record_id = attrgetter("id")  # Ids sort by time.


class Threads:
    """All of a project's threads. Each `Thread` is built when it is first asked for.

    Threads that were merged form a group, which is filed under one of their ids: its root.
    """

    def __init__(self, records: Iterable[ThreadRecord], infos: Iterable[SnapshotInfo]) -> None:
        self._merged_into: dict[str, str] = {}
        self._thread_of_session: dict[str, str] = {}
        self._refiled_to: dict[str, str] = {}
        self._archived: set[str] = set()
        self._built: dict[str, Thread] = {}
        records = sorted(records, key=_record_id)
        # A deletion counts from the moment that it is recorded, even if its files are still there.
        deletions = [record for record in records if isinstance(record, Deletion)]
        if deleted := {record_id for deletion in deletions for record_id in deletion.records}:
            infos = [info for info in infos if info.id not in deleted]
        records = [record for record in records if record.thread != PROJECT and record.id not in deleted]
        self._apply(records)

        self._records: defaultdict[str, list[ThreadRecord]] = defaultdict(list)
        for record in records:
            self._records[self._root(record.thread)].append(record)
        self._infos: defaultdict[str, list[SnapshotInfo]] = defaultdict(list)
        self._infos_of_session: defaultdict[str, list[SnapshotInfo]] = defaultdict(list)
        for info in sorted(infos, key=_record_id):
            self._infos[self._root(self._refiled_to.get(info.id, info.thread))].append(info)
            if info.session_key:
                self._infos_of_session[info.session_key].append(info)
        self._ids = {root: {root} for root in sorted(self._records.keys() | self._infos.keys())}
        for thread_id in self._merged_into:
            self._ids[self._root(thread_id)].add(thread_id)

    def __iter__(self) -> Iterator[Thread]:
        return map(self.by_id, self._ids)

    def named(self) -> list[Thread]:
        return self.with_record(Name)

    def with_record(self, kind: type[ThreadRecord]) -> list[Thread]:
        """Return the threads that have such a record. Most have none, and are not built."""
        roots = [
            root for root in self._ids if any(isinstance(record, kind) for record in self._records[root])
        ]
        return list(map(self.by_id, roots))

    def by_id(self, thread_id: str) -> Thread:
        """Return the thread that this id is now part of, or an empty one if it has no record yet."""
        root = self._root(thread_id)
        if root not in self._ids:
            return Thread(id=thread_id, ids=frozenset([thread_id]))
        if root not in self._built:
            self._built[root] = self._build(root)
        return self._built[root]

    def of_session(self, key: str) -> Thread:
        return self.by_id(self._id_for_session(key))

    def infos_of_session(self, key: str) -> list[SnapshotInfo]:
        """Return the session's snapshots on all threads, oldest first."""
        return self._infos_of_session.get(key, [])

    def called(self, name: str) -> list[Thread]:
        """Return the thread that has this name, or else those that once had it or share it."""
        named = self.named()
        exact = [thread for thread in named if thread.name == name]
        return exact or [thread for thread in named if name in thread.names]

    def _apply(self, records: list[ThreadRecord]) -> None:
        """Note the merges, and where the records send sessions and snapshots."""
        first_with_name: dict[tuple[str, str], str] = {}
        for record in records:
            if isinstance(record, Join):
                self._thread_of_session[record.session] = record.thread
            elif isinstance(record, Refile):
                self._thread_of_session[record.session] = record.thread
                self._refiled_to.update(dict.fromkeys(record.snapshots, record.thread))
            elif isinstance(record, Archive):
                self._archived.update(record.snapshots)
            elif isinstance(record, Merge):
                self._merge(record.thread, record.into)
            elif isinstance(record, Name) and record.by_hand:
                # One person who types the same name on two machines means one thread.
                self._merge(
                    record.thread, first_with_name.setdefault((record.author, record.name), record.thread)
                )

    def _merge(self, thread_id: str, into: str) -> None:
        root, other_root = self._root(thread_id), self._root(into)
        if root != other_root:
            self._merged_into[root] = other_root

    def _root(self, thread_id: str) -> str:
        while thread_id in self._merged_into:
            thread_id = self._merged_into[thread_id]
        return thread_id

    def _id_for_session(self, key: str) -> str:
        return self._thread_of_session.get(key) or automatic_id(key)

    @cached_property
    def _sessions(self) -> defaultdict[str, set[str]]:
        """The keys of the sessions whose further work goes to each root."""
        sessions = defaultdict(set)
        for key in self._thread_of_session.keys() | self._infos_of_session.keys():
            sessions[self._root(self._id_for_session(key))].add(key)
        return sessions

    @cached_property
    def _name_counts(self) -> Counter[str]:
        return Counter(name.name for name in map(self._current_name, self._ids) if name)

    def _surviving_ids(self, root: str) -> set[str]:
        """Return the ids that were not merged away. Only their name and state describe the whole group."""
        merged_away = {record.thread for record in self._records[root] if isinstance(record, Merge)}
        return self._ids[root] - merged_away or self._ids[root]

    def _current_name(self, root: str) -> Name | None:
        surviving = self._surviving_ids(root)
        names = [record for record in self._records[root] if isinstance(record, Name)]
        return max(names, key=lambda name: (name.thread in surviving, name.by_hand, name.id), default=None)

    def _build(self, root: str) -> Thread:
        records, infos = self._records[root], self._infos[root]
        surviving = self._surviving_ids(root)
        thread_id = min(surviving)
        naming = self._current_name(root)
        name = naming.name if naming else ""
        if name and self._name_counts[name] > 1:
            name = f"{name}-{thread_id[:4]}"
        all_states = [record for record in reversed(records) if isinstance(record, State)]
        states = [state for state in all_states if state.thread in surviving]
        # A state that sets nothing stands for a pause that had nothing new to save.
        has_empty_state = any(not state.status and not state.phase for state in all_states)
        times = [info.worked for info in infos]
        times += [last.at for last in (*records[-1:], *infos[-1:])]
        return Thread(
            id=thread_id,
            ids=frozenset(self._ids[root]),
            name=name,
            by_hand=bool(naming and naming.by_hand),
            was_paused=has_empty_state or any(info.trigger == "pause" for info in infos),
            names=frozenset(record.name for record in records if isinstance(record, Name)),
            status=next((state.status for state in states if state.status), "active"),
            phase=next((state.phase for state in states if state.phase), None),
            snapshot_infos=tuple(infos),
            archived=frozenset(self._archived.intersection(map(_record_id, infos))),
            joined=frozenset(self._sessions[root]),
            authors=frozenset({record.author for record in records} | {info.author for info in infos}),
            latest=max(times),
        )
