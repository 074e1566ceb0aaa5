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


def shown_text(shown: Shown) -> str:
    if shown.exchange is not None and not shown.items:
        return strip_control_chars("\n".join([shown.thread.name, *exchange_lines(shown.exchange)]).lstrip())
    if shown.exchange is not None:
        return strip_control_chars("\n".join(_whole_item(shown.thread.name, shown.items[0], shown.exchange)))
    thread = shown.thread
    about = f"snapshot {shown.snapshot.id}" if shown.snapshot else counted(len(thread.heads), "snapshot")
    lines = [f"{thread.name} · {thread.status} · {about} · {counted(len(shown.items), 'item')}"]
    ordered = sorted(shown.items, key=lambda item: (_KINDS.index(item.kind), item.at, item.span))
    for kind, items in groupby(ordered, key=lambda item: item.kind):
        lines += ["", kind.replace("_", " ").capitalize(), *(f"  {item_line(item)}" for item in items)]
    if shown.snapshot and (git := shown.snapshot.git):
        lines += ["", "Git", f"  {one_line(git.branch) or 'detached'} at {git.head[:7] or 'no commit'}"]
        listed = {"staged": git.staged, "modified": git.modified, "untracked": git.untracked}
        lines += [f"  {state}: {one_line(', '.join(paths))}" for state, paths in listed.items() if paths]
        lines += [f"  {commit.hash[:7]} {one_line(commit.subject)}" for commit in git.commits]
    return strip_control_chars("\n".join(lines))


def item_line(item: Item) -> str:
    text = " ".join(
        filter(None, [item.label, f"[{item.status}]" if item.status else "", item.text[: 2 * _LINE_WIDTH]])
    )
    why = f" (why: {item.why})" if item.why else ""
    return f"{item.id}  {item.source:6}  {one_line(text + why, _LINE_WIDTH)}"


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


def _whole_item(thread: str, item: Item, exchange: list[ev.Event]) -> Iterator[str]:
    when = f"{item.at.astimezone():%Y-%m-%d %H:%M}"
    yield " · ".join(
        filter(None, [item.id, item.kind, item.label, item.status, f"from the {item.source}", thread, when])
    )
    yield f"\n{item.text}"
    facts = {"why": item.why, "rejected": "; ".join(item.rejected), "supersedes": item.supersedes}
    facts |= [("tags", ", ".join(item.tags)), ("files", ", ".join(item.files)), *item.details.items()]
    if any(facts.values()):
        yield ""
        yield from (f"{name}: {one_line(value)}" for name, value in facts.items() if value)
    # A document is already the whole of what was said.
    if exchange and item.kind != "document":
        yield "\nThe exchange that it came from:\n"
        yield from exchange_lines(exchange)
