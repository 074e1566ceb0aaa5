"""Folding records into threads. The result depends on the set of records, never on their order."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from operator import attrgetter

from msgspec.structs import replace

from earmark.model.records import PROJECT, Archive, Join, Merge, Name, Refile, State, ThreadRecord
from earmark.model.threads import SnapshotInfo, Thread, automatic_id

_in_time = attrgetter("id")


class Threads:
    def __init__(self, marks: Iterable[ThreadRecord], heads: Iterable[SnapshotInfo]) -> None:
        ordered = sorted((mark for mark in marks if mark.thread != PROJECT), key=_in_time)
        self._merged: dict[str, str] = {}
        self._unite(ordered)
        self._joined = {m.session: m.thread for m in ordered if isinstance(m, Join | Refile)}
        refiled = {s: m.thread for m in ordered if isinstance(m, Refile) for s in m.snapshots}

        marks_of: defaultdict[str, list[ThreadRecord]] = defaultdict(list)
        heads_of: defaultdict[str, list[SnapshotInfo]] = defaultdict(list)
        joined_of: defaultdict[str, set[str]] = defaultdict(set)
        for mark in ordered:
            marks_of[self._root(mark.thread)].append(mark)
        self._heads_by_session: defaultdict[str, list[SnapshotInfo]] = defaultdict(list)
        for head in sorted(heads, key=_in_time):
            home = refiled.get(head.id, head.thread)
            heads_of[self._root(home) if home in self._merged else home].append(head)
            if head.session_key:
                self._heads_by_session[head.session_key].append(head)
        for key in self._joined.keys() | self._heads_by_session.keys():
            joined_of[self._root(self._joined.get(key) or automatic_id(key))].add(key)
        ids_of: defaultdict[str, set[str]] = defaultdict(set)
        for member in list(self._merged):
            ids_of[self._root(member)].add(member)

        archived = frozenset(s for m in ordered if isinstance(m, Archive) for s in m.snapshots)
        self._by_root = {
            root: _thread(ids_of[root] | {root}, marks_of[root], heads_of[root], joined_of[root], archived)
            for root in sorted(marks_of.keys() | heads_of.keys())
        }
        shared = Counter(thread.name for thread in self if thread.name)
        for root, thread in self._by_root.items():
            if shared[thread.name] > 1:
                self._by_root[root] = replace(thread, name=f"{thread.name}-{thread.id[:4]}")

    def __iter__(self) -> Iterator[Thread]:
        return iter(self._by_root.values())

    def by_id(self, thread_id: str) -> Thread:
        """The thread that this id is now part of; an empty one if it has no record yet."""
        return self._by_root.get(self._root(thread_id)) or Thread(id=thread_id, ids=frozenset([thread_id]))

    def of_session(self, key: str) -> Thread:
        return self.by_id(self._joined.get(key) or automatic_id(key))

    def heads_of_session(self, key: str) -> list[SnapshotInfo]:
        """On whichever threads, oldest first."""
        return self._heads_by_session.get(key, [])

    def called(self, name: str) -> list[Thread]:
        """The thread that has this name, else those that had it or share it."""
        return [t for t in self if name and t.name == name] or [t for t in self if name in t.names]

    def _unite(self, marks: list[ThreadRecord]) -> None:
        first_called: dict[tuple[str, str], str] = {}
        for mark in marks:
            if isinstance(mark, Merge):
                other = mark.into
            elif isinstance(mark, Name) and mark.by_hand:
                other = first_called.setdefault((mark.author, mark.name), mark.thread)
            else:
                continue
            if (root := self._root(mark.thread)) != (other_root := self._root(other)):
                self._merged[root] = other_root

    def _root(self, thread_id: str) -> str:
        while thread_id in self._merged:
            thread_id = self._merged[thread_id]
        return thread_id


def _thread(
    ids: set[str],
    marks: list[ThreadRecord],
    heads: list[SnapshotInfo],
    joined: set[str],
    archived: frozenset[str],
) -> Thread:
    # What was said of a thread before it was merged away no longer describes the whole.
    absorbed = {mark.thread for mark in marks if isinstance(mark, Merge)}
    survivors = ids - absorbed or ids
    names = [mark for mark in marks if isinstance(mark, Name)]
    name = max(names, key=lambda n: (n.thread in survivors, n.by_hand, n.id), default=None)
    states = [mark for mark in marks if isinstance(mark, State) and mark.thread in survivors]
    return Thread(
        id=min(survivors),
        ids=frozenset(ids),
        name=name.name if name else "",
        by_hand=bool(name and name.by_hand),
        names=frozenset(mark.name for mark in names),
        status=next((state.status for state in reversed(states) if state.status), "active"),
        phase=next((state.phase for state in reversed(states) if state.phase), None),
        heads=tuple(heads),
        archived=archived and archived.intersection([head.id for head in heads]),
        joined=frozenset(joined),
        authors=frozenset({mark.author for mark in marks} | {head.author for head in heads}),
        latest=max(
            [mark.at for mark in marks[-1:]] + [head.at for head in heads[-1:]] + [h.worked for h in heads]
        ),
    )
