"""Projects to break a command in. Each function prepares the current folder and returns the command."""

import json
import os
import shutil
from functools import partial
from pathlib import Path

from earmark.layouts import LAYOUTS
from tests.support import ROOT, Earmark, ago, git
from tests.transcripts import start

SECRET = "Walrus-Marmalade-Tuesday"
UNSAVED_PROMPT = "Always run the linter."
MESSAGE = "Credit notes are next."
IMPORTED_THREADS = {
    "onebrain": "fix-labels",
    "ei": "mira",
    "context": "stock",
    "aisdlc": "refunds",
    "supercodex": "feature-photos",
}
LONG_AGO = 1_700_000_000
earmark = Earmark()


def on_held_thread(*command):
    """The thread has a hold, a queue, a secret, and a turn that is not saved yet."""
    session = start("claude", Path.cwd(), at=ago(hours=3)).prompt("Round VAT. Never touch migrations/.")
    session.run(f"deploy {SECRET}").reply(f"The cause is that {SECRET} has expired.")
    earmark("pause", "vat", "--for", "2h")
    for message in ("First message.", f"Second message, with {SECRET}."):
        earmark("send", "vat", message)
    session.prompt(UNSAVED_PROMPT).reply("Understood.")
    return command


def install():
    command = on_held_thread("install", "claude", "codex", "gemini", "opencode")
    (Path.home() / ".claude" / "settings.json").write_text('{"model": "mine"}\n')
    return command


def sync():
    command = on_held_thread("sync", "../remote.git", "--events")
    git(".", "init", "-q", "--bare", "../remote.git")
    git(".", "clone", "-q", ".", "../other")
    earmark("-C", "../other", "pause", "elsewhere", "-m", "On the other machine.")
    earmark("-C", "../other", "sync", "../remote.git")
    return command


def import_layouts(*layouts):
    for layout in layouts:
        shutil.copytree(ROOT / "tests/fixtures/layouts" / layout, ".", dirs_exist_ok=True)
    for path in Path().rglob("*.*"):
        os.utime(path, (LONG_AGO, LONG_AGO))
    return ("import",)


def import_an_edit():
    Path(".earmark.toml").write_text('[layouts]\nkeep = ["context"]\n')
    notes = {"next": ["Count", "Weigh"], "decisions": ["Poll the feed hourly", "Use CSV"]}
    earmark("pause", "stock", "--notes", "-", stdin=json.dumps(notes))
    (file,) = Path().rglob("CONTEXT*")
    text = file.read_text(encoding="utf-8")
    edits = {"hourly": "daily", "  - Use CSV\n": "", "- Weigh": "- Pack it up", "exploring": "parked"}
    for old, new in edits.items():
        assert old in text
        text = text.replace(old, new)
    file.write_text(text, encoding="utf-8")
    return ("import",)


def after_import(layout, *command):
    import_layouts(layout)
    index = Path(".ai-workspace/context_history/.snapshot_index.yml")
    index.parent.mkdir(parents=True, exist_ok=True)
    index.write_text("- id: snapshot-2026-01-12-09-40-21\n")
    earmark("import")
    for path in Path().glob("07-logs/checkpoint/*"):
        os.utime(path, (LONG_AGO + 60, LONG_AGO + 60))
    return command


def export(layout):
    thread = IMPORTED_THREADS[layout]
    command = after_import(layout, "export", thread, "--layout", layout)
    notes = {"stopped": "One. Two. Three.", "rules": ["Be brief"]}
    earmark("pause", thread, "--status", "parked", "--notes", "-", stdin=json.dumps(notes))
    return command


SCENARIOS = {
    "pause": partial(on_held_thread, "pause", "checkout", "-m", MESSAGE, "--status", "building"),
    "send": partial(on_held_thread, "send", "vat", "Third message."),
    "resume": partial(on_held_thread, "resume", "vat"),
    "purge": partial(on_held_thread, "forget", "--match", SECRET, "--purge"),
    "sync": sync,
    "install": install,
    "import": partial(import_layouts, "onebrain", "context"),
    "import-tasks-and-queue": partial(import_layouts, "aisdlc", "ei", "supercodex"),
    "import-an-edit": import_an_edit,
    "export-session": partial(on_held_thread, "export", "vat", "--layout", "context"),
    **{f"export-{layout}": partial(export, layout) for layout in LAYOUTS},
    "wrapup": partial(after_import, "onebrain", "wrapup", "--yes"),
    "wrapup-keep-open": partial(after_import, "onebrain", "wrapup", "--keep-open"),
    "wrapup-other-layout": partial(after_import, "context", "wrapup", "stock", "--layout", "context"),
    "archive": partial(on_held_thread, "archive", "--days", "0"),
    "archive-files": partial(after_import, "aisdlc", "archive"),
}
