"""The lines of notes and facts: their sections, and fitting them into the room that they have."""

from collections import Counter
from collections.abc import Iterable
from itertools import groupby

from msgspec import Struct

from earmark.brief.tokens import fractional
from earmark.model.messages import CUT_MARK

WARNINGS = "Warnings"
GOAL = "Goal"
RULES = "Rules"
DONE = "Done so far"
STOPPED = "Where it stopped"
NEXT = "Next"
OPEN = "Open"
DECISIONS = "Decisions"
FOUND = "Found along the way"
TRIED = "Tried, did not work"
ENVIRONMENT = "Environment"
OTHER = "Other notes"
KEY_FILES = "Key files"
FACTS = "Observed by earmark"
FILES = "Files"
SINCE_PAUSE = "Since the pause"
MEANTIME = "In the meantime"
HEADINGS = (
    *(GOAL, RULES, DONE, STOPPED, NEXT, OPEN, DECISIONS, FOUND, TRIED, ENVIRONMENT, OTHER, KEY_FILES),
    *(FACTS, FILES, SINCE_PAUSE, MEANTIME),
)

# First each of these gets up to its share of the room, so that none can crowd out another.
_SHARES = {
    WARNINGS: 1.0,
    FACTS: 0.3,
    RULES: 0.4,
    GOAL: 0.1,
    STOPPED: 0.15,
    SINCE_PAUSE: 0.1,
    MEANTIME: 0.1,
    NEXT: 0.1,
    OPEN: 0.1,
}
# Then these are completed, and then all others take turns.
_COMPLETED_FIRST = (RULES, GOAL, STOPPED, NEXT, OPEN)


class Line(Struct, frozen=True, gc=False):
    heading: str
    text: str
    rank: float = 0
    """Within its section, the lowest is the last to go."""
    group: str = ""
    """Neighbours of one group share a bullet."""
    lead: str = ""
    """Starts that bullet, which is then a list. Without it, the bullet is prose."""
    note: str = ""
    """The id of the note that it shows."""
    is_extra: bool = False
    """It gets only room that no note needs."""


def fit(lines: list[Line], room: float) -> list[Line]:
    """Return the lines that fit, the most needed first."""
    taken: dict[int, Line] = {}
    used: Counter[str] = Counter()
    groups: set[str] = set()
    left = room

    def take(candidates: Iterable[int], share: float = 1.0) -> None:
        nonlocal left
        broken = set()
        for index in candidates:
            line = lines[index]
            if index in taken or line.group in broken or left < 2:
                continue
            cost = _cost(line, opens_section=not used[line.heading], opens_bullet=line.group not in groups)
            if cost <= left and (used[line.heading] + cost <= room * share or not used[line.heading]):
                taken[index], left = line, left - cost
                used[line.heading] += round(cost)
                groups.update([line.group] if line.group else [])
            elif line.group:
                broken.add(line.group)

    ranked: dict[str, list[int]] = {}
    for index in sorted(range(len(lines)), key=lambda index: lines[index].rank):
        ranked.setdefault(lines[index].heading, []).append(index)
    for heading, share in _SHARES.items():
        take((index for index in ranked.get(heading, ()) if not lines[index].is_extra), share)
    for heading in _COMPLETED_FIRST:
        take(ranked.get(heading, ()))
    turns = [(lines[i].is_extra, turn, i) for indexes in ranked.values() for turn, i in enumerate(indexes)]
    take(index for *_, index in sorted(turns))
    return list(taken.values())


def sections(lines: list[Line], taken: list[Line]) -> dict[str, str]:
    """Return the text of each section. Every line is a bullet's, so that nobody's text can open one."""
    shown = set(map(id, taken))
    sizes = Counter(line.group for line in lines if line.group)
    found = {}
    for heading in HEADINGS:
        own = [line for line in lines if line.heading == heading and id(line) in shown]
        rows = [f"## {heading}"]
        for _, grouped in groupby(own, key=lambda line: line.group or id(line)):
            group = list(grouped)
            marker = f"{len(rows)}." if heading == NEXT else "-"
            rows.append(f"{marker} {_bullet(group, sizes[group[0].group] - len(group))}")
        if own:
            found[heading] = "\n".join(rows)
    return found


def _bullet(group: list[Line], left_out: int) -> str:
    texts = [line.text for line in group]
    if lead := group[0].lead:
        return f"{lead}: {', '.join(texts)}" + (f" and {left_out:,} more" if left_out > 0 else "")
    return " ".join(texts + [CUT_MARK] * (left_out > 0))


def _cost(line: Line, *, opens_section: bool, opens_bullet: bool) -> float:
    cost = fractional(f" {line.text}") + bool(line.lead)
    if opens_bullet:
        cost += 2 + (fractional(line.lead) + 4 if line.lead else 0)
    return cost + (fractional(line.heading) + 2 if opens_section else 0)
