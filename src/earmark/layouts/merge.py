"""A three-way merge of a layout file into a thread.

    base     the file as it was last read or written (`tracked.Version`); a new file has none
    theirs   the file as it is now
    ours     the thread's items

A line that is in both the base and theirs changes nothing, whatever became of its item. A line that is
only in theirs adds an item or updates one. A line that is only in the base removes its item, if the file
was edited by hand. A "line" is the fingerprint of one item of a file.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime

from msgspec import Struct
from msgspec.structs import asdict, replace

from earmark.layouts.model import NO_TIME, ParsedItem
from earmark.layouts.tracked import Version, fingerprint
from earmark.model.items import Item, ItemContent, Kind, random_id
from earmark.project import TICK

_LATEST_WINS: tuple[Kind, ...] = ("goal", "stopped", "next")
"""A newer group of one of these kinds replaces the older group."""
_PROSE: tuple[Kind, ...] = ("goal", "stopped", "summary")
"""A layout may have room for only the first sentences of these."""
_TASK_NUMBER = re.compile(r"task #\d+(?=:)")
_LEAD_END = re.compile("[:→] ")
_ORIGIN_DETAILS = ("from", "layout", "author")
_MAX_COMPARISONS = 10_000
_MIN_SIMILARITY = 0.5


def match_key(item: ItemContent) -> tuple[str, str]:
    """Return a key that is equal for two items that say the same thing."""
    text = _normalized(item.text)
    if item.kind == "task" and (number := _TASK_NUMBER.match(text)):
        text = number[0]
    return f"{item.kind} {item.details.get('section', '')}", text


def _normalized(text: str) -> str:
    return " ".join(text.casefold().split()).rstrip(".")


class MergeInput(Struct, frozen=True, kw_only=True):
    """Theirs and the base."""

    items: list[ParsedItem]
    at: datetime
    origin: str
    layout: str
    base: Version | None = None
    edited_by_hand: bool = False
    """If so, a missing line was deleted on purpose, rather than trimmed by the other system's next save."""

    @property
    def base_lines(self) -> dict[str, str]:
        return self.base.lines if self.base else {}


class MergeResult(Struct):
    changed: dict[str, Item] = {}
    """New items and new versions of items, by id."""
    redated_ids: set[str] = set()
    """The changed items that have only a new time."""
    removed: list[Item] = []
    replaced_ids: set[str] = set()
    """The removed items whose place a new item took."""
    lines: dict[str, str] = {}
    """The base for the file's next merge."""


