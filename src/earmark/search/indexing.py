"""Bringing the index up to date, by reading only the threads and sessions that have changed."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from hashlib import blake2b

from earmark.model.events import Rewind
from earmark.model.hits import Passage
from earmark.model.items import Span
from earmark.model.records import Retraction
from earmark.model.threads import SnapshotInfo
from earmark.project import Project
from earmark.search.index import Index
from earmark.search.passages import event_passage, item_passages
from earmark.sessions.replay import stored_events
from earmark.store.codec import EVENTS_SUFFIX

_ITEMS, _DIALOGUE = "thread ", "session "


def update(project: Project, index: Index, files: set[str]) -> bool:
    """Whether every file could be read. `files` are the names in all of the threads' folders."""
    known = {s: stamp for s, stamp in index.stamps().items() if s.startswith((_ITEMS, _DIALOGUE))}
    retracted: defaultdict[str, list[Retraction]] = defaultdict(list)
    for retraction in (retractions := project.retractions):
        retracted[retraction.session].append(retraction)

    index.set_names({thread.id: thread.name for thread in project.threads})
    for thread in project.threads:
        # An item may have moved to this thread since it was retracted on another.
        sessions = {"", *[head.session_key for head in thread.heads]}
        marks = [r.id for r in retractions if r.session in sessions or r.thread in thread.ids]
        strand, stamp = _ITEMS + thread.id, _digest([head.id for head in thread.heads] + sorted(marks))
        if known.pop(strand, "") != stamp:
            index.replace(strand, item_passages(project, thread))
            index.set_stamp(strand, stamp)

    # Sync may bring a snapshot's events later than the snapshot, or never.
    homes = {h.id: t.id for t in project.threads for h in t.heads if h.id + EVENTS_SUFFIX in files}
    whole = not project.store.catalog().problems
    for key in sorted({head.session_key for head in project.store.catalog().heads} - {""}):
        whole &= _Dialogue(project, key, homes, retracted[key]).update(index, known.pop(_DIALOGUE + key, ""))
    for strand in known:
        index.drop(strand)
    return whole


class _Dialogue:
    """One session's. Its stamp says how many of its snapshots were read, and which."""

    def __init__(
        self, project: Project, key: str, homes: dict[str, str], retractions: list[Retraction]
    ) -> None:
        self._project, self._strand, self._homes = project, _DIALOGUE + key, homes
        self._heads = [head for head in project.threads.heads_of_session(key) if head.id in homes]
        self._retractions = retractions
        self._rewound = self._damaged = False

    def update(self, index: Index, known: str) -> bool:
        if known == (stamp := self._stamp(len(self._heads))):
            return True
        read = int(known.partition(" ")[0] or 0)
        if known == self._stamp(read):
            index.put(self._strand, self._passages(self._heads[read:]))
        else:
            index.replace(self._strand, self._passages(self._heads))
        if self._rewound:
            standing = {event.id for event in stored_events(self._project, self._heads)}
            index.replace(self._strand, (one for one in self._passages(self._heads) if one[0] in standing))
        index.set_stamp(self._strand, "" if self._damaged else stamp)
        return not self._damaged

    def _stamp(self, count: int) -> str:
        filed = [head.id + self._homes[head.id] for head in self._heads[:count]]
        return f"{count} {_digest([*filed, *sorted(retraction.id for retraction in self._retractions)])}"

    def _passages(self, heads: list[SnapshotInfo]) -> Iterator[tuple[str, Passage]]:
        cuts: defaultdict[str, list[Span]] = defaultdict(list)
        for retraction in self._retractions:
            cuts[retraction.event].append(retraction.span)
        for head in heads:
            events = self._project.store.events(head)
            self._damaged |= not events
            for place, event in enumerate(events):
                self._rewound |= isinstance(event, Rewind)
                if passage := event_passage(head, self._homes[head.id], place, event, cuts.get(event.id, [])):
                    yield event.id, passage


def _digest(ids: Iterable[str]) -> str:
    return blake2b(" ".join(ids).encode(), digest_size=12).hexdigest()
