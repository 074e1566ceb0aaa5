"""Tracked files: their stored names, and what is kept of deleted ones."""

import json
import shutil
from datetime import timedelta

import pytest

from tests.support import git, holding, store_of


@pytest.fixture
def a_month_later(monkeypatch):
    monkeypatch.setattr("earmark.layouts.tracked._KEEP_DELETED_FOR", timedelta(days=-1))


def tracked_files(project):
    return json.loads((store_of(project.root) / "local/layouts.json").read_bytes())


def save(project, times):
    for number in range(times):
        project.pause("vat", "--layout", "supercodex", discoveries=[f"Finding {number} of {times}"])


def test_tracked_files_keep_their_stored_field_names(project):
    save(project, 2)
    project.pause("vat", "--layout", "ei", stopped="Here")
    entries = tracked_files(project).values()
    assert {"known_as", "follows", "state", "files"} <= {name for entry in entries for name in entry}
    assert all(set(entry["versions"][0]) >= {"digest", "stamp"} for entry in entries)


def test_deleted_files_are_untracked_only_after_a_month(project, request):
    save(project, 5)
    shutil.rmtree(project.root / ".codex")
    save(project, 1)
    assert len(tracked_files(project)) > 1
    request.getfixturevalue("a_month_later")
    save(project, 2)
    assert len(tracked_files(project)) == len(project.files(".codex/**/*.md")) == 3


def test_a_removed_worktree_is_untracked_and_another_is_not(project, a_month_later):
    save(project, 1)
    git(project.root, "add", ".")
    git(project.root, "commit", "-qm", "Save")
    for name in ("kept", "removed"):
        git(project.root, "worktree", "add", "-q", f"../{name}")
        project.run("-C", f"../{name}", "import")
    git(project.root, "worktree", "remove", "../removed")
    save(project, 2)
    assert {key.partition("\n")[0] for key in tracked_files(project)} == {"", "kept"}


@pytest.mark.parametrize("added", ["", "- A line from a colleague\n"])
def test_a_file_that_comes_back_restores_nothing_forgotten_or_purged(project, a_month_later, added):
    project.pause("vat", "--layout", "supercodex", discoveries=["Try walrus9", "Cents drift", "It rounds"])
    (name,) = project.files(".codex/**/*.md")
    text = project.read(name)
    (project.root / name).unlink()
    project.run("forget", "--match", "walrus9", "--purge")
    project.run("forget", "--match", "Cents drift")
    project.pause("vat", "--layout", "context", rules=["Never touch the till"])
    project.write(name, text.replace("## Open Questions\n", f"## Open Questions\n{added}"))
    project.run("import")
    assert project.texts("vat", "discovery") == ["It rounds"]
    assert len(project.texts("vat", "question")) == bool(added)
    assert not holding(store_of(project.root), "walrus9")