class MergeState:
    """Ours: a thread's items, kept up to date as one file after another is merged in."""

    def __init__(
        self,
        *,
        items: Iterable[Item],
        history: Iterable[Item],
        inferred: Iterable[str],
        bases: Iterable[Version],
        has_sessions: bool,
    ) -> None:
        """Start from what the thread holds.

        A file may change `items`. It adds nothing that is in `history` or `inferred`, except by hand.
        """
        self.items = {item.id: item for item in items}
        self._id_by_key = {match_key(item): item.id for item in (*history, *self.items.values())}
        self._has_sessions = has_sessions
        self._inferred = list(map(_normalized, inferred))
        self._known_prose: defaultdict[str, list[str]] = defaultdict(list)
        for kind, text in self._id_by_key:
            if kind.strip() in _PROSE:
                self._known_prose[kind].append(text)
        self._id_by_line: dict[str, str] = {}
        self._file_counts: Counter[str] = Counter()
        for base in bases:
            self._id_by_line |= base.lines
            self._file_counts.update(set(base.lines.values()))
        self._by_kind: defaultdict[Kind, list[Item]] = defaultdict(list)
        for item in self.items.values():
            self._by_kind[item.kind].append(item)

    def merge(self, file: MergeInput) -> MergeResult:
        base = file.base_lines
        theirs = {fingerprint(item): item for item in file.items}
        result, event = MergeResult(), random_id()

        # Match their lines to our items. A deleted line and a similar new one are one item, reworded.
        ids = {line: self._match(line, item, file) for line, item in theirs.items()}
        deleted = self._deleted_by_hand(file, ids.values())
        unmatched = {line: item for line, item in theirs.items() if ids[line] is None}
        ids |= _match_reworded(unmatched, deleted)

        # Apply what they added or changed.
        for position, (line, item) in enumerate(theirs.items()):
            item_id = ids[line]
            if item_id is None:  # An earlier line of this file may just have added it.
                item_id = self._id_by_key.get(match_key(item))
            result.lines[line] = item_id or ""
            if line in base:
                continue
            if merged := self._merge_item(_with_origin(item, file, event, position), item_id, file, result):
                self._put(merged, result)
                result.lines[line] = merged.id
        for kind in _LATEST_WINS:
            self._make_latest(kind, file, event, result)
        self._resolve_supersedes(theirs, result)

        # Apply what they deleted.
        ids_in_file = set(result.lines.values())
        handled = ids_in_file | result.replaced_ids
        result.removed += [item for item in deleted if item.id not in handled and self._may_remove(item)]
        for removed in result.removed:
            self.items.pop(removed.id, None)

        self._id_by_line |= result.lines
        self._file_counts.update(ids_in_file - set(base.values()))
        return result

    def _match(self, line: str, item: ParsedItem, file: MergeInput) -> str | None:
        """Return the id of a line's item: None if the line is new, empty if it stands for no single item."""
        if line in file.base_lines:
            return file.base_lines[line]
        item_id = self._id_by_key.get(match_key(item), self._id_by_line.get(line))
        if item_id is None and not file.edited_by_hand and self._repeats_known_text(item):
            return ""
        return item_id

    def _repeats_known_text(self, item: ParsedItem) -> bool:
        if item.is_generated and self._has_sessions:
            return True
        kind, text = match_key(item)
        if _is_made_of(text, self._known_prose.get(kind, [])):
            return True
        # Format 1 often put a label or a question before an inferred sentence.
        starts = [0, *(lead.end() for lead in _LEAD_END.finditer(text[:500]))] if self._inferred else []
        return any(_is_made_of(text[start:], self._inferred) for start in starts)

    def _deleted_by_hand(self, file: MergeInput, ids_in_file: Iterable[str | None]) -> list[Item]:
        if not file.edited_by_hand or not file.items:  # An emptied file deletes nothing.
            return []
        missing = set(file.base_lines.values()).difference(ids_in_file)
        return [self.items[item_id] for item_id in sorted(missing) if item_id in self.items]

    def _merge_item(
        self, theirs: Item, item_id: str | None, file: MergeInput, result: MergeResult
    ) -> Item | None:
        """Return the item to store for a line that is not in the base, or None if it changes nothing."""
        if item_id is None:
            return theirs
        ours = self.items.get(item_id)
        if not ours:  # It was forgotten or deleted, and comes back only if somebody types it in again.
            return theirs if file.edited_by_hand else None
        if not file.base and (theirs.at < ours.at or match_key(theirs) != match_key(ours)):
            return None
        merged = _merge_fields(ours, theirs, has_base=file.base is not None)
        if _comparable(merged) == _comparable(ours):
            return None
        if ours.noted:
            return merged
        # A derived item would be derived again, undoing the edit. So a note takes its place.
        result.removed.append(ours)
        result.replaced_ids.add(ours.id)
        return replace(merged, id=theirs.id, noted=True, session="", event=theirs.event, span=(0, 0))

    def _put(self, item: Item, result: MergeResult) -> None:
        result.changed[item.id] = self.items[item.id] = item
        self._id_by_key[match_key(item)] = item.id
        self._by_kind[item.kind].append(item)

    def _make_latest(self, kind: Kind, file: MergeInput, event: str, result: MergeResult) -> None:
        """Give the file's items of one kind a new time together, so that they replace the older group."""
        lines = _lines_of_kind(result.lines, kind)
        listed = (self.items.get(result.lines[line]) for line in lines)
        group = [item for item in listed if item and item.noted]
        if not group:
            return
        if not any(item.id in result.changed for item in group):
            if lines == _lines_of_kind(file.base_lines, kind):
                return
            times = [item.at for item in group]
            is_reordered = file.base is not None and times != sorted(times)
            if not is_reordered and self._was_latest(kind, group, file.at):
                return
        for position, item in enumerate(group):
            if item.id not in result.changed:
                result.redated_ids.add(item.id)
            at = file.at + TICK * (len(result.lines) + position)
            self._put(replace(item, kind=kind, event=event, at=at), result)

    def _was_latest(self, kind: Kind, group: Sequence[Item], at: datetime) -> bool:
        """Return whether no other group of this kind had replaced `group` by that time."""
        since, ids = min(item.at for item in group), {item.id for item in group}
        for other in reversed(self._by_kind[kind]):
            if other.id in ids or not other.noted or other.id not in self.items:
                continue
            if other.at < since:
                break
            if other.at <= at and other.event != group[0].event:
                return False
        return True

    def _resolve_supersedes(self, theirs: dict[str, ParsedItem], result: MergeResult) -> None:
        """Turn labels in `supersedes` into ids. A file's labels may differ from the thread's."""
        id_by_label = {item.label: result.lines[line] for line, item in theirs.items() if item.label}
        for line, their_item in theirs.items():
            item, label = result.changed.get(result.lines[line]), their_item.supersedes
            if not item:
                continue
            if label and item.supersedes == label:
                if target := id_by_label.get(label):
                    item = replace(item, supersedes="" if target == item.id else target)
                else:
                    item = replace(item, supersedes="").with_details({"supersedes": label})
            result.changed[item.id] = self.items[item.id] = item

    def _may_remove(self, item: Item) -> bool:
        is_in_another_file = self._file_counts[item.id] > 1
        is_users_rule = item.kind == "rule" and item.source == "user"
        return not is_in_another_file and not is_users_rule


