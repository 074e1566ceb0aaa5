"""How many of the facts that a successor needs a brief keeps, and how true to its budget it is."""

import json
import subprocess
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import bpe_openai

from benchmarks import labelled, truth
from benchmarks.labelled import HANDOFF
from benchmarks.timing import EARMARK, scratch
from benchmarks.truth import row
from earmark.brief.render import render

PLOT = Path(__file__).parents[1] / "docs" / "facts-kept.svg"
BUDGETS = (250, 500, 750, 1000, 1500, 2500, 4000)
TARGETS = {500: 0.70, 1500: 0.92, 4000: 0.96}
Cases = dict[Path, list[dict[str, Any]]]
Handoff = Callable[[Path, int], str]


def main() -> None:
    truth.rule_sample()
    if not HANDOFF.is_dir():
        print(f"  The labelled sessions are not in {HANDOFF}, so the rest is skipped.")
        return
    scorer = labelled.scorer()
    cases = {labelled.transcript(one.name): one.facts for one in labelled.sessions() if one.real}
    handoffs = {"earmark": _brief, "prompts": scorer.prompts_and_tail, "tail": scorer.tail}
    with scratch():
        _parts(scorer, cases)
        _long_sessions(scorer)
        _kinds(scorer, cases, handoffs)
        _estimates(cases)
        _plot(
            {
                name: [_share(scorer, cases, way, budget) for budget in BUDGETS]
                for name, way in handoffs.items()
            }
        )
    _pieces(scorer, cases)
    truth.lines()


@cache
def _answer(file: Path, budget: int) -> dict[str, Any]:
    return json.loads(_earmark("brief", "--transcript", file, "--budget", budget, "--json"))


def _brief(file: Path, budget: int) -> str:
    return _answer(file, budget)["brief"]


def _earmark(*arguments: object) -> str:
    return subprocess.run(
        [EARMARK, *map(str, arguments)], capture_output=True, encoding="utf-8", check=True
    ).stdout


def _share(scorer: Any, cases: Cases, handoff: Handoff, budget: int) -> float:
    facts = scorer.score(cases, handoff, budget)["kinds"]["all"]
    return facts["kept"] / facts["of"]


def _parts(scorer: Any, cases: Cases) -> None:
    def dialogue(file: Path) -> int:
        return sum(len(text) for role, text in scorer.turns(file) if role in ("user", "agent"))

    held_out = [labelled.transcript(one.name) for one in labelled.sessions() if one.real and one.held_out]
    parts = {
        "all sessions": list(cases),
        "those tuned on": [file for file in cases if file not in held_out],
        "those held out": held_out,
        "the eight longest dialogues": sorted(cases, key=dialogue)[-8:],
        "Claude Code's, which peers can read": [file for file in cases if file.name.startswith("claude")],
    }
    row("facts kept, by tokens", [f"{budget:,}" for budget in TARGETS])
    row("target", [f"{target:.0%}" for target in TARGETS.values()])
    for name, files in parts.items():
        part = {file: cases[file] for file in files}
        row(name, [f"{_share(scorer, part, _brief, budget):.1%}" for budget in TARGETS])


def _long_sessions(scorer: Any) -> None:
    """These have no transcript, so their events go straight to capture."""
    for name, held_out in (("long, model-written, tuned on", False), ("long, model-written, held out", True)):
        part = [one for one in labelled.sessions() if not one.real and one.held_out == held_out]
        shares = []
        for budget in TARGETS:
            briefs = [(one, scorer.plain(render(one.subject(), budget).text)) for one in part]
            kept = [
                scorer.kept(fact, brief)
                for one, brief in briefs
                for fact in one.facts
                if fact["kind"] != "stale"
            ]
            shares.append(f"{sum(kept) / len(kept):.1%}")
        row(name, shares)


def _kinds(scorer: Any, cases: Cases, handoffs: dict[str, Handoff]) -> None:
    row("by kind, at 1,500 tokens", [*scorer.KINDS, "all"])
    for name, handoff in handoffs.items():
        kinds = scorer.score(cases, handoff, 1500)["kinds"].values()
        row(name, [f"{kind['kept'] / kind['of']:.0%}" for kind in kinds])


def _estimates(cases: Cases) -> None:
    encoding = bpe_openai.get_encoding("o200k_base")
    sizes = [
        (
            len(encoding.encode(_brief(file, budget), disallowed_special=())),
            _answer(file, budget)["tokens"],
            budget,
        )
        for file in cases
        for budget in BUDGETS
    ]
    ratios = sorted(real / estimate for real, estimate, _ in sizes)
    over = sum(real > budget for real, _, budget in sizes)
    print(
        f"  real tokens over estimated: {ratios[0]:.3f} to {ratios[-1]:.3f},"
        f" median {ratios[len(ratios) // 2]:.3f}; {over} of {len(sizes)} briefs over budget"
    )


def _pieces(scorer: Any, cases: Cases) -> None:
    def paused_in(pieces: int) -> Handoff:
        def handoff(file: Path, budget: int) -> str:
            lines = file.read_bytes().splitlines(keepends=True)
            with scratch() as project:
                copy = project.parent / file.name
                for piece in range(1, pieces + 1):
                    copy.write_bytes(b"".join(lines[: len(lines) * piece // pieces]))
                    # An early piece may hold no prompt yet, and then there is nothing to save.
                    subprocess.run(
                        [EARMARK, "pause", "work", "--transcript", copy], capture_output=True, check=False
                    )
                return _earmark("brief", "work", "--budget", budget)

        return handoff

    growing = {file: facts for file, facts in cases.items() if file.suffix == ".jsonl"}
    once, ten = (_share(scorer, growing, paused_in(pieces), 1500) for pieces in (1, 10))
    print(f"  {len(growing)} sessions paused once keep {once:.1%}; paused in ten pieces, {ten:.1%}")


def _plot(curves: dict[str, list[float]]) -> None:
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    figure = Figure(figsize=(6.4, 3.6), layout="constrained")
    axes = figure.subplots()
    for name, shares in curves.items():
        axes.plot(BUDGETS, [100 * share for share in shares], marker="o", label=name)
    axes.set(xlabel="Budget in tokens", ylabel="Facts kept, %", ylim=(0, 100), xlim=(0, None))
    axes.grid(alpha=0.3)
    axes.legend(loc="lower right")
    # The same figures then give the same file.
    with rc_context({"svg.hashsalt": "earmark", "svg.fonttype": "none"}):
        figure.savefig(PLOT, metadata={"Date": None})
