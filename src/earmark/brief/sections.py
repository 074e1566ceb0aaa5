"""Setting the chosen lines out under their heading."""

from collections.abc import Iterator
from itertools import groupby

from earmark.brief.fit import Choice
from earmark.brief.lines import FILES, HISTORY, NEXT, Line

_BULLET = 320
_STOPS = (".", "!", "?", "。", ";", "…")


def section(heading: str, chosen: list[Choice]) -> str:
    """Every line is a bullet's, so that nobody's text can open a section."""
    rows = [f"## {heading}"]
    turn_asked = None
    for _, entries in groupby(enumerate(chosen), key=lambda entry: entry[1].line.group or entry[0]):
        group = [choice for _, choice in entries]
        line, turn = group[0].line, group[0].ranked.turns_back
        bullets = list(_bullets([choice.line for choice in group]))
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


def _bullets(group: list[Line]) -> Iterator[tuple[bool, str]]:
    """The text of each, and whether it is an entry of a list too long for one bullet."""
    for lead, entries in groupby(group, key=lambda line: line.lead):
        run = list(entries)
        prefix = f"{lead}: " if lead else ""
        texts = [f'"{line.text}"' if line.quoted else line.text for line in run]
        if run[0].quoted or run[0].heading == FILES:
            yield False, prefix + (" " if run[0].quoted else ", ").join(texts)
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
