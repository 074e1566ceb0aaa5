"""An agent's text as statements, each weighed by what it says."""

from collections.abc import Iterator
from itertools import groupby
from typing import Literal

from msgspec import Struct

from earmark.capture import weights
from earmark.capture.signs import looks_of, opening_of
from earmark.capture.wording import is_question, sentence
from earmark.language.cues import cues_in, cues_in_label
from earmark.language.meanings import Cue
from earmark.language.odds import UNSAID, odds
from earmark.language.passages import Passage, passages
from earmark.language.words import length

Setting = Literal["closing", "interim", "plan", "summary"]
"""Where the agent said it: to end its turn, between calls, in a document, or in a summary."""

_TELLING: set[Cue] = {"reason", "cause", "remedy", "decide", "contrast", "learned"}
_HEADINGS: set[Cue] = {"next", "decide", "cause", "lore", "upshot", "aside", "label", "advise", "checked"}
_HEADINGS |= {"done", "undone", "finding", "remedy", "propose", "obstacle"}
_OTHERWISE_AT_WORK: set[Cue] = {"cause", "remedy", "obstacle", "done", "shipped", "setting", "constraint"}
_CARRIED_ON: set[Cue] = {"cause", "corrects", "narrate", "guess"}
_UNSAID = {"lead-in", "one word", "farewell"}
_PLACES = ("first", "second", "third", *["early"] * 5, *["middle"] * 8)
_SHORT_LIST = 280
_JOINED = 330


class Statement(Struct, gc=False, array_like=True):
    passage: Passage
    text: str
    """Empty until it is needed, unless several passages were joined."""
    cues: set[Cue]
    around: frozenset[Cue]
    """The cues of its lead-in and heading."""
    leans: bool = False
    """It makes no sense without the statement before or, if it is the first, the user's question."""
    weight: float = 0.0

    def worded(self) -> str:
        return self.text or sentence(self.passage)


Foreseen = dict[tuple[str, Setting], list[Statement]]
"""What `statements` gives for some texts, worked out beforehand."""


def statements(text: str, setting: Setting) -> list[Statement]:
    """In order, without what only announces a look at something."""
    found = []
    for one, signs in signed_statements(text, setting):
        one.weight = UNSAID if not _UNSAID.isdisjoint(signs) else odds(weights.AGENT, signs)
        found.append(one)
    return found


def signed_statements(text: str, setting: Setting) -> Iterator[tuple[Statement, list[str]]]:
    said = passages(text)
    if text.startswith("---\n") and (front_matter := text.find("\n---", 3)) > 0:
        said = [passage for passage in said if passage.start > front_matter]
    if setting == "summary":
        # What a summary says of the user or of work in hand is second-hand or stale.
        said = [passage for passage in said if passage.form == "listed" and "hearsay" not in _around(passage)]
    units = list(_units(said)) if "\n" in text else [(passage, "") for passage in said]
    size = "short reply" if len(units) < 3 else "long reply" if len(units) > 15 else "reply"
    previous: Statement | None = None
    for number, (passage, joined) in enumerate(units):
        cues = cues_in(joined or passage.text)
        if _says_nothing(cues, setting):
            previous = None
            continue
        one = Statement(passage, joined, cues, _around(passage))
        signs = [setting, size, _PLACES[number] if number < len(_PLACES) else "late", *_signs(one, setting)]
        if number == len(units) - 1 > 1:
            signs.append("last")
        if previous and passage.place:
            signs += [f"after {cue}" for cue in previous.cues & _CARRIED_ON]
        if previous and "courtesy" not in previous.cues and _introduces(previous.passage, passage):
            one.leans = True
        elif _refers_back(one):
            one.leans = not number or bool(previous and _adjoins(previous.passage, passage))
            signs.append("orphan" if not one.leans else "leaning" if number else "answer")
        elif previous and _is_label(previous) and _adjoins(previous.passage, passage) and passage.place:
            one.leans = True
        yield one, signs
        previous = one


