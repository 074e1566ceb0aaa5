"""Where the work stopped and what comes next: the latest word on each, from whoever may say."""

from collections.abc import Iterable
from datetime import datetime, timedelta

from msgspec.structs import replace

from earmark.language.words import length, terms
from earmark.model import traits
from earmark.model.items import Item, Kind

_ONE_TURN = timedelta(minutes=15)
"""How long a person's note outranks an agent's, where no prompt shows that the turn has ended."""
_ONCE_NEXT = "Named as next at the time"
_SAID = ("report", "discovery", "dead_end", "decision", "next")


def origin(item: Item) -> str:
    """Names the event that it comes from. An event's own id is unique only within its session."""
    return f"{item.session} {item.event}"


def is_prompted(item: Item) -> bool:
    """Whether it comes from something that the user typed into a session, which starts a turn."""
    return item.source == "user" and not item.noted


def is_closing(item: Item) -> bool:
    """Whether it comes from a reply that ended a turn."""
    return (
        item.source == "agent"
        and not item.noted
        and item.kind in _SAID
        and traits.INTERIM not in item.tags
        and "question" not in item.details
    )


def winning_note(ordered: list[Item], kind: Kind) -> list[Item]:
    """The latest note of a kind, unless a person wrote one in the same turn."""
    notes = [item for item in ordered if item.kind == kind and item.noted]
    if not notes:
        return []
    winner = notes[-1]
    if winner.source == "agent":
        start = max(winner.at - _ONE_TURN, _turn_start(ordered, winner.at) or winner.at - _ONE_TURN)
        winner = _last(note for note in notes if note.source == "user" and note.at >= start) or winner
    return [note for note in notes if note is winner or (note.event and note.event == winner.event)]


def with_stop_and_next(ordered: list[Item]) -> list[Item]:
    """The last reply is where the work stopped, unless a note of that turn says so or more work followed."""
    latest = next(filter(_is_work, reversed(ordered)), None)
    start = latest and (_turn_start(ordered, latest.at) or latest.at)
    stop = winning_note(ordered, "stopped")
    if stop and start and stop[-1].at < start:
        stop = []
    steps = winning_note(ordered, "next")
    inferred = _inferred_steps(ordered)
    if steps and inferred and steps[-1].at < (_turn_start(ordered, inferred[-1].at) or inferred[-1].at):
        steps = []
    kept = {item.id for item in (*stop, *(steps or inferred))}
    last_reply = origin(latest) if latest and is_closing(latest) and not stop else None
    named = next((origin(item) for item in reversed(ordered) if item.kind == "next"), "")
    result = []
    for item in ordered:
        if item.kind in ("stopped", "next") and item.id not in kept and traits.UNFINISHED not in item.tags:
            if item.noted:
                continue
            tags = (*item.tags, traits.ONCE_NEXT, *[traits.LAST_NEXT] * (origin(item) == named))
            item = replace(item, kind="report", tags=tags, details=item.details | {"lead": _ONCE_NEXT})
        if item.kind in ("report", "discovery") and item.source == "agent" and origin(item) == last_reply:
            item = replace(item, kind="stopped")
        result.append(item)
    return result


def _is_work(item: Item) -> bool:
    if item.noted or item.status in ("uncommitted", "mentioned") or item.kind == "question":
        return False
    if traits.UNFINISHED in item.tags:
        return item.source == "user"
    return item.source == "agent" or item.kind in ("file", "command")


def _last(items: Iterable[Item]) -> Item | None:
    return [None, *items][-1]


def _turn_start(ordered: list[Item], at: datetime) -> datetime | None:
    return next((item.at for item in reversed(ordered) if item.at <= at and is_prompted(item)), None)


def _inferred_steps(ordered: list[Item]) -> list[Item]:
    """The next steps that the agent named last, unless the work may have taken them since."""
    steps: list[Item] = []
    later: list[Item] = []
    for item in reversed(ordered):
        if item.noted:
            continue
        if item.kind == "next" and (not steps or origin(item) == origin(steps[0])):
            steps.insert(0, item)
        elif steps and item.at < steps[0].at:
            break
        elif not steps:
            if item.kind in ("file", "command") and _is_work(item):
                return []
            later.append(item)
    later = [item for item in later if steps and item.at > steps[0].at]
    prompts = list(filter(is_prompted, later))
    if len({origin(item) for item in prompts}) > 2 or any(_goes_ahead(item) for item in prompts):
        return []
    said = {term for item in later for term in terms(item.text[:500])}
    return [step for step in steps if len(terms(step.text) & said) < 2]


def _goes_ahead(prompt: Item) -> bool:
    is_bare = length(prompt.text) < 3 and not prompt.text.endswith("?")
    return (
        prompt.kind == "decision" or is_bare or traits.AMENDS in prompt.tags or traits.ERRAND in prompt.tags
    )
