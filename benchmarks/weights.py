"""Fit the weights of the signs, on the sessions that are not held out: `python -m benchmarks.weights`.

Run it after a change to a sign or a cue. It rewrites `capture/weights.py` and `brief/weights.py`.
"""

import json
from collections.abc import Iterator
from functools import cache
from math import log
from pathlib import Path
from types import ModuleType

import numpy as np
from msgspec import Struct

from benchmarks.labelled import ESSENTIAL, SLIGHT, STALE, USEFUL, Session, scorer, sessions
from earmark.brief import weights as of_thread
from earmark.brief.course import Course, placed
from earmark.brief.rank import is_weighed
from earmark.brief.requests import goal_signs
from earmark.brief.standing import standing, standing_but_goal
from earmark.capture import weights as of_sentence
from earmark.capture.pasted import typed_and_pasted
from earmark.capture.prompts import all_said
from earmark.capture.reducer import REPORT
from earmark.capture.statements import Setting, signed_statements
from earmark.language.odds import UNSAID
from earmark.language.words import terms
from earmark.model import traits
from earmark.model.events import Event, Reply
from earmark.model.items import Item

_NEEDED = {ESSENTIAL: 1, USEFUL: 0.45, SLIGHT: 0.08}
_FACT = 0.65
"""How far towards 1 a sentence's target moves if it holds a labelled fact."""
_STALE, _REAL = 3, 2
"""How many times a stale sentence counts, and one of a real session."""
_PENALTY = {"sentence": 2.5, "thread": 0.5}
_KEPT = 1
"""A sign stays if its weight is about so many standard errors."""
# Every sentence has one of these, so they take up the mean of what the thread adds.
_BASES = {"AGENT": ("closing", "interim", "plan", "summary"), "USER": ("alone", "prompt", "long prompt")}

Sign = tuple[str, str]
"""Whether it is of the sentence or of the thread, and its name."""


class Row(Struct):
    table: str
    signs: dict[Sign, float]
    target: float
    count: float = 1
    offset: float = 0


def main() -> None:
    tuned_on = [session for session in sessions() if not session.held_out]
    # With no weights, capture keeps every sentence, and all the signs can be fitted together.
    of_sentence.AGENT.clear()
    of_sentence.USER.clear()
    rows = [row for session in tuned_on for row in _rows(session, whole=True)]
    for table, bases in _BASES.items():
        own = [row for row in rows if row.table == table]
        fitted = _logistic(own)
        added = np.mean([_sum(fitted, row.signs, "thread") for row in own])
        fitted |= {("sentence", base): fitted.get(("sentence", base), 0) + added for base in bases}
        _set(of_sentence, table, fitted, "sentence")
    _set(of_thread, "GOAL", _best_of_each([list(_goal_rows(session)) for session in tuned_on]), "thread")
    # Capture now drops the weakest, which changes the thread, so its signs are fitted again.
    rows = [row for session in tuned_on for row in _rows(session, whole=False)]
    for table in _BASES:
        _set(of_thread, table, _logistic([row for row in rows if row.table == table]), "thread")
    _write(of_sentence, "AGENT", "USER")
    _write(of_thread, "AGENT", "USER", "GOAL")


def _rows(session: Session, *, whole: bool) -> Iterator[Row]:
    subject = session.subject()
    said = placed(standing(subject.items, subject.now))
    course = Course(said)
    events = {event.id: event for event in session.events}
    facts = [fact for fact in session.facts if fact["kind"] not in ("stale", "file")]
    for one in said:
        item = one.item
        if (
            not is_weighed(item)
            or item.status
            or item.weight <= UNSAID
            or (grade := session.grade(item)) is None
        ):
            continue
        signs = {("thread", name): degree for name, degree in course.signs(one, course.shares(item)).items()}
        if whole:
            if (
                own := _own_signs(events[item.event], _setting(item, events[item.event])).get(item.span[0])
            ) is None:
                continue
            signs |= {("sentence", name): own.count(name) for name in own}
        text = scorer().plain(f"{item.details.get('lead', '')} {item.text}")
        target = _NEEDED.get(grade, 0)
        if target and any(scorer().kept(fact, text) for fact in facts):
            target += (1 - target) * _FACT
        count = (_STALE if grade == STALE else 1) * (_REAL if session.real else 1)
        yield Row("USER" if item.source == "user" else "AGENT", signs, target, count, log(item.weight))


def _setting(item: Item, event: Event) -> Setting | None:
    if item.source == "user":
        return None
    if traits.INTERIM not in item.tags:
        return "closing"
    if traits.SUMMED_UP in item.tags:
        return "summary"
    return "interim" if isinstance(event, Reply) and len(event.text) < REPORT else "plan"


