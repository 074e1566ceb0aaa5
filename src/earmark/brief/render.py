"""The brief as text."""

from collections.abc import Iterator
from math import inf

from msgspec.structs import replace

from earmark.brief import lines
from earmark.brief.files import GROUPS, file_lines
from earmark.brief.fit import Choice, fit
from earmark.brief.lines import Line, Voice
from earmark.brief.rank import DOUBTS, NOTED, Ranked, rank
from earmark.brief.sections import section, together
from earmark.brief.standing import standing
from earmark.brief.tokens import estimate
from earmark.language.passages import sentence_spans
from earmark.model import traits
from earmark.model.briefs import Brief, Subject
from earmark.model.items import Item
from earmark.model.text import ago, counted, one_line

_PREAMBLE = f"{traits.PREAMBLE} Quoted lines are the user's words; the rest is the agent's or observed."
_DOUBTS = "Doubts"
_LONG_NOTE = 400
_UNCOMMITTED = 8
_TOKENS_A_PATH = 400


def render(subject: Subject, budget: int | None, *, max_characters: int | None = None) -> Brief:
    """Within `budget` tokens and `max_characters`; with neither, everything that still holds."""
    tokens, characters = budget or inf, max_characters or inf
    taken, standing_items = selection(subject, tokens, characters)
    while True:
        shown = {choice.ranked.item.id for choice in taken} - {""}
        parts = _parts(subject, taken, max(standing_items - len(shown), 0))
        text = "\n\n".join(parts.values()) + "\n"
        size = estimate(text)
        if (size <= tokens and len(text) <= characters) or not taken:
            sections = {heading: estimate(parts[heading]) for heading in lines.HEADINGS if heading in parts}
            return Brief(text=text, tokens=size, sections=sections)
        taken.pop()


def selection(subject: Subject, tokens: float, characters: float = inf) -> tuple[list[Choice], int]:
    """The lines that fit, and how many items there were to choose from."""
    items = [item for item in standing(subject.items, subject.now) if not _is_known(item, subject)]
    voice = Voice(subject, items)
    room = min(tokens, characters)
    ranking = rank(items, None if room == inf else max(int(room) // 3, 300))
    files = [one for one in ranking if one.item.kind == "file"]
    others = [one for one in ranking if one.item.kind != "file"]
    choices = [Choice(one, voice.line(one.item, one.turns_back)) for one in others]
    choices += map(Choice, files, file_lines(files, int(min(room / _TOKENS_A_PATH, len(files)))))
    choices += _observed(subject)
    if room == inf:
        return choices, len(items)
    frame = "\n\n".join(_parts(subject, [], len(items)).values())
    pieces = [piece for choice in choices for piece in _in_sentences(choice)]
    return fit(pieces, tokens - estimate(frame), characters - len(frame)), len(items)


def _is_known(item: Item, subject: Subject) -> bool:
    """Git, or the title, says it better than the transcript."""
    if item.status == "switched":
        return bool(subject.branch) and item.text.endswith(f" {subject.branch}.")
    return bool(subject.git) and item.status == "uncommitted"


def _observed(subject: Subject) -> Iterator[Choice]:
    """What git says, rather than any item."""
    seen = [(DOUBTS, _DOUBTS, doubt) for doubt in subject.doubts]
    seen += [(NOTED, lines.SINCE, change) for change in subject.changes]
    if (git := subject.git) and (paths := list(dict.fromkeys((*git.staged, *git.modified, *git.untracked)))):
        more = f" and {len(paths) - _UNCOMMITTED} more" if len(paths) > _UNCOMMITTED else ""
        seen.append(
            (NOTED, lines.STOPPED, f"Uncommitted at the pause: {', '.join(paths[:_UNCOMMITTED])}{more}.")
        )
    for number, (tier, heading, text) in enumerate(seen):
        item = Item(id="", kind="command", text=text, source="tool", at=subject.now)
        ranked = Ranked(item, len(subject.items) + number, 0, tier, 1 / (1 + number))
        yield Choice(ranked, Line(heading, one_line(text)))


def _in_sentences(choice: Choice) -> Iterator[Choice]:
    """A long note can be trimmed from its end. A rule or a decision stands whole or not at all."""
    ranked, line = choice.ranked, choice.line
    whole = ranked.item.kind in ("rule", "decision") or line.text.startswith('"')
    if not ranked.item.noted or len(line.text) < _LONG_NOTE or whole:
        yield choice
        return
    for number, (start, end) in enumerate(sentence_spans(line.text[:20_000])):
        text = one_line(line.text[start:end], _LONG_NOTE)
        piece = replace(ranked, worth=ranked.worth * 0.9**number, place=ranked.place + number / 100_000)
        yield Choice(piece, replace(line, text=text, group=ranked.item.id))


def _parts(subject: Subject, taken: list[Choice], left_out: int) -> dict[str, str]:
    sections: dict[str, list[Choice]] = {}
    for choice in sorted(together(taken), key=_order):
        sections.setdefault(choice.line.heading, []).append(choice)
    doubts = [f"Warning: {choice.line.text}" for choice in sections.get(_DOUBTS, [])]
    parts = {"title": "\n".join([_title(subject), _PREAMBLE, *doubts])}
    for heading in lines.HEADINGS:
        if heading in sections:
            parts[heading] = section(heading, sections[heading])
    if left_out and subject.stored:
        name = one_line(subject.name, 80)
        parts["hint"] = f"{counted(left_out, 'more item')}: `earmark show {name}`, `earmark search WORD`"
    return parts


def _order(choice: Choice) -> tuple[int, float]:
    item, line = choice.ranked.item, choice.line
    if traits.UNFINISHED in item.tags:
        return 0, -item.weight
    if line.heading == lines.NEXT:
        return item.kind == "task", choice.ranked.place
    if line.heading == lines.FILES:
        return GROUPS.index(line.group), choice.ranked.place
    return 2 if line.heading == lines.STOPPED and item.kind == "command" else 1, choice.ranked.place


def _title(subject: Subject) -> str:
    facts = [one_line(subject.name, 80)]
    times = [session.updated for session in subject.sessions if session.updated]
    times += [item.at for item in subject.items[-1:]]
    if subject.headline:
        facts.append(one_line(subject.headline, 120))
    elif times:
        place = f" in {one_line(subject.agent, 40)}" if subject.agent else ""
        facts.append(f"paused {ago(subject.now - max(times))}{place}")
    if subject.branch:
        facts.append(f"branch {one_line(subject.branch, 100)}")
    return f"# {' · '.join(facts)}"
