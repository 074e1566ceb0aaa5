"""The user's answers to the question tool, and the reason that they give for refusing a call."""

import re
from collections.abc import Iterator
from datetime import datetime

from earmark.agents.claude.records import Details
from earmark.agents.prompts import without_blocks
from earmark.agents.reading import Question, make_answers
from earmark.model.events import Answer

_STAND_INS = ("[No preference]", "(notes only)", "(no option selected)")
# Choosing to talk a question over sends these words in the user's name.
_TALK_IT_OVER = ("The user wants to clarify", "The user has indicated")


def answers_given(call: str, at: datetime, details: Details) -> Iterator[Answer]:
    """Yield what the user picked or typed, their notes on it, and what they wrote in place of answers."""
    questions = list(details.questions)
    picked, notes = details.answers or {}, details.annotations or {}
    asked = {question.question for question in questions}
    questions += [Question(text) for text in {**picked, **notes} if text not in asked]
    answers = {}
    for number, question in enumerate(questions):
        answer = picked.get(question.question) or ""
        texts = list(answer) if isinstance(answer, list) else [str(answer)]
        annotation = notes.get(question.question)
        if annotation and annotation.notes and annotation.notes not in texts:
            texts.append(annotation.notes)
        answers[number] = ["" if text in _STAND_INS else text for text in texts]
    yield from make_answers(call, at, questions, answers)
    if details.response:
        all_asked = " ".join(question.question for question in questions)
        yield Answer(f"{call}/response", at, all_asked, details.response, typed=True)


def answers_before_talking(call: str, at: datetime, rejection: str) -> Iterator[Answer]:
    """Yield the answers that the user had given when they chose to talk the other questions over."""
    reason = _reason(rejection)
    if not reason.startswith(_TALK_IT_OVER):
        return
    for number, entry in enumerate(re.split(r'(?m)^ *- "', reason)[1:]):
        question, _, answer = entry.partition('"\n')
        answer = re.sub(r"(?m)^ *(?:Answer: |User notes: |\(No answer provided\))", "", answer).strip()
        if answer:
            yield Answer(f"{call}/{number}/0", at, question, answer)


def rejection_reason(rejection: str) -> str:
    reason = _reason(rejection)
    return "" if reason.startswith(_TALK_IT_OVER) else reason


def _reason(rejection: str) -> str:
    # The first wording is the terminal's, and the second the editor extension's.
    _, *said = re.split(r"user said:|reason for the rejection:", rejection, maxsplit=1)
    reason = without_blocks("".join(said), ["system-reminder"])
    return reason.partition("\n\nNote: The user's next message")[0]
