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

    def __init__(self, marks: Iterable[ThreadRecord], heads: Iterable[SnapshotInfo]) -> None:
        self._merged_into: dict[str, str] = {}
        self._thread_of_session: dict[str, str] = {}
        self._refiled_to: dict[str, str] = {}
        self._archived: set[str] = set()
        self._built: dict[str, Thread] = {}
        marks = sorted(marks, key=_record_id)
        # A deletion counts from the moment that it is recorded, even if its files are still there.
        if deleted := {record for mark in marks if isinstance(mark, Deletion) for record in mark.records}:
            heads = [head for head in heads if head.id not in deleted]
        marks = [mark for mark in marks if mark.thread != PROJECT and mark.id not in deleted]
        self._apply(marks)

        self._marks: defaultdict[str, list[ThreadRecord]] = defaultdict(list)
        for mark in marks:
            self._marks[self._root(mark.thread)].append(mark)
        self._heads: defaultdict[str, list[SnapshotInfo]] = defaultdict(list)
        self._heads_of_session: defaultdict[str, list[SnapshotInfo]] = defaultdict(list)
        for head in sorted(heads, key=_record_id):
            self._heads[self._root(self._refiled_to.get(head.id, head.thread))].append(head)
            if head.session_key:
                self._heads_of_session[head.session_key].append(head)
        self._ids = {root: {root} for root in sorted(self._marks.keys() | self._heads.keys())}
        for thread_id in self._merged_into:
            self._ids[self._root(thread_id)].add(thread_id)

    def __iter__(self) -> Iterator[Thread]:
        return map(self.by_id, self._ids)

    def named(self) -> list[Thread]:
        return self.with_record(Name)

    def with_record(self, kind: type[ThreadRecord]) -> list[Thread]:
        """Return the threads that have such a record. Most have none, and are not built."""
        roots = [root for root in self._ids if any(isinstance(mark, kind) for mark in self._marks[root])]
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

    def heads_of_session(self, key: str) -> list[SnapshotInfo]:
        """Return the session's snapshots on all threads, oldest first."""
        return self._heads_of_session.get(key, [])

    def called(self, name: str) -> list[Thread]:
        """Return the thread that has this name, or else those that once had it or share it."""
        named = self.named()
        exact = [thread for thread in named if thread.name == name]
        return exact or [thread for thread in named if name in thread.names]

    def _apply(self, marks: list[ThreadRecord]) -> None:
        """Note the merges, and where the records send sessions and snapshots."""
        first_with_name: dict[tuple[str, str], str] = {}
        for mark in marks:
            if isinstance(mark, Join):
                self._thread_of_session[mark.session] = mark.thread
            elif isinstance(mark, Refile):
                self._thread_of_session[mark.session] = mark.thread
                self._refiled_to.update(dict.fromkeys(mark.snapshots, mark.thread))
            elif isinstance(mark, Archive):
                self._archived.update(mark.snapshots)
            elif isinstance(mark, Merge):
                self._merge(mark.thread, mark.into)
            elif isinstance(mark, Name) and mark.by_hand:
                # One person who types the same name on two machines means one thread.
                self._merge(mark.thread, first_with_name.setdefault((mark.author, mark.name), mark.thread))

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
        for key in self._thread_of_session.keys() | self._heads_of_session.keys():
            sessions[self._root(self._id_for_session(key))].add(key)
        return sessions

    @cached_property
    def _name_counts(self) -> Counter[str]:
        return Counter(name.name for name in map(self._current_name, self._ids) if name)

    def _surviving_ids(self, root: str) -> set[str]:
        """Return the ids that were not merged away. Only their name and state describe the whole group."""
        merged_away = {mark.thread for mark in self._marks[root] if isinstance(mark, Merge)}
        return self._ids[root] - merged_away or self._ids[root]

    def _current_name(self, root: str) -> Name | None:
        surviving = self._surviving_ids(root)
        names = [mark for mark in self._marks[root] if isinstance(mark, Name)]
        return max(names, key=lambda name: (name.thread in surviving, name.by_hand, name.id), default=None)

    def _build(self, root: str) -> Thread:
        marks, heads = self._marks[root], self._heads[root]
        surviving = self._surviving_ids(root)
        thread_id = min(surviving)
        record = self._current_name(root)
        name = record.name if record else ""
        if name and self._name_counts[name] > 1:
            name = f"{name}-{thread_id[:4]}"
        states = [mark for mark in reversed(marks) if isinstance(mark, State) and mark.thread in surviving]
        times = [head.worked for head in heads]
        times += [records[-1].at for records in (marks, heads) if records]
        return Thread(
            id=thread_id,
            ids=frozenset(self._ids[root]),
            name=name,
            by_hand=bool(record and record.by_hand),
            was_paused=any(head.trigger == "pause" for head in heads)
            or any(isinstance(mark, State) and not (mark.status or mark.phase) for mark in marks),
            names=frozenset(mark.name for mark in marks if isinstance(mark, Name)),
            status=next((state.status for state in states if state.status), "active"),
            phase=next((state.phase for state in states if state.phase), None),
            heads=tuple(heads),
            archived=frozenset(self._archived.intersection(map(_record_id, heads))),
            joined=frozenset(self._sessions[root]),
            authors=frozenset({mark.author for mark in marks} | {head.author for head in heads}),
            latest=max(times),
        )
