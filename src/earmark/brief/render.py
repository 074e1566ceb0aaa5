"""The brief as Markdown, within its size."""

import re
from math import inf

from msgspec.structs import replace

from earmark.brief import conversation, lines
from earmark.brief.facts import fact_lines
from earmark.brief.input import CONVERSATION_BUDGET, MIN_BUDGET, NOTES_BUDGET, Brief, BriefInput, Size
from earmark.brief.lines import Line
from earmark.brief.notes import note_lines
from earmark.brief.tokens import estimate
from earmark.conversation.select import Pick, has_all_users_words, keep_only, select
from earmark.model.brief_marks import CLOSING, OPENING
from earmark.model.messages import Message
from earmark.model.text import ago, counted, one_line
from earmark.threads.describe import agent_of

_NOTES_SHARE, _FACTS_SHARE = 0.7, 0.16
"""What notes, or facts alone, may take of a budget that the conversation could use up."""
_LEAST_FOR_NOTES = 120
"""Tokens that they get whatever their share, if that is at most a third of the room."""
_WARNING_LEAD = 3  # The tokens of "Warning: " and a line break.
_WORTH_REFITTING = 20  # Fewer spare tokens than this hold no further line.
_SHRINK = 0.97  # Tokens and bytes do not shrink in step, so each try aims a little low.


def render(brief: BriefInput, size: Size) -> Brief:
    budget: float = size.budget or (CONVERSATION_BUDGET if brief.uncovered else NOTES_BUDGET)
    budget = inf if size.full else budget
    while True:
        rendered = _within(brief, budget, most_for_notes=budget if size.budget or size.full else NOTES_BUDGET)
        excess = len(rendered.text.encode()) / (size.max_bytes or inf)
        if excess <= 1 or budget <= MIN_BUDGET:
            return rendered
        budget = max(MIN_BUDGET, int(min(budget, rendered.tokens) / excess * _SHRINK))


def without_mentions(text: str) -> str:
    """Return the text with a backslash before each `@`, which would make an agent attach a file."""
    return re.sub(r"(?<!\\)@", r"\\@", text)


def _inert(text: str) -> str:
    """Escape each `@` as `without_mentions` does, but leave e-mail addresses and `stash@{0}` readable."""
    address = r"(?<=\w)@(?:[\w-]+\.)+(?:com|org|net|edu|gov|dev|io)\b(?![./]\w)"
    parts = re.split(rf"({address}|(?<=`stash)@{{\d+}}`)", text)
    return "".join(part if index % 2 else without_mentions(part) for index, part in enumerate(parts))


def _within(brief: BriefInput, budget: float, most_for_notes: float) -> Brief:
    candidates = [*note_lines(brief), *fact_lines(brief, budget)]
    frame = estimate(_assemble(brief, candidates, [], []).text)
    room = budget - frame
    notes_room = min(budget, most_for_notes) - frame
    picks: list[Pick] = []
    if any(message.role != "aside" for message in brief.messages):
        # Notes and facts get their share first, and at the end whatever the conversation has left.
        share = room * (_NOTES_SHARE if brief.notes else _FACTS_SHARE)
        share = max(share, min(room / 3, _LEAST_FOR_NOTES))
        warnings = [line.text for line in candidates if line.heading == lines.WARNINGS]
        share += sum(estimate(warning) + _WARNING_LEAD for warning in warnings)
        first = lines.fit(candidates, min(share, notes_room))
        without_conversation = _assemble(brief, candidates, first, []).tokens
        left = budget - without_conversation - estimate(conversation.heading(brief, is_cut=True))
        picks = select(brief.messages, left, conversation.tokens_of)
        spare = budget - _assemble(brief, candidates, first, picks).tokens
        used = without_conversation - frame
        taken = lines.fit(candidates, min(used + spare, notes_room)) if spare > _WORTH_REFITTING else first
    else:
        taken = lines.fit(candidates, notes_room)

    # The parts were estimated one by one, so the whole may still be a little over.
    while (rendered := _assemble(brief, candidates, taken, picks)).tokens > budget and (picks or taken):
        excess = float(rendered.tokens - budget)
        if not picks:
            taken.pop()
        while picks and excess > 0:
            excess -= picks.pop().cost
    # In a very small budget, the first and last lines alone may be too much.
    if rendered.tokens > budget and (brief.title or brief.branch):
        return _within(replace(brief, title="", branch=""), budget, most_for_notes)
    if rendered.tokens > budget and brief.stored:
        return _within(replace(brief, stored=False), budget, most_for_notes)
    return rendered


