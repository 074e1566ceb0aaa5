"""Setting the chosen lines out under their heading."""

from collections.abc import Iterator
from itertools import groupby, pairwise

from msgspec.structs import replace

from earmark.brief.fit import Choice
from earmark.brief.lines import FILES, GOAL, HISTORY, NEXT, RULES, STOPPED, Line
from earmark.brief.turns import origin

_BULLET = 320
_STOPS = (".", "!", "?", "。", ";", "…")


def together(taken: list[Choice]) -> list[Choice]:
    """A sentence stands with the one that it leans on, under the more telling of their headings."""
    by_id = {choice.ranked.item.id: choice for choice in taken if choice.ranked.item.id}
    runs: dict[str, list[Choice]] = {}
    for choice in sorted(taken, key=lambda choice: choice.ranked.place):
        before = by_id.get(choice.ranked.item.details.get("after", ""))
        if before and before.line.heading not in (GOAL, RULES):
            run = runs[choice.ranked.item.id] = runs.setdefault(before.ranked.item.id, [before])
            run.append(choice)
    moved = {id(choice): _beside(choice, run) for run in runs.values() for choice in run}
    return [moved.get(id(choice), choice) for choice in taken]


def _beside(choice: Choice, run: list[Choice]) -> Choice:
    first = run[0].line
    if first.quoted and not run[-1].line.quoted:
        # An answer follows its question.
        return Choice(
            choice.ranked, replace(choice.line, heading=STOPPED if first.heading == STOPPED else HISTORY)
        )
    telling = next((one.line for one in run if one.line.heading != HISTORY), first)
    group = origin(choice.ranked.item)
    return Choice(
        choice.ranked, replace(choice.line, heading=telling.heading, mark=telling.mark, group=group)
    )


def section(heading: str, chosen: list[Choice]) -> str:
    """Every line is a bullet's, so that nobody's text can open a section."""
    rows = [f"## {heading}"]
    turn_asked = None
    for _, entries in groupby(enumerate(chosen), key=lambda entry: entry[1].line.group or entry[0]):
        group = [choice for _, choice in entries]
        line, turn = group[0].line, group[0].ranked.turns_back
        bullets = list(_bullets(list(_unbroken(group))))
        if line.mark:
            bullets = [(False, f"{line.mark}: {bullets[0][1]}"), *((True, text) for _, text in bullets[1:])]
        for nested, bullet in bullets:
            # In the history, what came of a prompt stands under it.
            depth = nested + (heading == HISTORY and turn == turn_asked and not line.quoted)
            marker = f"{len(rows)}." if heading == NEXT else "-"
            rows.append(f"{'  ' * depth}{marker} {bullet}")
        if line.quoted:
            turn_asked = turn
    return "\n".join(rows)


def _unbroken(group: list[Choice]) -> Iterator[Line]:
    """Sentences that the user typed one after another make one quotation."""
    line = group[0].line
    for before, choice in pairwise(group):
        if (
            line.quoted
            and line.text.endswith(_STOPS)
            and choice.ranked.item.span[0] - before.ranked.item.span[1] == 1
        ):
            line = replace(line, text=f"{line.text} {choice.line.text}")
        else:
            yield line
            line = choice.line
    yield line


def _bullets(group: list[Line]) -> Iterator[tuple[bool, str]]:
    """The text of each, and whether it is an entry of a list too long for one bullet."""
    for lead, entries in groupby(group, key=lambda line: line.lead):
        run = list(entries)
        prefix = f"{lead}: " if lead else ""
        texts = [line.text for line in run]
        if run[0].quoted:
            yield False, prefix + " ".join([f'"{text}"' for text in texts])
        elif run[0].heading == FILES:
            yield False, prefix + ", ".join(texts)
        elif len(bullets := list(_packed(texts, ";" if lead else "."))) > 1 and lead:
            yield False, f"{lead}:"
            yield from ((True, bullet) for bullet in bullets)
        else:
            yield from ((False, prefix + bullet) for bullet in bullets)


def _packed(texts: list[str], stop: str) -> Iterator[str]:
    bullet = texts[0]
    for text in texts[1:]:
        if len(bullet) + len(text) > _BULLET:
            yield bullet.removesuffix(":")
            bullet = text
        else:
            ended = bullet if bullet.rstrip('")”').endswith(_STOPS) else bullet.rstrip(":,") + stop
            bullet = f"{ended} {text}"
    yield bullet.removesuffix(":")
