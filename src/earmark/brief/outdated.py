"""What was true when it was said, and has been overtaken."""

import re

from msgspec import Struct

from earmark.brief.turns import is_closing, is_prompted, origin
from earmark.model import traits
from earmark.model.items import Item

_AWAITED = 4
"""For so many turns, a state such as "not yet pushed" is trusted if no commit has followed."""
_UNTRACKED_WORK = 4
"""With so many files and commits since a to-do list last changed, the agent has stopped keeping it."""


def merged_since(ordered: list[Item]) -> set[str]:
    """Ids of the items that tell of opening a pull request which was merged later."""
    named = [_pull_requests(item) for item in ordered if traits.MERGED in item.tags]
    # Of two in one sentence, there is no telling which.
    merged = {number for numbers in named if len(numbers) == 1 for number in numbers}
    opened = (item for item in ordered if item.status == "opened") if merged else ()
    return {item.id for item in opened if merged & _pull_requests(item)}


def replaced_plans(ordered: list[Item]) -> set[str]:
    """All plans but the last approved and a later one that waits, and what was taken from the others."""
    plans = [item for item in ordered if item.kind == "document" and item.details.get("form") == "plan"]
    if not plans:
        return set()
    approved = [plan for plan in plans if plan.status == "approved"]
    current = {plan.id for plan in (*approved[-1:], plans[-1]) if plan.status != "rejected"}
    given_up = {origin(p) for p in plans if p.id not in current}
    return {plan.id for plan in plans if plan.id not in current} | {
        item.id for item in ordered if origin(item) in given_up and item.kind not in ("goal", "remark")
    }


class _Since(Struct):
    """What has happened after an item."""

    session: str
    """The last one in which anything was said."""
    listing_session: str
    """The last one that kept a to-do list."""
    prompted: bool = False
    turns: int = 0
    closed: bool = False
    closed_after_work: bool = False
    another_turn_worked: bool = False
    work: int = 0
    """Files changed and commands of note."""
    checks_outdated: bool = False
    tested: bool = False
    shipped: bool = False
    pull_requests: set[str] = set()
    """Those whose state was told."""

    def overtakes(self, item: Item) -> bool:
        tags = item.tags
        if item.kind == "task":
            left = item.session != self.listing_session or (self.closed and self.work >= _UNTRACKED_WORK)
            return left and item.status != "done"
        if _is_of_its_session(item):
            return bool(self.session) and item.session != self.session
        if traits.CHECKED in tags:
            return self.tested if item.kind == "command" else self.checks_outdated
        if traits.BROKEN_OFF in tags:
            return bool(self.work) or self.turns > 1
        if traits.BLOCKED in tags:
            return self.another_turn_worked
        if traits.STEP in tags:
            return self.closed and bool(self.work)
        if traits.FLEETING in tags:
            return self.prompted or (self.closed and traits.INTERIM in tags)
        if traits.AWAITS in tags and (numbers := _pull_requests(item)):
            return not numbers.isdisjoint(self.pull_requests)
        return traits.AWAITS in tags and (self.shipped or self.turns > _AWAITED)

    def add(self, item: Item) -> None:
        tags = item.tags
        if item.kind == "file":
            edited = item.status != "mentioned"
            self.work += edited
            self.checks_outdated |= edited and not item.text.endswith(".md")
        elif item.kind == "command":
            self.work += not _is_of_its_session(item)
            self.tested |= traits.CHECKED in tags
            self.shipped |= traits.SHIPPED in tags
        elif is_prompted(item):
            self.prompted = True
            self.turns += not item.span[0]
            self.another_turn_worked |= self.closed_after_work
        elif is_closing(item):
            self.closed = True
            self.closed_after_work |= traits.TALK not in tags
        if traits.CHECKED in tags and item.kind != "command":
            self.checks_outdated = True
        if traits.AWAITS in tags or traits.MERGED in tags:
            self.pull_requests |= _pull_requests(item)


def outdated(ordered: list[Item]) -> set[str]:
    inferred = [item for item in reversed(ordered) if not item.noted]
    since = _Since(
        session=next((item.session for item in inferred if is_prompted(item) or is_closing(item)), ""),
        listing_session=next((item.session for item in inferred if item.kind == "task"), ""),
    )
    found = set()
    for item in inferred:
        if since.overtakes(item):
            found.add(item.id)
        since.add(item)
    return found


def _is_of_its_session(item: Item) -> bool:
    return (
        item.kind == "question"
        or traits.UNFINISHED in item.tags
        or item.status in ("switched", "uncommitted")
    )


def _pull_requests(item: Item) -> set[str]:
    """Their numbers. A user who says that one was merged seldom puts a sign before it."""
    numbers = re.findall(r"(?:#|/pull/|\b(?i:PR) )(\d+)", item.text)
    if not numbers and is_prompted(item) and traits.MERGED in item.tags:
        numbers = re.findall(r"\b(\d{2,6})(?: \w+){0,2} merged|merged (\d{2,6})(?!\.?\d| \w+s\b)", item.text)
        return {before or after for before, after in numbers}
    return set(numbers)
