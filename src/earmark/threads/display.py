"""Items and exchanges as text, for the command line and the MCP tools."""

from collections.abc import Iterator
from itertools import groupby
from textwrap import indent
from typing import get_args

from earmark.model import events as ev
from earmark.model.items import Item, Kind
from earmark.model.text import counted, one_line, strip_control_chars
from earmark.threads.show import Shown

_KINDS = get_args(Kind)
_LINE_WIDTH = 400
_NOTES_LISTED, _OTHERS_LISTED = 30, 5


def shown_text(shown: Shown, *, full_command: str = "") -> str:
    """Return the text. Given the command that shows it all, list only the latest items of each kind."""
    if shown.exchange is not None and not shown.items:
        return strip_control_chars("\n".join([shown.thread.name, *exchange_lines(shown.exchange)]).lstrip())
    if shown.exchange is not None:
        return strip_control_chars("\n".join(_whole_item(shown)))
    thread = shown.thread
    about = (
        f"snapshot {shown.snapshot.id}" if shown.snapshot else counted(len(thread.snapshot_infos), "snapshot")
    )
    lines = [f"{thread.name} · {thread.status} · {about} · {counted(len(shown.items), 'item')}"]
    ordered = sorted(shown.items, key=lambda item: (_KINDS.index(item.kind), item.at, item.span))
    left_out = 0
    for kind, group in groupby(ordered, key=lambda item: item.kind):
        items = list(group)
        kept = _latest(items) if full_command else items
        left_out += len(items) - len(kept)
        count = f" ({len(kept)} of {len(items):,})" if len(kept) < len(items) else ""
        lines += ["", kind.replace("_", " ").capitalize() + count]
        lines += [f"  {item_line(item, shown.own_authors)}" for item in kept]
    if shown.snapshot and (git := shown.snapshot.git):
        lines += ["", "Git", f"  {one_line(git.branch) or 'detached'} at {git.head[:7] or 'no commit'}"]
        listed = {"staged": git.staged, "modified": git.modified, "untracked": git.untracked}
        lines += [f"  {state}: {one_line(', '.join(paths))}" for state, paths in listed.items() if paths]
        lines += [f"  {commit.hash[:7]} {one_line(commit.subject)}" for commit in git.commits]
    if left_out:
        lines += ["", f"{counted(left_out, 'more item')}: `{full_command}`"]
    return strip_control_chars("\n".join(lines))


def _latest(items: list[Item]) -> list[Item]:
    """Return those to list of one kind: every rule, the latest notes, and a few facts or messages."""
    notes = [item for item in items if item.noted]
    others = [item for item in items if not item.noted]
    others.sort(key=lambda item: item.status not in ("mentioned", "done"))
    kept = {item.id for item in (*notes[-_NOTES_LISTED:], *others[-_OTHERS_LISTED:])}
    return [item for item in items if item.id in kept or item.kind == "rule"]


def item_line(item: Item, own_authors: frozenset[str]) -> str:
    text = " ".join(
        filter(None, [item.label, f"[{item.status}]" if item.status else "", item.text[: 2 * _LINE_WIDTH]])
    )
    why = f" (why: {item.why})" if item.why else ""
    author = f" (from {colleague})" if (colleague := item.colleague(own_authors)) else ""
    return f"{item.id}  {item.source:6}  {one_line(text + why, _LINE_WIDTH)}{author}"


def exchange_lines(events: list[ev.Event]) -> Iterator[str]:
    """Yield a turn's lines. Texts are indented, so that nothing said can pass for the next speaker."""
    for event in events:
        match event:
            case ev.Prompt() | ev.Reply() | ev.Proposal():
                speaker = {ev.Prompt: "User", ev.Reply: "Agent"}.get(type(event), "Plan")
                yield f"{speaker}:\n{indent(event.text.strip(), '  ')}"
            case ev.Answer():
                yield f"Agent asked: {one_line(event.question)}\nUser answered: {one_line(event.text)}"
            case ev.Call():
                yield f"Tool: {event.action} {one_line(event.target or event.tool, 160)}"
            case ev.Result() if event.text or event.outcome != "ok":
                yield f"  → {event.outcome}: {one_line(event.text, 160)}".rstrip(": ")
            case ev.Limit():
                yield f"Usage limit: {one_line(event.text)}"


def _whole_item(shown: Shown) -> Iterator[str]:
    item, exchange = shown.items[0], shown.exchange
    when = f"{item.at.astimezone():%Y-%m-%d %H:%M}"
    origin = f"from the {item.source}"
    if colleague := item.colleague(shown.own_authors):
        origin = f"from {colleague}" + ("" if item.source == "user" else f"'s {item.source}")
    yield " · ".join(
        filter(None, [item.id, item.kind, item.label, item.status, origin, shown.thread.name, when])
    )
    yield f"\n{item.text}"
    facts = {"why": item.why, "rejected": "; ".join(item.rejected), "supersedes": item.supersedes}
    facts |= [("tags", ", ".join(item.tags)), ("files", ", ".join(item.files)), *item.details.items()]
    facts.pop("author", None)  # The first line has it.
    if any(facts.values()):
        yield ""
        yield from (f"{name}: {one_line(value)}" for name, value in facts.items() if value)
    # A document is already the whole of what was said.
    if exchange and item.kind != "document":
        yield "\nThe exchange that it came from:\n"
        yield from exchange_lines(exchange)
