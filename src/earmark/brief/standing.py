"""Which items still hold."""

from collections.abc import Iterable
from datetime import timedelta

from msgspec.structs import replace

from earmark.brief.goals import with_one_goal
from earmark.brief.rules import ended_rules
from earmark.language.words import terms
from earmark.model import traits
from earmark.model.items import Item, Kind

_ONE_TURN = timedelta(minutes=15)
"""How long a person's note outranks an agent's, where no prompt shows that the turn has ended."""


def standing(items: Iterable[Item]) -> list[Item]:
    """Oldest first. What was inferred and has been replaced stays on as a remark or report."""
    ordered = sorted(items, key=lambda item: (item.at, item.span))
    ended = ended_rules(ordered) | _replaced_documents(ordered) | _outdated(ordered)
    ordered = _with_stop_and_next([item for item in ordered if item.id not in ended])
    superseded = {item.supersedes for item in ordered if item.supersedes}
    approved = {
        item.details["approves"] for item in ordered if item.kind == "decision" and "approves" in item.details
    }
    if superseded or approved:
        marks = dict.fromkeys(superseded, "superseded") | dict.fromkeys(approved, "approved")
        ordered = [replace(item, status=marks[item.id]) if item.id in marks else item for item in ordered]
    ordered = [item for item in ordered if item.status != "superseded" or item.kind == "decision"]
    return with_one_goal(ordered, _winning_note(ordered, "goal"))


def is_prompted(item: Item) -> bool:
    """Whether it comes from something that the user typed into a session, which starts a turn."""
    return item.source == "user" and not item.noted


def _is_closing(item: Item) -> bool:
    return (
        item.source == "agent"
        and not item.noted
        and item.kind in ("report", "discovery", "dead_end", "next", "stopped")
        and traits.INTERIM not in item.tags
        and traits.UNFINISHED not in item.tags
    )


def _winning_note(ordered: list[Item], kind: Kind) -> list[Item]:
    """The latest note of a kind, unless a person wrote one in the same turn."""
    notes = [item for item in ordered if item.noted and item.kind == kind]
    if not notes:
        return []
    winner = notes[-1]
    if winner.source == "agent":
        prompts = [item.at for item in ordered if is_prompted(item) and item.at <= winner.at]
        start = max([winner.at - _ONE_TURN, *prompts[-1:]])
        winner = next(
            (note for note in reversed(notes) if note.source == "user" and note.at >= start), winner
        )
    return [note for note in notes if note is winner or (note.event and note.event == winner.event)]


def _with_stop_and_next(ordered: list[Item]) -> list[Item]:
    """The last reply is where the work stopped, unless a note of that turn says so or a later turn was cut off."""
    closing = next(filter(_is_closing, reversed(ordered)), None)
    cut = next(
        (item for item in reversed(ordered) if traits.UNFINISHED in item.tags and item.source == "user"), None
    )
    latest = max(filter(None, (closing, cut)), key=lambda item: item.at, default=None)
    prompt = next(
        (item for item in reversed(ordered) if is_prompted(item) and latest and item.at <= latest.at), None
    )
    turn_start = (prompt or latest).at if latest else None  # type: ignore[union-attr]
    stop = _winning_note(ordered, "stopped")
    if stop and turn_start and stop[-1].at < turn_start:
        stop = []
    steps = _winning_note(ordered, "next")
    inferred_steps = _inferred_steps(ordered)
    if steps and inferred_steps and turn_start and steps[-1].at < turn_start < inferred_steps[-1].at:
        steps = []
    kept = {item.id for item in (*stop, *(steps or inferred_steps))}
    last_reply = (closing.session, closing.event) if closing and latest is closing and not stop else None
    result = []
    for item in ordered:
        if item.kind in ("stopped", "next") and item.id not in kept and traits.UNFINISHED not in item.tags:
            if item.noted:
                if item.kind == "next" and item.at < (steps or inferred_steps)[-1].at and not steps:
                    result.append(replace(item, kind="report", details={"lead": "Noted earlier as next"}))
                continue
            item = replace(item, kind="report")
        if item.kind in ("report", "discovery") and (item.session, item.event) == last_reply:
            item = replace(item, kind="stopped")
        result.append(item)
    return result


def _inferred_steps(ordered: list[Item]) -> list[Item]:
    """The next steps that the agent named last, unless the work has moved on since."""
    later: list[Item] = []
    for place in range(len(ordered) - 1, -1, -1):
        last = ordered[place]
        if last.kind == "next" and not last.noted:
            break
        if last.kind in ("file", "command") and not last.noted and last.status != "uncommitted":
            return []
        later.append(last)
    else:
        return []
    steps = [
        item for item in ordered[max(0, place - 60) : place + 1] if item.kind == "next" and item.at == last.at
    ]
    prompts = [item for item in later if is_prompted(item) and item.at > last.at]
    said = {term for item in prompts for term in terms(item.text)}
    if len({item.event for item in prompts}) > 2 or any(
        item.kind == "decision" or traits.AMENDS in item.tags for item in prompts
    ):
        return []
    return [step for step in steps if not terms(step.text) & said]


def _replaced_documents(ordered: list[Item]) -> set[str]:
    """Every plan but the latest approved and a later one that waits, and what was quoted from a plan given up."""
    plans = [
        item
        for item in ordered
        if item.kind == "document" and item.details.get("form") == "plan" and not item.noted
    ]
    if not plans:
        return set()
    approvals = {item.details.get("approves") for item in ordered if item.kind == "decision"}
    approved = [plan for plan in plans if plan.status == "approved" or plan.id in approvals]
    current = {plan.id for plan in (*approved[-1:], plans[-1]) if plan.status != "rejected"}
    given_up = {
        (plan.session, plan.event) for plan in plans if plan.id not in current and plan not in approved
    }
    return {plan.id for plan in plans if plan.id not in current} | {
        item.id for item in ordered if (item.session, item.event) in given_up
    }


def _outdated(ordered: list[Item]) -> set[str]:
    """What was true for a moment, going back from the end until something has happened since."""
    outdated = set()
    prompted = checked = tested = False
    last_session = next(
        (item.session for item in reversed(ordered) if is_prompted(item) or _is_closing(item)), ""
    )
    last_of: dict[str, Item] = {}
    for item in reversed(ordered):
        if item.noted:
            continue
        left = item.session != last_session
        if item.kind == "file" or item.status in ("switched", "uncommitted"):
            key = item.text if item.kind == "file" else item.status
            stale = last_of.setdefault(key, item) is not item or (left and item.kind != "file")
        elif item.kind == "task":
            stale = last_of.setdefault("task", item).session != item.session and item.status != "done"
        elif item.kind == "question" or traits.UNFINISHED in item.tags:
            stale = left
        elif item.kind == "command" and traits.CHECKED in item.tags:
            stale, tested = tested, True
        elif traits.CHECKED in item.tags:
            stale = checked
        else:
            stale = traits.FLEETING in item.tags and (prompted or traits.INTERIM in item.tags)
        if stale:
            outdated.add(item.id)
        prompted = prompted or is_prompted(item)
        checked = (
            checked
            or (item.kind == "file" and not item.text.endswith(".md"))
            or (traits.CHECKED in item.tags and item.kind != "command")
        )
    return outdated
