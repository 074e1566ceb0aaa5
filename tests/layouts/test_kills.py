"""Killed at any write, a second run ends where one whole run would have."""

import os
import re
import shutil
from itertools import count

import pytest

from earmark.layouts import LAYOUTS
from earmark.project import Project

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")


def killed_at(step, project, command):
    """Runs in a child that dies, with no clean-up, just before or after its nth change to the disk."""
    if not (child := os.fork()):
        steps = count()

        def deadly(change):
            def call(*arguments, **options):
                if next(steps) == step:
                    os._exit(9)
                change(*arguments, **options)
                if next(steps) == step:
                    os._exit(9)

            return call

        try:
            os.replace, os.rename, os.unlink = map(deadly, (os.replace, os.rename, os.unlink))
            project.run(*command)
            os._exit(0)
        finally:
            os._exit(1)
    code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert code in (0, 9)
    return code == 9


def outcome(project):
    """Without what depends on the clock."""
    opened = Project(project.root)
    threads = {
        thread.name: (
            thread.status,
            len(thread.archived),
            sorted((item.kind, item.text, item.status, item.label) for item in opened.items(thread)),
        )
        for thread in opened.threads
    }
    files = sorted(
        re.sub(r"[\d:.T+Z_-]{8,}", "", f"{name}\n{project.read(name)}") for name in project.files()
    )
    return (
        threads,
        files,
        [
            (row["held"], row["queued"])
            for row in sorted(project.run.json("list"), key=lambda row: row["thread"])
        ],
    )


def to_export(name):
    def prepare(project):
        project.has(name).write(".ai-workspace/context_history/.snapshot_index.yml", "")
        project.run("import")
        thread = {"onebrain": "fix-labels", "ei": "mira", "context": "stock", "aisdlc": "refunds"}.get(
            name, "feature-photos"
        )
        project.pause(thread, "--status", "parked", stopped="One. Two. Three.", rules=["Be brief"])
        return "export", thread, "--layout", name

    return prepare


def to_import(*names):
    return lambda project: project.has(*names) and ("import",)


def to_absorb_an_edit(project):
    project.keeps("context").pause(
        "stock", next=["Count", "Weigh"], decisions=["Poll the feed hourly", "Use CSV"]
    )
    for old, new in (
        ("hourly", "daily"),
        ("  - Use CSV\n", ""),
        ("- Weigh", "- Pack it up"),
        ("exploring", "parked"),
    ):
        project.edit("**/CONTEXT*", old, new)
    return ("import",)


def after_import(name, *command):
    def prepare(project):
        project.has(name).write(
            ".ai-workspace/context_history/.snapshot_index.yml", "- id: snapshot-2026-01-12-09-40-21\n"
        )
        project.run("import")
        for path in project.root.glob("07-logs/checkpoint/*"):
            os.utime(path, (1_700_000_060, 1_700_000_060))
        return command

    return prepare


CASES = {
    "import": to_import("onebrain", "context"),
    "import-tasks-and-queue": to_import("aisdlc", "ei", "supercodex"),
    "import-an-edit": to_absorb_an_edit,
    **{f"export-{name}": to_export(name) for name in LAYOUTS},
    "wrapup": after_import("onebrain", "wrapup", "--yes"),
    "wrapup-keep-open": after_import("onebrain", "wrapup", "--keep-open"),
    "wrapup-other-layout": after_import("context", "wrapup", "stock", "--layout", "context"),
    "archive": after_import("aisdlc", "archive"),
}


@pytest.mark.parametrize("case", CASES)
def test_a_second_run_finishes_the_job(project, tmp_path, case):
    command = CASES[case](project)
    shutil.copytree(project.root, tmp_path / "start")
    project.run(*command)
    expected = outcome(project)
    # Dying after one change is much like dying before the next, so only a stress run tries both.
    for step in count(0, 1 if os.environ.get("STRESS") else 2):
        for entry in project.root.iterdir():
            shutil.rmtree(entry) if entry.is_dir() else entry.unlink()
        shutil.copytree(tmp_path / "start", project.root, dirs_exist_ok=True)
        if not killed_at(step, project, command):
            break
        project.run(*command)
        assert outcome(project) == expected, f"killed at step {step}"
    assert step > 2
