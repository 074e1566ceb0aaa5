import shutil
from datetime import UTC, datetime, timedelta

import pytest

from earmark.project import Project
from earmark.sessions.save import save_session
from tests.support import git
from tests.transcripts import start


@pytest.fixture
def notes(repo, tmp_path, earmark):
    """A project outside git, paused after the one in git."""
    earmark("pause", "vat", "-m", "Orders are done", "--for", "2h")
    (folder := tmp_path / "日記").mkdir()
    earmark("-C", folder, "pause", "essay", "-m", "Half written")
    return folder


@pytest.fixture
def listed(earmark, home):
    def rows(*more):
        found = earmark.json("-C", home, "list", "--all-projects", *more)
        return [(row["project"], row["thread"]) for row in found]

    return rows


def test_every_project_is_listed_from_anywhere_newest_first(repo, notes, earmark, listed):
    assert listed() == [(str(notes), "essay"), (str(repo), "vat")]
    assert earmark.json("list", "--all-projects")[1].items() > earmark.json("list")[0].items()
    text = earmark("list", "--all-projects").stdout
    assert text.index(notes.name) < text.index("essay") < text.index(repo.name) < text.index("2h left")


def test_parked_threads_need_all(repo, notes, earmark, listed):
    earmark("pause", "vat", "-m", "Later", "--status", "parked")
    assert listed() == [(str(notes), "essay")]
    assert listed("--all") == [(str(repo), "vat"), (str(notes), "essay")]


def test_worktrees_are_one_project_which_outlives_them(repo, tmp_path, earmark, listed):
    git(repo, "worktree", "add", "-q", tmp_path / "side")
    earmark("-C", tmp_path / "side", "pause", "side", "-m", "Begun")
    git(repo, "worktree", "remove", tmp_path / "side")
    assert listed() == [(str(repo), "side")]


def test_a_missing_project_is_reported_once_and_may_come_back(repo, notes, tmp_path, earmark, listed):
    notes.rename(tmp_path / "unplugged")
    assert f"{notes} are no longer there" in earmark("list", "--all-projects").stderr
    assert earmark("list", "--all-projects").stderr == ""
    assert listed() == [(str(repo), "vat")]
    (tmp_path / "unplugged").rename(notes)
    assert (str(notes), "essay") in listed()


@pytest.mark.parametrize("command", [["resume", "essay"], ["list", "--all-projects"]])
def test_a_moved_project_is_found_again(repo, notes, tmp_path, earmark, listed, command):
    moved = notes.rename(tmp_path / "moved")
    earmark("-C", moved, *command)
    assert listed() == [(str(moved), "essay"), (str(repo), "vat")]


def test_a_chosen_store_is_listed_with_or_without_its_variable(
    repo, notes, tmp_path, earmark, listed, monkeypatch
):
    monkeypatch.setenv("EARMARK_DIR", str(tmp_path / "chosen"))
    earmark("pause", "elsewhere", "-m", "Begun")
    expected = [(str(repo), "elsewhere"), (str(notes), "essay"), (str(repo), "vat")]
    assert listed() == expected
    monkeypatch.delenv("EARMARK_DIR")
    assert listed() == expected


def test_adopting_what_hooks_saved_leaves_no_missing_project(tmp_path, earmark):
    (folder := tmp_path / "plain").mkdir()
    session = (
        start("claude", folder, at=datetime.now(UTC) - timedelta(hours=1)).prompt("Write.").reply("Done.")
    )
    save_session(Project(folder, explicit=False), session.transcript, "checkpoint")
    earmark("-C", folder, "pause", "essay")
    result = earmark("list", "--all-projects")
    assert "essay" in result.stdout and result.stderr == ""


def test_one_damaged_project_or_entry_hides_no_other(repo, notes, home, earmark):
    shutil.rmtree(notes / ".earmark/records")
    (notes / ".earmark/records").write_text("")
    (home / ".local/share/earmark/register/torn.json").write_text("{")
    result = earmark("list", "--all-projects")
    assert "vat" in result.stdout
    assert f"Skipping {notes}" in result.stderr and "torn.json" in result.stderr


def test_a_pause_works_where_the_register_cannot_be_written(repo, notes, home, earmark):
    shutil.rmtree(register := home / ".local/share/earmark/register")
    register.write_text("")
    assert earmark.json("pause", "other", "-m", "Begun")["snapshot"]