@cache
def _own_signs(event: Event, setting: Setting | None) -> dict[int, list[str]]:
    """By where each sentence starts."""
    if setting:
        return {one.passage.start: signs for one, signs in signed_statements(event.text, setting)}
    return {one.span[0]: one.signs for one in all_said(typed_and_pasted(event.text)[0]) if one.kind != "rule"}


def _goal_rows(session: Session) -> Iterator[Row]:
    """A sentence is the goal as far as it has the terms of a goal fact, and more so if it is marked."""
    subject = session.subject()
    goals = [fact for fact in session.facts if fact["kind"] == "goal"]
    for one, signs in goal_signs(placed(standing_but_goal(subject.items, subject.now))):
        own, marked = terms(one.item.text), session.is_marked(one.item, "goal")
        shares = [len(own & terms(goal["fact"])) / max(5, len(terms(goal["fact"]))) for goal in goals]
        holds = any(scorer().kept(goal, scorer().plain(one.item.text)) for goal in goals)
        share = max((share for share in shares if share >= 0.2), default=0)
        target = share + 0.1 + 0.3 * holds if marked else 0.6 * share
        yield Row("GOAL", {("thread", name): degree for name, degree in signs.items()}, target**2)


def _matrix(rows: list[Row], signs: list[Sign]) -> np.ndarray:
    return np.array([[row.signs.get(sign, 0) for sign in signs] for row in rows], dtype=float)


def _logistic(rows: list[Row]) -> dict[Sign, float]:
    """Ridge regression by Newton's method, and again without the signs that tell too little."""
    signs = sorted({sign for row in rows for sign in row.signs})
    targets, counts, offsets = np.array([(row.target, row.count, row.offset) for row in rows]).T
    for _ in range(2):
        matrix = _matrix(rows, signs)
        penalty = np.array([0.001 if name == "always" else _PENALTY[part] for part, name in signs])
        fitted = np.zeros(len(signs))
        for step in range(30):
            chances = 1 / (1 + np.exp(-(matrix @ fitted + offsets)))
            slope = matrix.T @ (counts * (chances - targets)) + penalty * fitted
            curve = (matrix.T * counts * chances * (1 - chances)) @ matrix
            fitted -= np.linalg.solve(curve + np.diag(penalty), slope) * (0.3 if step < 10 else 1)
        result = dict(zip(signs, fitted, strict=True))
        telling = abs(fitted) * np.sqrt(np.diag(curve)) > _KEPT
        signs = [sign for sign, tells in zip(signs, telling, strict=True) if tells]
    return result


def _best_of_each(groups: list[list[Row]]) -> dict[Sign, float]:
    """Weights under which each group's targets get most of its odds."""
    groups = [rows for rows in groups if any(row.target for row in rows)]
    everything = [row for rows in groups for row in rows]
    signs = sorted({sign for row in everything for sign in row.signs})
    signs = [sign for sign in signs if sum(bool(row.signs.get(sign)) for row in everything) >= 25]
    matrices = [_matrix(rows, signs) for rows in groups]
    targets = [np.array([row.target for row in rows]) for rows in groups]
    fitted = np.zeros(len(signs))
    for _ in range(3000):
        slope = fitted / 2
        for matrix, target in zip(matrices, targets, strict=True):
            odds = np.exp(matrix @ fitted)
            slope += matrix.T @ (odds / odds.sum() - target / target.sum())
        fitted -= slope / 100
    return {sign: weight for sign, weight in zip(signs, fitted, strict=True) if abs(weight) > 0.1}


def _sum(fitted: dict[Sign, float], signs: dict[Sign, float], part: str) -> float:
    return sum(fitted.get(sign, 0) * degree for sign, degree in signs.items() if sign[0] == part)


def _set(module: ModuleType, table: str, fitted: dict[Sign, float], part: str) -> None:
    weights = getattr(module, table)
    weights.clear()
    weights.update({name: round(100 * weight) for (of, name), weight in fitted.items() if of == part})


def _write(module: ModuleType, *tables: str) -> None:
    lines = [f'"""{module.__doc__}"""', "", "from earmark.language.odds import Weights"]
    for table in tables:
        weights = sorted(getattr(module, table).items(), key=lambda entry: (-entry[1], entry[0]))
        lines += [
            "",
            f"{table}: Weights = {{",
            *(f"    {json.dumps(name)}: {n}," for name, n in weights),
            "}",
        ]
    Path(module.__file__).write_text("\n".join(lines) + "\n", encoding="utf-8")
    print(f"Wrote {module.__name__}")


if __name__ == "__main__":
    main()
