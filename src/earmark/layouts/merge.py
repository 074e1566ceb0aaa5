"""What a file says that its thread does not know yet."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime

from msgspec import Struct
from msgspec.structs import replace

from earmark.layouts.exchange import UNSTAMPED
from earmark.layouts.tracked import Version, fingerprint
from earmark.model.items import Item, Kind, random_id
from earmark.project import TICK

Key = tuple[str, str]
_REPLACED: tuple[Kind, ...] = ("goal", "stopped", "next")
"""A new one of these replaces the old, so a file's are stamped together."""
_NUMBERED = re.compile(r"task #\d+(?=:)")
_PLACE = ("from", "layout")
_MOST_PAIRS = 10_000


def key_of(item: Item) -> Key:
    """Equal for the same thing said twice."""
    text = " ".join(item.text.casefold().split()).rstrip(".")
    numbered = _NUMBERED.match(text) if item.kind == "task" else None
    return f"{item.kind} {item.details.get('section', '')}", numbered[0] if numbered else text


class Saying(Struct, frozen=True, kw_only=True):
    """A file's items, and how the file came to be as it is."""

    items: list[Item]
    at: datetime
    origin: str
    layout: str
    base: Version | None = None
    """The file as it was last seen."""
    by_hand: bool = False
    """A line that is gone was then deleted on purpose, rather than trimmed by a new save."""


class Difference(Struct):
    items: dict[str, Item] = {}
    """New items and new versions."""
    restamped: set[str] = set()
    """Those of them whose words are as they were."""
    gone: list[Item] = []
    rewritten: set[str] = set()
    """Those that are gone only because a new item took their place."""
    lines: dict[str, str] = {}


class Memory:
    """All that a thread has heard, which each file's difference adds to."""

    def __init__(self, heard: Iterable[Item], current: Iterable[Item], versions: Iterable[Version]) -> None:
        """`heard` has every version of every item, oldest first; `current`, those not retracted."""
        self.current = {item.id: item for item in current}
        self._ids = {key_of(item): item.id for item in heard}
        self._seen: dict[str, str] = {}
        self._holders: Counter[str] = Counter()
        for version in versions:
            self._seen |= version.lines
            self._holders.update(set(version.lines.values()))
        self._of_kind: defaultdict[Kind, list[Item]] = defaultdict(list)
        for item in self.current.values():
            self._of_kind[item.kind].append(item)

    def take(self, saying: Saying) -> Difference:
        found, base = Difference(), saying.base.lines if saying.base else {}
        said = {fingerprint(item): item for item in saying.items}
        ids = {line: self._id_of(line, item, base) for line, item in said.items()}
        missing = set(base.values()) - set(ids.values()) if saying.by_hand and said else set()
        lost = {item_id: self.current[item_id] for item_id in sorted(missing) if item_id in self.current}
        reworded = _reworded({line: said[line] for line in said if ids[line] is None}, lost)
        event = random_id()
        for place, (line, item) in enumerate(said.items()):
            at = (saying.at if item.at == UNSTAMPED else item.at) + TICK * place
            details = (
                item.details
                | {"from": saying.origin}
                | ({"layout": saying.layout} if item.kind == "extra" else {})
            )
            item = replace(item, id=random_id(), at=at, event=event, details=details)
            known = reworded.get(line) or (self._ids.get(key_of(item)) if ids[line] is None else ids[line])
            found.lines[line] = known or ""
            if line not in base and (new := self._news(item, known, saying, found)):
                self._remember(new, found)
                found.lines[line] = new.id
        for kind in _REPLACED:
            self._stamp_together(kind, saying, event, found)
        self._link_decisions(said, found)
        kept = set(found.lines.values())
        settled = kept | {item.id for item in found.gone}
        found.gone += [item for item in lost.values() if item.id not in settled and self._may_go(item)]
        for item in found.gone:
            self.current.pop(item.id, None)
        self._seen |= found.lines
        self._holders.update(kept - set(base.values()))
        return found

    def _id_of(self, line: str, item: Item, base: dict[str, str]) -> str | None:
        """Empty for a line that is known but stands for no one item, as when it was shortened."""
        return base[line] if line in base else self._ids.get(key_of(item), self._seen.get(line))

    def _news(self, item: Item, known: str | None, saying: Saying, found: Difference) -> Item | None:
        old, edited = self.current.get(known or ""), saying.base is not None
        if not old:
            # It was forgotten or deleted, and comes back only if somebody types it in again.
            return item if known is None or saying.by_hand else None
        if not edited and (item.at < old.at or key_of(item) != key_of(old)):
            return None
        new = _overlaid(old, item, edited=edited)
        if _facts(new) == _facts(old):
            return None
        if old.noted:
            return new
        found.gone.append(old)  # Capture would write its own version over ours.
        found.rewritten.add(old.id)
        return replace(new, id=item.id, noted=True, session="", event=item.event, span=(0, 0), tags=item.tags)

    def _remember(self, item: Item, found: Difference) -> None:
        found.items[item.id] = self.current[item.id] = item
        self._ids[key_of(item)] = item.id
        self._of_kind[item.kind].append(item)

    def _stamp_together(self, kind: Kind, saying: Saying, event: str, found: Difference) -> None:
        lines = [line for line in found.lines if line.startswith(f"{kind}:")]
        members = [self.current[item_id] for line in lines if (item_id := found.lines[line]) in self.current]
        if not any(item.id in found.items for item in members):
            before = (
                [line for line in saying.base.lines if line.startswith(f"{kind}:")] if saying.base else None
            )
            if (
                not members
                or lines == before
                or self._stands(kind, members, saying.at, exactly=before is not None)
            ):
                return
        renamed = {}
        for place, item in enumerate(members):
            if not item.noted:
                renamed[item.id] = random_id()
                item = replace(item, id=renamed[item.id], noted=True, session="", span=(0, 0), tags=())
            if item.id not in found.items:
                found.restamped.add(item.id)
            at = saying.at + TICK * (len(found.lines) + place)
            self._remember(replace(item, kind=kind, event=event, at=at), found)
        found.lines.update(
            {line: renamed[found.lines[line]] for line in lines if found.lines[line] in renamed}
        )

    def _stands(self, kind: Kind, members: Sequence[Item], at: datetime, *, exactly: bool) -> bool:
        """Whether these were still the latest of their kind at that time."""
        since, ids = min(item.at for item in members), {item.id for item in members}
        if exactly and [item.at for item in members] != sorted(item.at for item in members):
            return False
        for other in reversed(self._of_kind[kind]):
            if other.id not in ids and other.id in self.current:
                if other.at < since:
                    break
                if other.at <= at and other.event != members[0].event:
                    return False
        return True

    def _link_decisions(self, said: dict[str, Item], found: Difference) -> None:
        """A file's labels are its own, and may differ from the thread's."""
        labelled = {item.label: found.lines[line] for line, item in said.items() if item.label}
        for line, item in said.items():
            if new := found.items.get(found.lines[line]):
                if item.supersedes and new.supersedes == item.supersedes:
                    replaced = labelled.get(item.supersedes, "")
                    details = new.details | ({} if replaced else {"supersedes": item.supersedes})
                    new = replace(new, supersedes="" if replaced == new.id else replaced, details=details)
                found.items[new.id] = self.current[new.id] = new

    def _may_go(self, item: Item) -> bool:
        """Not if another file still says it. Only the user takes back the user's rule."""
        is_users_rule = item.kind == "rule" and item.source == "user"
        return self._holders[item.id] < 2 and not is_users_rule


