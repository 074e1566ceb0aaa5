"""What was true when it was said, and has been overtaken."""

from earmark.brief.turns import is_closing, is_prompted, origin
from earmark.model import traits
from earmark.model.items import Item

_UNTRACKED_WORK = 4
"""With so many files and commits since a to-do list last changed, the agent has stopped keeping it."""


def replaced_plans(ordered: list[Item]) -> set[str]:
    """All plans but the last approved and a later one that waits, and what was taken from one given up."""
    plans = [item for item in ordered if item.kind == "document" and item.details.get("form") == "plan"]
    if not plans:
        return set()
    approved = [plan for plan in plans if plan.status == "approved"]
    current = {plan.id for plan in (*approved[-1:], plans[-1]) if plan.status != "rejected"}
    given_up = {origin(p) for p in plans if p.id not in current and p.status != "approved"}
    return {plan.id for plan in plans if plan.id not in current} | {
        item.id for item in ordered if origin(item) in given_up
    }


def outdated(ordered: list[Item]) -> set[str]:
    """Goes back from the end, noting what has happened since each item."""
    inferred = [item for item in reversed(ordered) if not item.noted]
    session = next((item.session for item in inferred if is_prompted(item) or is_closing(item)), "")
    to_do = next((item.session for item in inferred if item.kind == "task"), "")
    found = set()
    prompted = closed = checked = tested = False
    work = 0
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
        else:
            stale = traits.FLEETING in tags and (prompted or (closed and traits.INTERIM in tags))
        if stale:
            found.add(item.id)
        prompted = prompted or is_prompted(item)
        closed = closed or is_closing(item)
    return found