def _assemble(brief: BriefInput, candidates: list[Line], taken: list[Line], picks: list[Pick]) -> Brief:
    kept = keep_only(brief.messages, picks)
    sections = lines.sections(candidates, taken)
    said = [message for message in brief.messages if message.role != "aside"]
    size_kept = sum(message.size for message in kept)
    is_cut = size_kept < sum([message.length for message in said])
    # What was forgotten, or never synced, is a cut that no command can show.
    has_more = size_kept < sum(message.size for message in said) if brief.is_full else is_cut
    if kept:
        rows = conversation.conversation_lines(brief, kept)
        sections[conversation.HEADING] = "\n".join([conversation.heading(brief, is_cut=is_cut), *rows])
    shown = set(map(id, taken))
    left_out = len({line.note for line in candidates if line.note and id(line) not in shown})
    lacks_prompts = brief.lacks_prompts or not has_all_users_words(brief.messages, kept)
    warnings = [line.text for line in taken if line.heading == lines.WARNINGS]
    warnings = [text if text == brief.work_in_place else f"Warning: {text}" for text in warnings]
    opening = "\n".join([_title(brief), _notice(brief), *warnings])
    closing = "\n".join([*_ways_to_the_rest(brief, left_out, has_more, lacks_prompts), CLOSING])
    text = _inert("\n\n".join([opening, *sections.values(), closing])) + "\n"
    return Brief(
        text=text,
        tokens=estimate(text),
        sections=sections,
        uncovered=brief.uncovered,
        notes_left_out=left_out,
        is_cut=is_cut,
        lacks_prompts=lacks_prompts,
        snapshots=brief.snapshots,
    )


def _title(brief: BriefInput) -> str:
    parts = [one_line(brief.name, 80)]
    if brief.title and re.sub(r"\W", "", brief.title.lower()) != re.sub(r"\W", "", brief.name.lower()):
        parts.append(one_line(brief.title, 100))
    times = [session.updated for session in brief.sessions if session.updated]
    # Notes that `summarize` had written later do not move the time of the pause.
    times += [item.at for item in brief.notes[-1:] if item.session or item.source != "agent" or not times]
    if brief.headline:
        parts.append(one_line(brief.headline, 120))
    elif times:
        verb = "paused" if brief.is_paused else "last active"
        place = f" in {agent_of(brief.sessions[-1])}" if brief.sessions else ""
        parts.append(f"{verb} {ago(brief.now - max(times))}{place}")
    if brief.branch:
        parts.append(f"branch {one_line(brief.branch, 100)}")
    return f"# {' · '.join(parts)}"


def _notice(brief: BriefInput) -> str:
    if brief.notes:
        return f"{OPENING} Only quoted notes and User lines are the user's words."
    return f"{OPENING} Only User lines are the user's words."


def _ways_to_the_rest(
    brief: BriefInput, notes_left_out: int, has_more: bool, lacks_prompts: bool
) -> list[str]:
    if not brief.stored:
        return []
    name, ways = one_line(brief.name, 80), []
    if notes_left_out:
        ways.append(f"{counted(notes_left_out, 'more note')}: `earmark show {name}`.")
    if lacks_prompts:
        ways.append(
            f"Some of the user's words were cut. Before other work, read `earmark brief {name} --budget "
            f"{_budget_for_prompts(brief.messages)}` and save full notes with earmark's pause."
        )
    elif has_more:
        ways.append(f"The rest: `earmark brief {name} --full`, `earmark search WORD`.")
    return [" ".join(ways)] if ways else []


def _budget_for_prompts(messages: list[Message]) -> int:
    """Return a budget at which the user's words are whole, erring high."""
    prompts = [message for message in messages if message.is_users]
    tokens = sum(message.length * (0.5 if message.text.isascii() else 1) + 80 for message in prompts)
    return CONVERSATION_BUDGET + int(tokens) // 1000 * 1000 + 1000


def with_section(text: str, section: str) -> str:
    """Return a brief with one more section before its closing line."""
    body, _, _ = text.rpartition(CLOSING)
    return f"{body.rstrip()}\n\n{_inert(section.strip())}\n\n{CLOSING}\n" if section else text
