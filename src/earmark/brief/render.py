"""The brief as text."""

from itertools import groupby
from math import inf

from earmark.brief import lines
from earmark.brief.fit import Choice, fit
from earmark.brief.lines import Line, Voice
from earmark.brief.rank import rank
from earmark.brief.standing import standing
from earmark.brief.tokens import estimate
from earmark.model import traits
from earmark.model.briefs import Brief, Subject
from earmark.model.text import ago, counted, one_line

_PREAMBLE = (
    f"{traits.PREAMBLE} Quoted lines are the user's words; the rest is the agent's or observed, oldest first."
)


def render(subject: Subject, budget: int | None, *, max_characters: int | None = None) -> Brief:
    """Within `budget` tokens and `max_characters`; with neither, everything that still holds."""
    items = standing(subject.items)
    voice = Voice(subject, items)
    choices = []
    for ranked in rank(items, budget and max(budget // 3, 100)):
        line = voice.line(ranked.item)
        choices.append(Choice(ranked, line, estimate(line.text) + 1 + line.quoted))
    tokens, characters = budget or inf, max_characters or inf
    frame = _text(subject, [], len(items))
    taken = fit(
        choices, tokens - sum(map(estimate, frame.values())), characters - sum(map(len, frame.values())) - 8
    )
    while True:
        parts = _text(subject, taken, len(items) - len(taken))
        text = "\n\n".join(parts.values()) + "\n"
        size = estimate(text)
        if (size <= tokens and len(text) <= characters) or not taken:
            sections = {
                heading: estimate(part) for heading, part in parts.items() if heading in lines.HEADINGS
            }
            return Brief(text=text, tokens=size, sections=sections)
        taken.pop()


def _text(subject: Subject, taken: list[Choice], left_out: int) -> dict[str, str]:
    chosen = [choice.line for choice in sorted(taken, key=_order)]
    chosen += [Line(lines.SINCE, one_line(change)) for change in subject.changes]
    parts = {
        "title": "\n".join(
            [_title(subject), _PREAMBLE, *(f"! {one_line(doubt)}" for doubt in subject.doubts)]
        )
    }
    for heading in lines.HEADINGS:
        if bullets := _bullets([line for line in chosen if line.heading == heading]):
            parts[heading] = "\n".join([f"## {heading}", *bullets])
    if left_out and subject.stored:
        name = one_line(subject.name, 80)
        parts["hint"] = f"{counted(left_out, 'more item')}: `earmark show {name}`, `earmark search WORD`"
    return parts


def _order(choice: Choice) -> tuple[int, float]:
    item = choice.ranked.item
    if traits.UNFINISHED in item.tags:
        return 0, -item.weight
    late = choice.line.heading == lines.STOPPED and item.kind == "command"
    return 2 if late or choice.line.group in (lines.FILES, "Sources read") else 1, choice.ranked.place


def _title(subject: Subject) -> str:
    times = [session.updated for session in subject.sessions if session.updated] + [
        item.at for item in subject.items[-1:]
    ]
    title = f"# {one_line(subject.name, 80)}"
    if times:
        title += f" · paused {ago(subject.now - max(times))}" + (
            f" in {one_line(subject.agent)}" if subject.agent else ""
        )
    return title + (f" · branch {one_line(subject.branch, 100)}" if subject.branch else "")


def _bullets(section: list[Line]) -> list[str]:
    bullets = []
    for _, run in groupby(enumerate(section), key=lambda entry: entry[1].group or entry[0]):
        group = [line for _, line in run]
        parts = []
        for lead, led in groupby(group, key=lambda line: line.lead):
            texts = [line.text for line in led]
            if group[0].quoted:
                text = (
                    f'"{" ".join(texts)}"'
                    if all(t.endswith((".", "?", "!")) for t in texts[:-1])
                    else " ".join(f'"{t}"' for t in texts)
                )
            else:
                text = ", ".join(texts) if group[0].heading == lines.FILES else _joined(texts)
            parts.append(f"{lead}: {text}" if lead else text)
        bullets.append(f"- {_joined(parts, '.')}")
    return bullets


def _joined(texts: list[str], stop: str = ";") -> str:
    ended = [
        text if text.endswith((".", "!", "?", "。", ";")) else text.rstrip(":,") + stop for text in texts[:-1]
    ]
    return " ".join([*ended, texts[-1].removesuffix(":")])
