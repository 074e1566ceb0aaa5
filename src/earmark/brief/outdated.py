"""What was true when it was said, and has been overtaken."""

import re

from earmark.brief.turns import is_closing, is_prompted, origin
from earmark.model import traits
from earmark.model.items import Item

_AWAITED = 4
"""For so many turns, a state such as "not yet pushed" is trusted if no commit has followed."""
_UNTRACKED_WORK = 4
"""With so many files and commits since a to-do list last changed, the agent has stopped keeping it."""


def merged_since(ordered: list[Item]) -> set[str]:
    """Ids of the items that tell of opening a pull request which was merged later."""
    merged = {number for item in ordered if traits.MERGED in item.tags for number in _pull_requests(item)}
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


def outdated(ordered: list[Item]) -> set[str]:
    """Goes back from the end, noting what has happened since each item."""
    inferred = [item for item in reversed(ordered) if not item.noted]
    session = next((item.session for item in inferred if is_prompted(item) or is_closing(item)), "")
    to_do = next((item.session for item in inferred if item.kind == "task"), "")
    found = set()
    prompted = closed = checked = tested = shipped = worked = went_on = False
    work = turns = 0
    moved: set[str] = set()
    for item in inferred:
        tags = item.tags
        if item.kind == "file":
            edited = item.status != "mentioned"
            work += edited
            checked = checked or (edited and not item.text.endswith(".md"))
            continue
        if item.kind == "task":
            stale = item.status != "done" and (item.session != to_do or (closed and work >= _UNTRACKED_WORK))
        elif (
            item.kind == "question" or traits.UNFINISHED in tags or item.status in ("switched", "uncommitted")
        ):
            stale = bool(session) and item.session != session
        elif item.kind == "command":
            stale = tested and traits.CHECKED in tags
            tested = tested or traits.CHECKED in tags
            work += 1
        elif traits.CHECKED in tags:
            stale, checked = checked, True
        elif traits.BROKEN_OFF in tags:
            stale = bool(work) or turns > 1
        elif traits.BLOCKED in tags:
            stale = went_on
        elif traits.STEP in tags:
            stale = closed and bool(work)
        elif traits.AWAITS in tags and traits.FLEETING not in tags:
            numbers = _pull_requests(item)
            stale = not numbers.isdisjoint(moved) if numbers else shipped or turns > _AWAITED
        else:
            stale = traits.FLEETING in tags and (prompted or (closed and traits.INTERIM in tags))
        if stale:
            found.add(item.id)
        if traits.AWAITS in tags or traits.MERGED in tags:
            moved |= _pull_requests(item)
        turns += is_prompted(item) and not item.span[0]
        went_on = went_on or (worked and is_prompted(item))
        worked = worked or (is_closing(item) and traits.TALK not in tags)
        shipped = shipped or traits.SHIPPED in tags
        prompted = prompted or is_prompted(item)
        closed = closed or is_closing(item)
    return found


def _pull_requests(item: Item) -> set[str]:
    """Their numbers. A user who says that one was merged seldom puts a sign before it."""
    bare = is_prompted(item) and traits.MERGED in item.tags
    return set(re.findall(r"\b\d{2,6}\b" if bare else r"(?:#|/pull/|\bPR )(\d+)", item.text))
