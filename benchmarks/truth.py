"""How much of what a brief says is true and worth saying. Part of the `quality` benchmark."""

from collections import Counter
from collections.abc import Iterable
from datetime import UTC, datetime
from itertools import product
from pathlib import Path

from benchmarks.labelled import NOISE, STALE, USEFUL, Session, sessions
from earmark.brief.fit import Choice
from earmark.brief.lines import GOAL, HISTORY, RULES
from earmark.brief.render import selection
from earmark.capture.reducer import CaptureState, capture
from earmark.model.events import Prompt


def row(name: str, cells: Iterable[str]) -> None:
    print(f"  {name:34}" + "".join(f"{cell:>12}" for cell in cells), flush=True)


def lines() -> None:
    titles = ("lines", "useful", "noise", "stale", "as current", "rules right", "goal right")
    row("quoted lines, at 1,500 tokens", titles)
    for real, held_out in product((True, False), (False, True)):
        part = [one for one in sessions() if (one.real, one.held_out) == (real, held_out)]
        counts = sum(map(_count, part), Counter())
        shares = [f"{counts[sort] / counts['lines']:.1%}" for sort in ("useful", "noise", "stale", "current")]
        right = [f"{counts[f'{sort} right']} of {counts[sort]}" for sort in ("rules", "goal")]
        name = f"{'real' if real else 'model-written'}, {'held out' if held_out else 'tuned on'}"
        row(name, [str(counts["lines"]), *shares, *right])


def _count(session: Session) -> Counter[str]:
    counts: Counter[str] = Counter()
    taken, _ = selection(session.subject(), 1500)
    for choice in taken:
        item = choice.ranked.item
        if (grade := session.grade(item)) is None:
            continue
        stale = grade == STALE and not _says_so(choice)
        is_rule = choice.line.heading == RULES
        counts.update(
            {
                "lines": 1,
                "useful": grade >= USEFUL,
                "noise": grade == NOISE,
                "stale": stale,
                "current": stale and choice.line.heading != HISTORY,
                "rules": is_rule,
                "rules right": is_rule and session.is_marked(item, "rule"),
            }
        )
    goal = [choice.ranked.item for choice in taken if choice.line.heading == GOAL]
    if any(session.labels(item) for item in goal):
        counts.update({"goal": 1, "goal right": any(session.is_marked(item, "goal") for item in goal)})
    return counts


def _says_so(choice: Choice) -> bool:
    """Whether the brief itself gives the line as past: a dead end, a reversal, or an earlier request."""
    item = choice.ranked.item
    past_request = item.source == "user" and choice.line.heading == HISTORY
    return item.kind == "dead_end" or item.status in ("disputed", "superseded") or past_request


def rule_sample() -> None:
    sample = Path(__file__).with_name("quality_rules.txt").read_text(encoding="utf-8").splitlines()
    verdicts = []
    for label, prompt in (line.split(" ", 1) for line in sample if not line.startswith("#")):
        items = capture(CaptureState(session=""), [Prompt("", datetime.now(UTC), prompt)]).items
        verdicts.append((label == "R", any(item.kind == "rule" for item in items)))
    right = sum(is_rule and taken for is_rule, taken in verdicts)
    rules, taken = (sum(column) for column in zip(*verdicts, strict=True))
    print(
        f"  of {len(verdicts)} model-labelled prompts, {taken} go under Rules:"
        f" {right / taken:.0%} of them rightly (target 90%), and {right / rules:.0%} of the {rules} rules"
    )
