"""Facts and messages as items: the form in which `show`, `diff`, search and the layouts take them."""

from collections import Counter
from collections.abc import Iterable

from msgspec.structs import replace

from earmark.model import facts as f
from earmark.model.items import CLOSED, Item, ItemStatus, Kind, Source, Span, derived_id
from earmark.model.messages import Message
from earmark.model.records import Retraction, Snapshot

_FACT_KINDS: dict[type, Kind] = {
    f.File: "file",
    f.Todo: "task",
    f.WrittenPlan: "document",
    f.TestRun: "command",
    f.Committed: "command",
    f.PullRequest: "command",
    f.Answered: "decision",
    f.Rejected: "command",
}


def fact_item(fact: f.Fact) -> Item | None:
    """Return None for a fact that only the brief has a use for."""
    if not (kind := _FACT_KINDS.get(type(fact))):
        return None
    status: ItemStatus = ""
    source: Source = "tool"
    match fact:
        case f.File():
            status = "mentioned" if fact.change == "read" else fact.change
        case f.Todo():
            status, source = fact.status, "agent"
        case f.WrittenPlan():
            status, source = fact.verdict, "agent"
    span = (fact.place, fact.place + 1)
    return Item(
        id=derived_id(fact.session, fact.event, kind, span),
        kind=kind,
        text=describe_fact(fact),
        source=source,
        at=fact.at,
        session=fact.session,
        event=fact.event,
        # A plan and an answer are also in the conversation, which retracting them must reach.
        span=(0, 0) if kind in ("document", "decision") else span,
        status=status,
    )


def fact_items(facts: Iterable[f.Fact]) -> list[Item]:
    """Return the facts as items. Of the test runs, only the last is given."""
    listed = list(facts)
    runs = [fact for fact in listed if isinstance(fact, f.TestRun)]
    items = (fact_item(fact) for fact in listed if not isinstance(fact, f.TestRun) or fact is runs[-1])
    return [item for item in items if item]


def describe_fact(fact: f.Fact) -> str:
    match fact:
        case f.File():
            return fact.path
        case f.Todo():
            return fact.text
        case f.WrittenPlan():
            return fact.title
        case f.TestRun():
            return f"Last test run: `{fact.command}`, {fact.result or 'result not recorded'}."
        case f.Committed():
            where = " ".join(filter(None, [fact.hash, fact.branch and f"on {fact.branch}"]))
            return f"Commit{where and ' '}{where}{', pushed' if fact.pushed else ''}: {fact.subject}"
        case f.PullRequest():
            name = f"PR #{fact.number}" if fact.number else "a PR"
            return f"{'Merged' if fact.merged else 'Opened'} {name}{fact.title and ': '}{fact.title}"
        case f.Answered():
            return f"{fact.question} → {fact.text}{fact.meaning and ': '}{fact.meaning}"
        case f.Rejected():
            return f"The user turned down {fact.description}" + (f': "{fact.reason}"' if fact.reason else ".")
    return ""


def message_item(message: Message, span: Span | None = None) -> Item:
    """Return a message, or one span of it, as the user's `remark` or the agent's `report`."""
    kind: Kind = "remark" if message.is_users else "report"
    text = (message.only([span]) if span else message).text.strip()
    if message.command and not span:
        text = f"/{message.command} {text}".strip()
    return Item(
        id=derived_id(message.session, message.event, kind, span or (0, 0)),
        kind=kind,
        text=text,
        source="user" if message.is_users else "agent",
        at=message.at,
        session=message.session,
        event=message.event,
        span=span or (0, 0),
        author=message.author,
    )


def message_items(messages: Iterable[Message]) -> list[Item]:
    """Return the messages as items, without asides, or answers and plans that are facts as well."""
    return [message_item(message) for message in messages if message.role not in ("aside", "answer", "plan")]


def snapshot_items(snapshot: Snapshot) -> list[Item]:
    """Return what a snapshot added or changed: notes, facts and the messages of its excerpt."""
    items = [item for item in snapshot.items if item.status != CLOSED]
    if excerpt := snapshot.excerpt:
        session = snapshot.session.key if snapshot.session else ""
        items += fact_items(replace(fact, session=session) for fact in excerpt.facts)
        items += message_items(replace(message, session=session) for message in excerpt.messages)
    return items


def count_items(snapshots: Iterable[Snapshot]) -> dict[str, int]:
    """Count by kind. A file that was only read does not count."""
    items = (item for snapshot in snapshots for item in snapshot_items(snapshot))
    return dict(Counter(item.kind for item in items if item.status != "mentioned"))


def is_retracted(fact: f.Fact, retractions: Iterable[Retraction]) -> bool:
    """Return whether the fact was retracted.

    Goes by the event, not the id, so that what was retracted in format 1 stays so.
    """
    for retraction in retractions:
        if retraction.event != fact.event:
            continue
        if isinstance(fact, f.File | f.Todo):
            if retraction.kind == _FACT_KINDS[type(fact)] and retraction.span[0] == fact.place:
                return True
        elif retraction.kind == _FACT_KINDS.get(type(fact)) or isinstance(fact, f.Answered | f.Rejected):
            return True
    return False
