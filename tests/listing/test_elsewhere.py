"""`resume NAME` from a folder that does not have the thread."""

import pytest

from tests.support import git, store_of
from tests.transcripts import start


@pytest.fixture
def blog(repo, tmp_path, earmark):
    """Another project. The current one has the thread `vat`."""
    earmark("pause", "vat", "-m", "Orders are done", "--for", "2h")
    (folder := tmp_path / "my blog").mkdir()
    return folder


def test_a_thread_is_resumed_in_its_own_project_and_the_brief_says_where(repo, blog, earmark):
    brief = earmark("-C", blog, "resume", "vat").stdout
    assert brief.splitlines()[0] == f"This work is in another folder: {repo}" and "Orders are done" in brief
    assert not earmark.json("list")[0]["held"]
    assert not any(blog.iterdir())


def test_what_matches_here_wins(repo, blog, earmark):
    earmark("-C", blog, "pause", "vat-post", "-m", "Half written")
    assert earmark.json("-C", blog, "resume", "vat")["thread"] == "vat-post"


def test_only_a_whole_name_reaches_another_project(blog, earmark):
    assert "No thread is named" in earmark("-C", blog, "resume", "va", code=1).stderr


def test_a_name_in_several_projects_lists_them(repo, blog, home, earmark):
    earmark("-C", blog, "pause", "vat", "-m", "Half written")
    said = earmark("-C", home, "resume", "vat", code=1).stderr
    assert f"earmark -C {repo} resume vat" in said and f"earmark -C '{blog}' resume vat" in said


def test_a_session_of_another_worktree_is_resumed_by_the_id_shown(repo, earmark):
    git(repo, "worktree", "add", "-q", "../refunds")
    session = start("codex", side := repo.with_name("refunds")).prompt("Round the refunds.").reply("Done.")
    assert session.id[-8:] in earmark("list").stdout and not store_of(repo).exists()
    brief = earmark("resume", session.id[-8:]).stdout
    assert str(side) in brief.splitlines()[0] and "Round the refunds." in brief


def test_an_agent_is_told_where_the_thread_is_and_does_not_join_it(repo, blog, earmark, monkeypatch):
    with monkeypatch.context() as inside:
        inside.setenv("CLAUDE_CODE_SESSION_ID", start("claude", blog).prompt("Go on with vat.").id)
        refused = earmark("-C", blog, "resume", "vat", code=1)
        assert str(repo) in refused.stderr and "Orders are done" not in refused.output
        assert "Orders are done" in earmark("-C", blog, "brief", "vat").stdout
    assert earmark.json("list")[0]["held"]


def test_an_ignored_project_is_not_searched(repo, blog, home, earmark):
    (home / ".config/earmark").mkdir(parents=True)
    (home / ".config/earmark/config.toml").write_text(f"ignore = ['{repo}']", encoding="utf-8")
    assert "No thread is named" in earmark("-C", blog, "resume", "vat", code=1).stderr


@pytest.mark.parametrize("command", ["show", "log"])
def test_a_thread_is_read_from_another_project(blog, earmark, command):
    assert "Orders are done" in earmark("-C", blog, command, "vat").stdout


@pytest.mark.parametrize("command", ["park vat", "delete vat --yes", "send vat Hello", "export vat"])
def test_other_commands_say_where_the_thread_is_and_leave_it_alone(repo, blog, earmark, command):
    before = earmark.json("list")
    said = earmark("-C", blog, *command.split(), code=1).stderr
    assert f"earmark -C {repo} {command.split()[0]}" in said and earmark.json("list") == before


def test_the_brief_of_another_worktrees_thread_says_where_its_branch_is(repo, earmark):
    git(repo, "worktree", "add", "-q", "../refunds")
    earmark("-C", side := repo.with_name("refunds"), "pause", "refunds", "-m", "Halfway.")
    assert f"That branch is in the worktree at {side}." in earmark("resume", "refunds").stdout
