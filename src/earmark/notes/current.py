"""Which notes and facts still hold."""

from collections.abc import Iterable

from msgspec.structs import replace

from earmark.conversation.contents import Contents
from earmark.conversation.items import describe_fact, fact_items, message_items
from earmark.model.facts import Committed, File, LastTurn, TestRun, Todo
from earmark.model.items import CLOSED, SUPERSEDED, Item

EDITED_SINCE = " Files were edited after it."


def current_notes(items: Iterable[Item]) -> list[Item]:
    """Return the notes that hold, oldest first. A decision that was replaced stays, marked as superseded."""
    notes = sorted((item for item in items if item.noted), key=lambda item: (item.at, item.span))
    latest = {item.id for kind in ("goal", "summary", "next") for item in _last_written(notes, kind)}
    latest |= {item.id for item in _stopping_points(notes)}
    superseded = {item.supersedes for item in notes if item.supersedes}
    last_of_file = {item.text: item.id for item in notes if item.kind == "file"}
    current = []
    for item in notes:
        is_replaced = item.kind in ("goal", "summary", "next", "stopped") and item.id not in latest
        if (
            is_replaced
            or item.status == CLOSED
            or (item.kind == "file" and last_of_file[item.text] != item.id)
        ):
            continue
        if item.id not in superseded and item.status != SUPERSEDED:
            current.append(item)
        elif item.kind == "decision":
            current.append(replace(item, status=SUPERSEDED))
    return current


def current_items(contents: Contents) -> list[Item]:
    """Return what a brief is made from, as items: notes, facts and uncovered messages, oldest first."""
    notes = current_notes(contents.items)
    items = [*notes, *current_facts(contents, notes), *message_items(contents.uncovered())]
    return sorted(items, key=lambda item: item.at)


def current_facts(contents: Contents, notes: list[Item]) -> list[Item]:
    """Return the facts as items, with each file once, and none that a note names."""
    noted_files = {item.text for item in notes if item.kind == "file"}
    changes_last = sorted(fact_items(contents.facts), key=lambda item: item.status != "mentioned")
    facts = {item.text if item.kind == "file" else item.id: item for item in changes_last}
    return [item for item in facts.values() if item.kind != "file" or item.text not in noted_files]


def last_test_result(contents: Contents) -> str:
    runs = [fact for fact in contents.facts if isinstance(fact, TestRun)]
    if not runs:
        return ""
    changes = (fact for fact in contents.facts if isinstance(fact, File) and fact.change != "read")
    is_outdated = any(change.at > runs[-1].at for change in changes)
    return describe_fact(runs[-1]) + (EDITED_SINCE if is_outdated else "")


def current_todo_list(contents: Contents) -> list[Todo]:
    """Return the agent's last to-do list, unless full notes replaced it or the agent stopped keeping it."""
    todos = [fact for fact in contents.facts if isinstance(fact, Todo)]
    if not todos:
        return []
    last = todos[-1]
    later_facts = {type(fact) for fact in contents.facts if fact.at > last.at}
    has_later_notes = any(snapshot.covers and snapshot.at > last.at for snapshot in contents.snapshots)
    if has_later_notes or {Committed, LastTurn} <= later_facts:
        return []
    return [todo for todo in todos if todo.session == last.session]


def _last_written(notes: list[Item], kind: str) -> list[Item]:
    """Return the latest note of a kind, with those that were written together with it."""
    of_kind = [item for item in notes if item.kind == kind]
    last = of_kind[-1] if of_kind else None
    return [item for item in of_kind if last and (item is last or (item.event and item.event == last.event))]


def _stopping_points(notes: list[Item]) -> list[Item]:
    """Return the notes on where the work stopped.

    A message stands beside the agent's last report. Any later one replaces the message.
    """
    last = _last_written(notes, "stopped")
    if not last or not _is_message(last[-1]):
        return last
    reports = _last_written([item for item in notes if not _is_message(item)], "stopped")
    return [*(item for item in reports if item.source == "agent"), *last]


def _is_message(item: Item) -> bool:
    return item.source == "user" or item.details.get("given_as") == "message"
