"""A thread's items as the layouts get them: the notes, then facts and quotes from the conversation.

Facts and quotes are "derived" items. None is ever a goal, a rule, a decision or a next step.
"""

from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from earmark.conversation.contents import Contents
from earmark.conversation.items import fact_item, fact_items, message_item
from earmark.conversation.wording import flat_text
from earmark.model.facts import TestRun
from earmark.model.items import CLOSED, Item, Kind, derived_id
from earmark.model.messages import Message
from earmark.model.text import one_line
from earmark.notes.current import (
    EDITED_SINCE,
    current_facts,
    current_notes,
    current_todo_list,
    last_test_result,
)
from earmark.project import Project

_PROMPT_LENGTH, _REPLY_LENGTH = 400, 800
_SHORTEST_REQUEST = 20
"""In bytes. A shorter prompt, such as "yes, do it", means nothing without the reply before it."""
_EARLIER = {"stopped": "Stopped then", "next": "Planned then", "goal": "Goal then"}


def export_items(project: Project, contents: Contents, *, whole_log: bool = False) -> list[Item]:
    """Return the items to write, oldest first. A `whole_log` also has earlier pauses and every request."""
    notes = current_notes(contents.items)
    messages = contents.uncovered()
    requests = _requests(messages)
    if not whole_log:
        requests = requests[:1] + requests[1:][-1:]
    derived = [*_facts(contents, notes), *requests, *_last_turn(contents, messages, notes)]

    retracted = {retraction.item for retraction in project.retractions}
    items = notes + [item for item in derived if item.id not in retracted]
    if whole_log:
        current_ids = {item.id for item in notes}
        items += _as_earlier(item for item in contents.items if item.id not in current_ids)
    return sorted(items, key=lambda item: item.at)


def editable_items(project: Project, contents: Contents) -> list[Item]:
    """Return the items that a file may change or remove."""
    notes = [item for item in contents.items if item.noted and item.status != CLOSED]
    return notes + [item for item in export_items(project, contents, whole_log=True) if not item.noted]


def ever_exportable(contents: Contents) -> Iterator[Item]:
    """Yield all that an export may have written on any machine, so that no import takes it for new."""
    for snapshot in contents.snapshots:
        session = snapshot.session.key if snapshot.session else ""
        yield from (item for item in snapshot.items if item.noted)
        yield from _as_earlier(snapshot.items)
        if excerpt := snapshot.excerpt:
            facts = [replace(fact, session=session) for fact in excerpt.facts]
            yield from _every_wording(
                filter(None, map(fact_item, facts)),
                [replace(message, session=session) for message in excerpt.messages],
            )
    format_1 = [snapshot.id for snapshot in contents.snapshots if snapshot.format == 1]
    facts_now = filter(None, map(fact_item, contents.facts))
    yield from _every_wording(facts_now, contents.conversation(only=format_1))


def _facts(contents: Contents, notes: list[Item]) -> Iterator[Item]:
    open_steps = {item.id for item in fact_items(current_todo_list(contents))}
    test_ids = {item.id for item in fact_items(fact for fact in contents.facts if isinstance(fact, TestRun))}
    for fact in current_facts(contents, notes):
        if fact.kind == "file" and fact.status in ("mentioned", "deleted"):
            continue
        if fact.kind == "task" and fact.status != "done" and fact.id not in open_steps:
            continue
        yield _worded(replace(fact, text=last_test_result(contents)) if fact.id in test_ids else fact)


def _worded(fact: Item) -> Item:
    """Return a file or a task as it is, and any other fact as a report."""
    if fact.kind in ("file", "task"):
        return fact
    text = fact.text
    if fact.kind == "document":
        verdict = "proposed" if fact.status == "pending" else fact.status
        text = f"Plan, {verdict}: {text} (`earmark show {fact.id}`)"
    elif fact.kind == "decision":
        text = f"The user answered: {text}"
    return _detached(fact, "report", text)


def _requests(messages: list[Message]) -> list[Item]:
    """Quote the first prompt, and each later one that is long enough to stand alone."""
    prompts = _with_role(messages, "prompt")
    later = [prompt for prompt in prompts[1:] if len(prompt.text.encode()) >= _SHORTEST_REQUEST]
    return [_request(prompt) for prompt in prompts[:1] + later]


def _last_turn(contents: Contents, messages: list[Message], notes: list[Item]) -> list[Item]:
    """Quote the last reply, and a prompt that was cut short, unless a later note says where work stopped."""
    quotes = [_last_reply(reply) for reply in _with_role(messages, "reply")[-1:]]
    session = contents.thread.last_session
    if session and session.ending in ("limit", "interrupted", "cut-off"):
        prompts = [prompt for prompt in _with_role(messages, "prompt") if prompt.session == session.key]
        quotes += map(_unfinished, prompts[-1:])
    # A person's message stands beside the agent's last report, and does not replace it.
    reports = [note for note in notes if note.kind == "stopped" and note.source != "user"]
    return [quote for quote in quotes if all(quote.at > report.at for report in reports)]


def _with_role(messages: list[Message], role: str) -> list[Message]:
    return [message for message in messages if message.role == role and message.pieces]


def _request(prompt: Message) -> Item:
    return _quote(prompt, "remark", "", _PROMPT_LENGTH)


def _unfinished(prompt: Message) -> Item:
    return _quote(prompt, "stopped", "Asked, and not finished: ", _PROMPT_LENGTH)


def _last_reply(reply: Message) -> Item:
    return _quote(reply, "stopped", "Last reply: ", _REPLY_LENGTH)


def _quote(message: Message, kind: Kind, label: str, length: int) -> Item:
    item = message_item(message)
    text = one_line(flat_text(message, item.text[: 4 * length]), length)
    return replace(_detached(item, kind, label + text), author=message.author)


def _detached(item: Item, kind: Kind, text: str) -> Item:
    """Return a copy with its own id and no event. Retracting it hides it from exports, and cuts nothing."""
    item_id = derived_id(item.session, f"export of {item.id}", kind)
    return Item(id=item_id, kind=kind, text=text, source=item.source, at=item.at, session=item.session)


def _as_earlier(items: Iterable[Item]) -> Iterator[Item]:
    """Yield noted goals, stopping points and next steps as reports of an earlier pause."""
    for item in items:
        if item.noted and item.kind in _EARLIER:
            yield replace(item, kind="report", text=f"{_EARLIER[item.kind]}: {item.text}", status="")


def _every_wording(facts: Iterable[Item], messages: list[Message]) -> Iterator[Item]:
    for fact in facts:
        yield _worded(fact)
        if fact.kind == "command":
            yield _worded(replace(fact, text=fact.text + EDITED_SINCE))
    for prompt in _with_role(messages, "prompt"):
        yield _request(prompt)
        yield _unfinished(prompt)
    yield from map(_last_reply, _with_role(messages, "reply"))
