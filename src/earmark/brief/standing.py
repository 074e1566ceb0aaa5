"""Which items still hold."""

from collections.abc import Iterable
from datetime import datetime

from msgspec.structs import replace

from earmark.brief.goals import with_goal
from earmark.brief.outdated import merged_since, outdated, replaced_plans
from earmark.brief.reversals import ended_rules, reversed_decisions
from earmark.brief.turns import winning_note, with_stop_and_next
from earmark.model.items import Item


def standing(items: Iterable[Item], now: datetime | None = None) -> list[Item]:
    """Oldest first. An inferred goal, stop or next step that was replaced stays on as a remark or report."""
    ordered = standing_but_goal(items, now)
    return with_goal(ordered, winning_note(ordered, "goal"))


def standing_but_goal(items: Iterable[Item], now: datetime | None) -> list[Item]:
    ordered = sorted(items, key=lambda item: (item.at, item.span))
    marks = {item.details["approves"]: "approved" for item in ordered if "approves" in item.details}
    marks |= dict.fromkeys(reversed_decisions(ordered), "superseded")
    marks |= {item.supersedes: "superseded" for item in ordered if item.supersedes}
    marks |= dict.fromkeys(merged_since(ordered), "merged")
    if marks:
        ordered = [replace(item, status=marks[item.id]) if item.id in marks else item for item in ordered]
    ended = ended_rules(ordered, now) | replaced_plans(ordered) | outdated(ordered)
    ordered = [
        item
        for item in ordered
        if item.id not in ended and (item.status != "superseded" or item.kind == "decision")
    ]
    return with_stop_and_next(_with_each_file_once(ordered))


def _with_each_file_once(ordered: list[Item]) -> list[Item]:
    """A file weighs what all its changes and mentions do. A mention may give only the end of its path."""
    files = [item for item in ordered if item.kind == "file"]
    changed = {item.text.rpartition("/")[2]: item.text for item in files if item.status != "mentioned"}
    paths = {item.text for item in files}
    merged: dict[str, Item] = {}
    for item in files:
        path = (
            changed.get(item.text.rpartition("/")[2], item.text) if item.status == "mentioned" else item.text
        )
        path = path.removeprefix("~/") if path.removeprefix("~/") in paths else path
        if known := merged.get(path):
            keeps = (known.noted and not item.noted) or (
                item.status == "mentioned" and known.status != "mentioned"
            )
            item = replace(known if keeps else item, weight=known.weight + item.weight)
        merged[path] = item
    kept = {item.id: item for item in merged.values()}
    return [kept.get(item.id, item) for item in ordered if item.kind != "file" or item.id in kept]
