"""A thread's items as the layouts get them: notes first, and what is plain from the events where none are."""

from collections.abc import Iterator

from msgspec.structs import replace

from earmark.conversation.contents import Contents
from earmark.conversation.items import describe_fact, message_item
from earmark.conversation.wording import flat_text
from earmark.model.facts import TestRun
from earmark.model.items import Item, Kind, derived_id
from earmark.model.messages import Message
from earmark.model.text import one_line
from earmark.notes.current import current_facts, current_notes
from earmark.project import Project

_REQUEST_LENGTH, _REPLY_LENGTH = 400, 800


def export_items(project: Project, contents: Contents) -> list[Item]:
    """Return statements that make sense alone in a file, oldest first."""
    notes = current_notes(contents.items)
    retracted = {retraction.item for retraction in project.retractions}
    derived = [*map(_worded, current_facts(contents, notes)), *_request_and_stop(contents, notes)]
    derived = [item for item in derived if item.id not in retracted and item.status != "mentioned"]
    return sorted([*notes, *derived], key=lambda item: item.at)


def last_test_result(contents: Contents) -> str:
    return next((describe_fact(fact) for fact in reversed(contents.facts) if isinstance(fact, TestRun)), "")


def items_for_merge(project: Project, contents: Contents) -> tuple[list[Item], list[Item]]:
    """Return every version of every item, oldest first, and the items that were not retracted.

    Derived items are worded as an export words them, so that an exported line is recognised.
    """
    stored = [item for snapshot in contents.snapshots for item in snapshot.items]
    current = {item.id: item for item in contents.items}
    current |= {item.id: item for item in export_items(project, contents) if not item.noted}
    return [*stored, *current.values()], list(current.values())


def _worded(fact: Item) -> Item:
    if fact.kind == "document":
        text = f"Plan, {fact.status}: {fact.text} (`earmark show {fact.id}`)"
        return replace(fact, kind="report", text=text, status="", event="", weight=1.0)
    return replace(fact, kind="report", event="") if fact.kind == "command" else fact


def _request_and_stop(contents: Contents, notes: list[Item]) -> Iterator[Item]:
    """Quote the first request and the last turn, under labels that claim no more than that."""
    messages = contents.uncovered()
    prompts = [message for message in messages if message.role == "prompt" and message.pieces]
    replies = [message for message in messages if message.role == "reply"]
    if prompts and all(item.kind != "goal" for item in notes):
        yield _quoted(prompts[0], "goal", "First request", _REQUEST_LENGTH)
    # A person's message does not replace the agent's report.
    reported = max(
        (item.at for item in notes if item.kind == "stopped" and item.source != "user"), default=None
    )
    if replies and (not reported or replies[-1].at > reported):
        yield _quoted(replies[-1], "stopped", "Last reply", _REPLY_LENGTH)
    session = contents.thread.last_session
    is_unfinished = session and session.ending in ("limit", "interrupted", "cut-off")
    if prompts and is_unfinished and (not reported or prompts[-1].at > reported):
        yield _quoted(prompts[-1], "stopped", "Asked, and not finished", _REQUEST_LENGTH)


def _quoted(message: Message, kind: Kind, label: str, length: int) -> Item:
    item = message_item(message)
    text = one_line(flat_text(message, item.text[: 4 * length]), length)
    # With no event, deleting the line from a file hides the line, and not the message itself.
    item_id = derived_id(message.session, message.event, kind, (0, 0))
    return replace(item, id=item_id, kind=kind, text=f"{label}: {text}", event="")
