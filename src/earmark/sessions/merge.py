"""Merging a transcript that is read again with the events that were saved from it.

The file may have been trimmed, damaged or replaced by an older copy. What was saved stays, unless the agent
recorded that it was undone.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime

from msgspec.structs import replace

from earmark.model.events import Context, Event, Prompt, Result, Rewind
from earmark.sessions.clean import clean_event
from earmark.store.masks import MASK

_OFFSET_ID = r"\d+([/~].*)?"
_HIDDEN = rf"{MASK}|\[redacted"


class EventMerger:
    """One session's saved events, and what a new read of its transcript does to them."""

    def __init__(self, saved: list[Event], *, suffix: str, was_undone: bool) -> None:
        """Start from the saved events.

        `was_undone` says that the agent recorded an undo by removing the last turns.
        """
        self._saved, self._new_suffix, self._was_undone = saved, suffix, was_undone
        self.index_of = {event.id: index for index, event in enumerate(saved)}
        self._by_time: defaultdict[datetime, list[int]] = defaultdict(list)
        for index, event in enumerate(saved):
            if _is_offset(event.id):
                self._by_time[event.at].append(index)
        self._found_as: dict[int, str] = {}
        """By the index of a saved event, the id that it has in the transcript now."""
        self._last_found = -1
        self.undone: list[str] = []
        """The ids of the saved events that no longer hold. Like `suffix`, it is set by `events`."""
        self.suffix = ""
        """What to add to the ids of new events, if offsets that are taken may be used again."""

    def events(self, transcript: Iterable[Event]) -> Iterator[Event]:
        """Yield the whole session in order: the saved events that still hold, and the new ones."""
        standing, undone = self._read(transcript)
        if self._was_undone:
            undone.update(self._missing_last_turns())
        undone = {index for index in undone if not isinstance(self._saved[index], Context)}
        self.undone = [self._saved[index].id for index in sorted(undone)]
        offsets = (index for indexes in self._by_time.values() for index in indexes)
        if any(self._found_as.get(index) != self._saved[index].id for index in offsets):
            self.suffix = self._new_suffix
        saved_ids = {event_id: self._saved[index].id for index, event_id in self._found_as.items()}

        new_before: dict[int, list[Event]] = {}
        new: list[Event] = []
        for entry in standing:
            if not isinstance(entry, int):
                new.append(with_suffix(entry, self.suffix, saved_ids))
            elif new:
                new_before.setdefault(entry, []).extend(new)
                new = []
        for index, event in enumerate(self._saved):
            yield from new_before.get(index, ())
            if index not in undone:
                yield event
        yield from new

    def _read(self, transcript: Iterable[Event]) -> tuple[list[int | Event], set[int]]:
        """Return what no rewind undid, with each saved event as its index, and the indexes of the undone."""
        standing: dict[str, int | Event] = {}
        undone: set[int] = set()
        for event in transcript:
            if not isinstance(event, Rewind):
                index = self._find(event)
                standing[event.id] = clean_event(event) if index is None else index
                continue
            contexts = []
            while event.to in standing:
                event_id, entry = standing.popitem()
                if isinstance(entry, int):
                    undone.add(entry)
                elif isinstance(entry, Context):
                    contexts.append((event_id, entry))
            standing.update(reversed(contexts))
        entries = list(standing.values())
        return entries, undone.difference(entry for entry in entries if isinstance(entry, int))

    def _find(self, event: Event) -> int | None:
        """Return the index of the saved event that this is, if it is one."""
        index = self._find_moved(event) if _is_offset(event.id) else self.index_of.get(event.id)
        if index is not None:
            self._found_as[index], self._last_found = event.id, index
        return index

    def _find_moved(self, event: Event) -> int | None:
        """Return the index of the saved event with this content.

        An offset changes when the file is trimmed, and another event may take it. So go by content.
        """
        same_time = self._by_time.get(event.at, [])
        alike = [i for i in same_time if i not in self._found_as and type(self._saved[i]) is type(event)]
        if not alike:
            return None
        in_place = [index for index in alike if self._saved[index].id == event.id]
        # Where records have times of their own, that is proof enough, however an older release read the text.
        if in_place and len(self._by_time) > 1 and len(alike) == 1:
            return in_place[0]
        text = _text_of(clean_event(event))
        candidates = in_place + [index for index in alike if index > self._last_found]
        return next((i for i in candidates if _is_same_text(_text_of(self._saved[i]), text)), None)

    def _missing_last_turns(self) -> range:
        """Return the indexes of the whole turns that were saved after all that the transcript still has."""
        found = [index for index in self._found_as if not isinstance(self._saved[index], Context)]
        end = len(self._saved)
        missing = range(max(found, default=-1) + 1, end)
        return range(next((index for index in missing if isinstance(self._saved[index], Prompt)), end), end)


def with_suffix(event: Event, suffix: str, saved_ids: Mapping[str, str]) -> Event:
    """Return a new event under an id that no saved one has. `saved_ids` has those of the saved calls."""
    if not suffix:
        return event
    if isinstance(event, Result) and _is_offset(event.call):
        event = replace(event, call=saved_ids.get(event.call, event.call + suffix))
    return replace(event, id=event.id + suffix) if _is_offset(event.id) else event


def _is_offset(event_id: str) -> bool:
    """Return whether the id comes from a place in the file, as it does for a record with no id of its own."""
    return re.fullmatch(_OFFSET_ID, event_id) is not None


def _text_of(event: Event) -> str:
    return "\n".join(getattr(event, name, "") for name in ("target", "text", "branch", "title"))


def _is_same_text(saved: str, read: str) -> bool:
    """Compare up to the first thing that a purge or a redaction hid in either."""
    starts = [hidden.start() for text in (saved, read) if (hidden := re.search(_HIDDEN, text))]
    end = min(starts, default=None)
    return saved[:end] == read[:end]