def _with_origin(item: ParsedItem, file: MergeInput, event: str, position: int) -> Item:
    """Make an `Item` of a parsed one: with an id, its file's name, and a time that keeps the file's order."""
    at = file.at if item.at == NO_TIME else item.at
    item = item.with_details({"from": file.origin})
    if item.kind == "extra":
        item = item.with_details({"layout": file.layout})
    content = asdict(item)
    del content["at"], content["is_generated"]
    return Item(**content, id=random_id(), source="import", at=at + TICK * position, event=event, noted=True)


def _is_made_of(text: str, known: list[str]) -> bool:
    """Return whether a text is known ones joined, the last of them perhaps cut as `condense` cuts."""
    while text:
        if text.endswith("…"):
            starts: tuple[str, ...] = (text[:-1],)
        else:
            starts = (f"{text}. ", text) if text[-1] in "!?。！？" else (f"{text}. ",)
        if any(one == text or one.startswith(starts) for one in known):
            return True
        first = max((one for one in known if one and text.startswith(one)), key=len, default="")
        if not first:
            return False
        rest = text.removeprefix(first)
        if not rest.startswith((" ", ". ")):
            return False
        text = rest.lstrip(". ")
    return False


def _lines_of_kind(lines: Iterable[str], kind: Kind) -> list[str]:
    return [line for line in lines if line.startswith(f"{kind}:")]


def _match_reworded(new_lines: dict[str, ParsedItem], deleted: list[Item]) -> dict[str, str]:
    """Pair new lines with the deleted items that they reword, so that those keep their ids and labels."""
    if not deleted or len(new_lines) * len(deleted) > _MAX_COMPARISONS:
        return {}
    old_words = {old.id: _words(old) for old in deleted}
    candidates = []
    for line, new in new_lines.items():
        words = _words(new)
        for old in deleted:
            if new.kind == old.kind:
                similarity = len(words & old_words[old.id]) / max(len(words | old_words[old.id]), 1)
                candidates.append((similarity, line, old.id))
    pairs: dict[str, str] = {}
    for similarity, line, item_id in sorted(candidates, reverse=True):
        if similarity >= _MIN_SIMILARITY and line not in pairs and item_id not in pairs.values():
            pairs[line] = item_id
    return pairs


def _words(item: ItemContent) -> set[str]:
    return set(match_key(item)[1].split())


def _merge_fields(ours: Item, theirs: Item, *, has_base: bool) -> Item:
    """Lay their fields over ours. An empty one changes nothing: the layout may have no place for it."""
    text, why, at, status = ours.text, ours.why, ours.at, ours.status
    if theirs.text.split() != text.split() and (has_base or _TASK_NUMBER.match(theirs.text.casefold())):
        text = theirs.text
    if theirs.why and theirs.why.split() != why.split():
        why = theirs.why
    if ours.kind == "task":
        at = max(at, theirs.at)
        # An empty checkbox is also how a task in progress is written.
        if (status, theirs.status) != ("in-progress", "not-started"):
            status = theirs.status
    details = dict(ours.details)
    if theirs.status != "blocked":
        details.pop("blocked_by", None)
    return replace(
        ours,
        text=text,
        source="import",
        at=at,
        status=status,
        why=why,
        rejected=theirs.rejected or ours.rejected,
        supersedes=ours.supersedes or theirs.supersedes,
        tags=theirs.tags or ours.tags,
        files=theirs.files or ours.files,
        details=details | theirs.details,
    )


def _comparable(item: Item) -> tuple[object, ...]:
    """Return an item's content, without its origin or its white space."""
    details = {name: text.split() for name, text in item.details.items() if name not in _ORIGIN_DETAILS}
    rejected = [option.split() for option in item.rejected]
    return item.text, item.status, item.why, rejected, item.supersedes, item.tags, item.files, details