def _says_nothing(cues: set[Cue], setting: Setting) -> bool:
    return (setting != "closing" and "narrate" in cues and "looks" in cues and not _tells(cues)) or (
        setting == "summary" and "hearsay" in cues
    )


def _tells(cues: set[Cue]) -> bool:
    """An obstacle alone tells nothing, as in "Let me look at the failure"."""
    return not cues.isdisjoint(_TELLING) or {"obstacle", "setting"} <= cues


def _signs(one: Statement, setting: Setting) -> list[str]:
    cues, passage = one.cues, one.passage
    text = one.text or passage.text
    signs = [*cues, *looks_of(passage, text)]
    if one.around:
        signs += [f"under {cue}" for cue in one.around & _HEADINGS]
    if setting == "interim":
        signs += [f"{cue} at work" for cue in cues & _OTHERWISE_AT_WORK]
    if " " not in text and text.isascii() and not passage.lead and "://" not in text:
        signs.append("one word")
    if setting == "closing" and "act" in cues and "act" in cues_in_label(opening_of(text)):
        signs.append("instruction")
    if one.text:
        signs.append("whole list")
    if "obstacle" in cues and "setting" in cues:
        signs.append("hindrance")
    if "narrate" in cues and "reason" in cues:
        # "It fails, so I'm doing this" tells more than what the agent is about to do.
        signs.append("reasoned narration")
    if text[0] == "(" or (passage.form == "prose" and text[0].islower() and text.split(" ", 1)[0].isalpha()):
        signs.append("fragment")
    return signs


def _around(passage: Passage) -> frozenset[Cue]:
    return cues_in_label(f"{passage.lead} . {passage.heading}")


def _refers_back(one: Statement) -> bool:
    passage = one.passage
    return (
        ("leans" in one.cues or "follows" in one.cues)
        and (passage.place > 0 or (passage.form == "prose" and not passage.lead))
        and not cues_in_label(opening_of(passage.text).partition(",")[0]).isdisjoint(("leans", "follows"))
    )


def _introduces(previous: Passage, passage: Passage) -> bool:
    ends_open = previous.text.endswith((":", "：")) and not previous.code
    return ends_open and passage.form == "prose" and passage.block == previous.block + 1


def _is_label(one: Statement) -> bool:
    """As "**Caching.**" before the sentence that it heads."""
    text = one.passage.text
    return not one.passage.place and text.startswith("**") and text.endswith("**") and length(text) < 8


def _adjoins(previous: Passage, passage: Passage) -> bool:
    near = previous.block == passage.block or (
        previous.form == "prose" and passage.block - previous.block < 3
    )
    return near and previous.heading == passage.heading and passage.end - previous.start < 2 * _JOINED


def _units(found: list[Passage]) -> Iterator[tuple[Passage, str]]:
    """Passages without their lead-ins. A list of a few words an entry is one, and comes with its text."""
    leads = {passage.lead for passage in found if passage.form in ("listed", "row")}
    for (listed, *_), entries in groupby(found, key=lambda p: (_is_entry(p), p.lead, p.heading)):
        run = [passage for passage in entries if passage.text not in leads or len(passage.text) > 140]
        if (
            listed
            and len(run) > 1
            and ("next" not in _around(run[0]) or run[0].form == "row")
            and run[-1].end - run[0].start < _SHORT_LIST
            and not is_question(run[0].text)
        ):
            text = "; ".join(
                sentence(entry).removesuffix("; and").rstrip(".;,:")
                for entry in run
                if not is_question(entry.text)
            )
            run[0].end = run[-1].end
            yield run[0], text
        else:
            yield from ((passage, "") for passage in run)


def _is_entry(passage: Passage) -> bool:
    """Of a list, or of a run of lines such as "Branch: main"."""
    label, colon, value = passage.text.partition(": ")
    return passage.form in ("listed", "row") or bool(
        colon and not passage.place and len(label) < 20 and " " not in value
    )
