"""How many of the facts that a successor needs a brief keeps, with notes and without.

Notes come from a model. `python -m benchmarks.quality FOLDER` writes each session's prompt there as NAME.txt,
and scores the answers that it finds there as NAME.json. `benchmarks/notes/` has such answers.
"""

import json
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from statistics import median

from benchmarks import labelled
from benchmarks.labelled import HANDOFF, Session
from benchmarks.timing import EARMARK, scratch

NOTES = Path(__file__).with_name("notes")
DEFAULT_LIMIT = 6000


def main(answers: Path | None = None) -> None:
    if not HANDOFF.is_dir():
        print(f"  Skipped: the scorer and the real sessions are not in {HANDOFF}.")
        return
    print(f"  {'':44}{''.join(f'{kind:>10}' for kind in ('all', *labelled.scorer().KINDS))}    tokens")
    real = labelled.real_sessions()
    for label, sessions in (("real", real), ("model-written", labelled.written_sessions())):
        with scratch() as project:
            # Outside git, so that the scratch repository adds no warning of another branch.
            folder = Path(tempfile.mkdtemp(dir=project.parent))
            for session in sessions:
                _pause(folder, session)
            for budget in (None, 1500, 500):
                size = f"{budget:,} tokens" if budget else "default size"
                briefs = [_brief(folder, session, budget) for session in sessions]
                _report(f"{label}, no notes, {size}", sessions, briefs, budget or DEFAULT_LIMIT)
            _with_notes(folder, label, sessions, answers)
    for name in ("prompts_and_tail", "tail"):
        baseline = getattr(labelled.scorer(), name)
        briefs = [baseline(session.transcript, 1500) for session in real]
        _report(f"real, baseline {name}, 1,500 tokens", real, briefs, 1500)
    _in_pieces([session for session in real if session.transcript.suffix == ".jsonl"])


def _with_notes(folder: Path, label: str, sessions: list[Session], answers: Path | None) -> None:
    if answers:
        for session in sessions:
            prompt = _earmark(folder, "summarize", session.name, "--dry-run")
            (answers / f"{session.name}.txt").write_text(prompt, encoding="utf-8")
    answered = [session for session in sessions if ((answers or NOTES) / f"{session.name}.json").exists()]
    failed_checks = 0
    for session in answered:
        notes = (answers or NOTES) / f"{session.name}.json"
        source = ("--session", session.name) if session.events else ("--transcript", session.transcript)
        paused = _earmark(folder, "pause", session.name, *source, "--notes", notes, "--json")
        failed_checks += len(json.loads(paused)["failed_checks"])
    if answered:
        briefs = [_brief(folder, session, None) for session in answered]
        _report(f"{len(answered)} {label}, with notes", answered, briefs, 1500)
        print(f"    {failed_checks} of their quotations and paths failed the check")


def _in_pieces(sessions: list[Session]) -> None:
    """Checkpoints save a session a little at a time, which must not cost the brief anything."""
    for pieces in (1, 10):
        briefs = []
        for session in sessions:
            lines = session.transcript.read_bytes().splitlines(keepends=True)
            with scratch() as project:
                folder = Path(tempfile.mkdtemp(dir=project.parent))
                copy = folder / session.transcript.name
                for piece in range(1, pieces + 1):
                    copy.write_bytes(b"".join(lines[: len(lines) * piece // pieces]))
                    # An early piece may hold no prompt yet, and then there is nothing to save.
                    _earmark(folder, "pause", session.name, "--transcript", copy, check=False)
                briefs.append(_brief(folder, session, None))
        _report(f"{len(sessions)} real, saved in {pieces}, default size", sessions, briefs, DEFAULT_LIMIT)


def _pause(folder: Path, session: Session) -> None:
    if session.events:
        labelled.save_events(folder, session)
    else:
        _earmark(folder, "pause", session.name, "--transcript", session.transcript)


def _brief(folder: Path, session: Session, budget: int | None) -> str:
    return _earmark(folder, "brief", session.name, *(("--budget", budget) if budget else ()))


def _earmark(folder: Path, *arguments: object, check: bool = True) -> str:
    command = [EARMARK, *map(str, arguments)]
    return subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8", check=check).stdout


def _report(label: str, sessions: list[Session], briefs: list[str], limit: int) -> None:
    """Print the share of facts kept by kind, and the median size. Text past the limit does not count."""
    scorer = labelled.scorer()
    kept, total, sizes = Counter(), Counter(), []
    for session, brief in zip(sessions, briefs, strict=True):
        tokens = scorer.encode(brief)
        sizes.append(len(tokens))
        text = scorer.plain(scorer.ENCODING.decode(tokens[:limit]))
        for fact in session.facts:
            total.update(["all", fact["kind"]])
            kept.update(["all", fact["kind"]] if scorer.kept(fact, text) else [])
    shares = "".join(f"{kept[kind] / max(total[kind], 1):10.1%}" for kind in ("all", *scorer.KINDS))
    over = sum(size > limit for size in sizes)
    print(f"  {label:44}{shares}{median(sizes):10,.0f}{f'  ({over} over)' if over else ''}", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
