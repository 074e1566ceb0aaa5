"""What the user decided: answers to a question tool, and what a bare "yes" or "2" agreed to."""

import re

from earmark.capture.prompts import capture_words
from earmark.capture.replies import is_question
from earmark.capture.state import Ledger
from earmark.capture.wording import clipped, sentence, tidy
from earmark.language.cues import cues_in
from earmark.language.passages import Passage, passages
from earmark.language.words import length
from earmark.model.events import Answer, Prompt, Reply

_TAIL = 6000
_OPTION = r"(?i)^\W*(?:\w+\W+){0,4}?(?:option|#|number|no\.)? ?\b([1-9]|(?<=option )[a-e])\b(?!\.\d)"


def capture_answer(ledger: Ledger, answer: Answer) -> None:
    details = {"question": clipped(tidy(answer.question), 300)}
    if answer.typed:
        capture_words(ledger, answer, may_set_goal=False)
    text = clipped(answer.text if answer.typed else tidy(answer.text), 400)
    why = clipped(tidy(answer.meaning), 300)
    source = "user" if answer.typed else "agent"
    ledger.add(answer, "decision", source, text, (0, len(answer.text)), weight=1.5, why=why, details=details)


def capture_agreement(ledger: Ledger, reply: Reply, prompt: Prompt) -> str:
    """Returns what the prompt agreed to, if it says little more than that it does."""
    opening = next(iter(passages(prompt.text[:300])), None)
    if not opening or is_question(opening.text) or length(opening.text) > 20:
        return ""
    first_line = prompt.text[: opening.end]
    option = re.match(_OPTION, first_line)
    agrees = "agree" in cues_in(first_line) or first_line.lower().strip(" .!") in ("ok", "okay")
    if not option and not agrees:
        return ""
    said = passages(reply.text[-_TAIL:])
    chosen = _option(said, option[1]) if option else ""
    offer = chosen or (" ".join(closing_questions(said)) if agrees else "")
    if offer:
        chore = "chore" in cues_in(offer) and not chosen
        ledger.add(
            prompt,
            "decision",
            "user",
            first_line,
            (0, opening.end),
            weight=0.3 if chore else 1.2,
            details={"question": clipped(offer, 400)},
        )
    return offer


def closing_questions(said: list[Passage]) -> list[str]:
    """What a reply ends by asking, but for "Anything else?"."""
    if not said:
        return []
    ending = [passage for passage in said if passage.block >= said[-1].block - 2 and passage.form != "quoted"]
    asked = [passage for passage in ending if is_question(passage.text)]
    return [sentence(passage) for passage in asked if "courtesy" not in cues_in(passage.text)][-3:]


def _option(said: list[Passage], name: str) -> str:
    """The entry of that name in the reply's last list, if the reply asks for a choice at all."""
    if not any(is_question(passage.text) or "option" in passage.text.lower() for passage in said[-8:]):
        return ""
    named = f"option {name.lower()}"
    for passage in reversed(said):
        if not passage.place and passage.marker.rstrip(".) ") == name:
            return sentence(passage)
    for passage in said:
        if tidy(passage.heading).lower().startswith(named):
            return tidy(passage.heading)
        if tidy(passage.text).lower().startswith(named):
            return sentence(passage)
    return ""
