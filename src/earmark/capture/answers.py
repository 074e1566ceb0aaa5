"""What the user decided: answers to a question tool, and what a bare "yes" or "2" agreed to."""

import re

from earmark.capture.prompts import capture_words
from earmark.capture.state import Ledger
from earmark.capture.wording import clipped, is_question, sentence, tidy
from earmark.language.cues import cues_in
from earmark.language.passages import Passage, passages
from earmark.language.words import length, terms
from earmark.model.events import Answer, Prompt, Reply

_TAIL = 6000
# "2", "yes, do 2.", "1 does seem best", "go with option B".
_OPTION = (
    r"(?i)^([1-9])\b(?![.,]\d)|^(?:\S+ ){1,4}#?([1-9])\W*(?:please\W*)?$"
    r"|(?:option|opción|opção|вариант|方案|选项|案|ตัวเลือก) ?([1-9a-e])(?![a-z\d])"
)


def capture_answer(ledger: Ledger, answer: Answer) -> None:
    if answer.typed:
        capture_words(ledger, answer, after=400)
    settles = not (is_question(answer.text) or "?" in answer.meaning or "chore" in cues_in(answer.question))
    ledger.add(
        answer,
        "decision" if not is_question(answer.text) else "remark",
        "user" if answer.typed else "agent",
        clipped(answer.text if answer.typed else tidy(answer.text).removesuffix(" (Recommended)"), 400),
        (0, len(answer.text)),
        weight=1.5 if settles else 0.2,
        why=clipped(tidy(answer.meaning), 300),
        details={"question": clipped(tidy(answer.question), 300)},
    )


def capture_agreement(ledger: Ledger, reply: Reply, prompt: Prompt) -> int:
    """Pairs the prompt's first sentence with the question that it answers. Returns where it ends, or 0."""
    opening = next(iter(passages(prompt.text[:400])), None)
    if not opening or is_question(opening.text) or length(opening.text) > 25 or prompt.command:
        return 0
    answer = prompt.text[: opening.end]
    tail, names = reply.text[-_TAIL:], re.findall(_OPTION, answer)
    if not names and "?" not in tail and "？" not in tail:
        return 0
    cues, said = cues_in(answer), passages(tail)
    questions = closing_questions(said)
    if questions and "offer" in cues_in(questions[-1].text):
        questions = questions[-1:]
    asked = " ".join(map(sentence, questions))
    agrees = bool(cues & {"agree", "refuse"}) or answer.lower().strip(" .!") in ("ok", "okay")
    names = names if len(said) > 1 else []
    chosen = _option(said, "".join(names[0])) if names and len(re.findall(r"\b[1-9]\b", answer)) < 2 else ""
    picks = " or " in asked and len(terms(answer) & terms(asked)) >= 2
    if not chosen and not (asked and (agrees or picks)):
        return 0
    chore = not chosen and not picks and bool(cues_in(asked) & {"chore", "looks", "proceed"})
    bare = not chosen and length(answer) < 4
    details = {"question": clipped(chosen or asked, 400)}
    ledger.add(
        prompt,
        "decision",
        "user",
        answer,
        (0, opening.end),
        weight=0.3 if chore else 0.8 if bare else 1.3,
        details=details,
    )
    return opening.end


def closing_questions(said: list[Passage], *, anywhere: bool = False) -> list[Passage]:
    """What a reply ends by asking, but for "Anything else?". `anywhere` adds questions that it lists."""
    asked = [
        passage
        for passage in said
        if is_question(passage.text)
        and passage.form in ("prose", "listed")
        and (passage.block >= said[-1].block - 2 or (anywhere and passage.form == "listed"))
        and "courtesy" not in cues_in(passage.text)
    ]
    return asked[-6:] if anywhere else asked[-3:]


def _option(said: list[Passage], name: str) -> str:
    """The entry of that name in the reply's last list, if the reply asks for a choice at all."""
    named = f"option {name.lower()}"
    for passage in said:
        if tidy(passage.heading).lower().startswith(named):
            return tidy(passage.heading)
        if tidy(passage.text).lower().startswith((f"{named}:", f"{named} —", f"{named} -", f"{named})")):
            return sentence(passage)
    if not any(
        is_question(passage.text) or "option" in (passage.lead + passage.text).lower()
        for passage in said[-8:]
    ):
        return ""
    entries = [passage for passage in said if not passage.place and passage.marker.rstrip(".) ") == name]
    return sentence(entries[-1]).removesuffix(" or").rstrip(",") if entries else ""