def _reworded(new: dict[str, Item], lost: dict[str, Item]) -> dict[str, str]:
    """Which new line is which lost item in other words, so that it keeps its id and label."""
    if len(new) * len(lost) > _MOST_PAIRS:
        return {}
    words = {name: set(key_of(item)[1].split()) for name, item in (*new.items(), *lost.items())}
    likeness = [
        (len(words[line] & words[item_id]) / (len(words[line] | words[item_id]) or 1), line, item_id)
        for line in new
        for item_id in lost
        if new[line].kind == lost[item_id].kind
    ]
    pairs: dict[str, str] = {}
    for share, line, item_id in sorted(likeness, reverse=True):
        if share >= 0.5 and line not in pairs and item_id not in pairs.values():
            pairs[line] = item_id
    return pairs


def _overlaid(old: Item, said: Item, *, edited: bool) -> Item:
    """A file leaves out what its layout has no place for, so silence changes nothing."""
    details = {
        name: text for name, text in old.details.items() if name != "blocked_by" or said.status == "blocked"
    }
    unchecked = said.status == "not-started" and old.status == "in-progress"
    respelled = " ".join(said.text.split()) != " ".join(old.text.split())
    return replace(
        old,
        text=said.text if respelled and (edited or _NUMBERED.match(said.text.casefold())) else old.text,
        source="import",
        at=max(old.at, said.at) if old.kind == "task" else old.at,
        status=said.status if old.kind == "task" and not unchecked else old.status,
        why=said.why if said.why and said.why.split() != old.why.split() else old.why,
        rejected=said.rejected or old.rejected,
        supersedes=old.supersedes or said.supersedes,
        tags=said.tags or old.tags,
        files=said.files or old.files,
        details=details | said.details,
        author="",
    )


def _facts(item: Item) -> tuple[object, ...]:
    details = {name: text.split() for name, text in item.details.items() if name not in _PLACE}
    rejected = [option.split() for option in item.rejected]
    return item.text, item.status, item.why, rejected, item.supersedes, item.tags, item.files, details
