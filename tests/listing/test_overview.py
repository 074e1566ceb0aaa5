"""The rows of unfinished work, and how `list` prints them."""

import json
import os
import stat
import sys

import pytest

from earmark.cli.output import width_of
from earmark.holds import hold
from earmark.listing import cache
from earmark.listing.list_ import unfinished_work
from earmark.project import Project
from tests.support import ago, commit, git, holding, store_of
from tests.transcripts import start


def worked(folder, title, *, hours=1, agent="claude", **how):
    session = start(agent, folder, at=ago(hours=hours), **how)
    return session.prompt(f"Work on {title}.").edit("vat.py").reply("Done.").title(title)


def rows(folder, **options):
    return [row for work in unfinished_work(Project(folder), **options) for row in work.rows]


@pytest.fixture
def caches(home):
    return home / ".local/share/earmark/overview"


@pytest.mark.parametrize(
    ("end", "waiting", "state"),
    [
        (lambda s: s.reply("**Rounded.**\n\nSee [it](https://example.com/1)."), "", "Said: Rounded. See it."),
        (lambda s: s.reply("It works. Shall I commit?"), "question", "Asks: Shall I commit?"),
        (lambda s: s.reply("Testing now.").run("make", None), "cut-off", "Cut off: Testing now."),
        (lambda s: s.wait(minutes=59).run("make", None), "", "In mid-turn"),
        (lambda s: s.interrupt(), "", "Interrupted"),
        (lambda s: s.limit(ago(minutes=5)), "limit", "Stopped at a usage limit, which has reset"),
        (lambda s: s.limit(ago(hours=-2)), "", "At a usage limit until"),
    ],
)
def test_a_row_says_where_the_session_stopped(repo, end, waiting, state):
    end(worked(repo, "VAT").prompt("Now the credit notes."))
    (row,) = rows(repo)
    assert row.waiting == waiting and row.state.startswith(state)


def test_what_waits_comes_first_and_the_rest_by_its_last_event(repo):
    os.utime(worked(repo, "Touched", hours=9).path)
    worked(repo, "Asking", hours=30).reply("Shall I commit?")
    worked(repo, "Newest", hours=2)
    assert [row.title for row in rows(repo)] == ["Asking", "Newest", "Touched"]


def test_a_failed_wake_waits_for_the_user(repo, earmark):
    worked(repo, "VAT", hours=9)
    earmark("pause", "vat")
    worked(repo, "Newest")
    project = Project(repo)
    hold.write(
        project.store, hold.Hold(id="1", thread=project.active.id, until=ago(hours=1), error="No login")
    )
    assert [row.waiting for row in rows(repo)] == ["failed-wake", ""]
    assert "Wake failed: No login" in earmark("list").stdout


def test_sessions_are_ordered_by_their_last_event(repo, earmark):
    os.utime(worked(repo, "Touched", hours=9).path)
    worked(repo, "Newest", hours=2)
    assert [row["title"] for row in earmark.json("sessions")] == ["Newest", "Touched"]


def test_a_thread_shows_its_next_step_until_work_goes_on(repo, earmark):
    session = worked(repo, "VAT")
    earmark("pause", "vat", "--notes", "-", stdin=json.dumps({"stopped": "Orders round.", "next": "Refunds"}))
    assert rows(repo)[0].state == "Next: Refunds"
    session.wait(hours=2).prompt("Go on.").reply("Which currency?")
    assert [(row.name, row.state) for row in rows(repo)] == [("vat", "Asks: Which currency?")]


@pytest.mark.parametrize(
    ("branch", "prompts", "title", "name"),
    [
        ("main", ["Hello!", "12", "ok, round the totals"], "round the totals", "round-totals"),
        ("main", ["Buenos días", "Redondea los totales"], "Redondea los totales", "redondea-los-totales"),
        ("fix/vat", ["Round the totals"], "Vat · Round the totals", "fix-vat"),
        ("main", ["12", "13"], "12", "claude-session"),
    ],
)
def test_untitled_work_goes_by_its_branch_or_first_request(repo, earmark, branch, prompts, title, name):
    git(repo, "checkout", "-qB", branch)
    session = start("claude", repo, branch=branch)
    for prompt in prompts:
        session.prompt(prompt).reply("Yes.")
    assert rows(repo)[0].title == title
    assert earmark.json("pause")["thread"] == name


def test_a_slash_command_is_no_title(repo):
    command = "<command-name>/plan</command-name>\n<command-args>12</command-args>"
    start("claude", repo).prompt(command).edit("plan.md").prompt("Round the totals.").reply("Done.")
    assert rows(repo)[0].title == "Round the totals."


def test_every_worktree_is_listed_with_its_folder(repo, earmark):
    git(repo, "worktree", "add", "-q", "../refunds")
    worked(side := repo.with_name("refunds"), "Refunds")
    assert [(row.title, row.root, row.folder) for row in rows(repo)] == [("Refunds", repo, side)]
    assert [row["folder"] for row in earmark.json("sessions")] == [str(side)]
    assert earmark.json("list") == []


def test_a_project_that_was_never_paused_is_listed_and_gets_no_store(repo, tmp_path, home, earmark):
    (plain := tmp_path / "plain").mkdir()
    worked(repo, "VAT", hours=2)
    session = worked(plain, "Essay", agent="codex")
    first, second = earmark.json("list", "--all-projects")
    assert (first["thread"], first["session"], first["project"]) == (None, session.id, str(plain))
    assert second["title"] == "VAT"
    outside = earmark("-C", home).stdout
    assert "Essay" in outside and "VAT" in outside
    assert not store_of(repo).exists() and not any(plain.iterdir())


def test_an_ignored_project_is_only_listed_inside_it_and_never_cached(repo, home, earmark):
    worked(repo, "Walrus")
    earmark("pause")
    earmark("list")
    (home / ".config/earmark").mkdir(parents=True)
    (home / ".config/earmark/config.toml").write_text(f"ignore = ['{repo}']", encoding="utf-8")
    assert earmark.json("list", "--all-projects") == earmark.json("sessions", "--all-projects") == []
    assert "walrus" in earmark("list").stdout
    assert not holding(home / ".local/share/earmark/overview", "Walrus")


def test_a_session_in_an_ignored_folder_of_the_project_is_not_cached(repo, home, earmark):
    (repo / "private").mkdir()
    worked(repo / "private", "Walrus")
    (home / ".config/earmark").mkdir(parents=True)
    (home / ".config/earmark/config.toml").write_text(f"ignore = ['{repo / 'private'}']", encoding="utf-8")
    assert "Walrus" in earmark("list").stdout
    assert not holding(home / ".local/share/earmark", "Walrus")


def test_merged_and_idle_threads_come_with_the_command_that_closes_them(repo, earmark):
    worked(repo, "Old", hours=24 * 30)
    earmark("pause", "old")
    git(repo, "checkout", "-qb", "shipped")
    commit(repo, "shipped.py")
    worked(repo, "Shipped", branch="shipped", hours=0)
    earmark("pause", "shipped")
    assert "Merged" not in earmark("list").stdout
    git(repo, "checkout", "-q", "main")
    git(repo, "merge", "-q", "shipped")
    commands = [line.partition(": earmark ")[2] for line in earmark("list").stdout.splitlines()[-2:]]
    assert commands == ["park shipped --status done", "park old"]
    for command in commands:
        earmark(*command.split())
    assert rows(repo) == []


@pytest.mark.parametrize("is_deleted", [False, True])
@pytest.mark.parametrize("how", ["merge", "squash", "rebase", "only in part"])
def test_a_branch_counts_as_merged_however_its_work_got_in(repo, earmark, how, is_deleted):
    git(repo, "checkout", "-qb", "shipped")
    commit(repo, "shipped.py", "one\n")
    commit(repo, "shipped.py", "one\ntwo\n")
    earmark("pause", "shipped", "-m", "In review.")
    git(repo, "checkout", "-q", "main")
    commit(repo, "other.py")
    if how == "merge":
        git(repo, "merge", "-q", "--no-edit", "shipped")
    elif how == "squash":
        commit(repo, "shipped.py", "one\ntwo\n")
    else:
        git(repo, "cherry-pick", "main..shipped" if how == "rebase" else "shipped~")
    if is_deleted:
        git(repo, "branch", "-qD", "shipped")
    assert ("park shipped --status done" in earmark("list").stdout) == (how != "only in part")


def test_a_session_on_a_merged_branch_is_left_out_only_after_a_day(repo):
    git(repo, "checkout", "-qb", "shipped")
    commit(repo, "shipped.py")
    git(repo, "branch", "-f", "main")
    worked(repo, "Shipped", branch="shipped", hours=30)
    later = worked(repo, "Follow-up", branch="shipped")
    assert [row.session.key for row in rows(repo)] == [later.key]


def test_the_list_says_which_agent_is_at_its_limit(repo, earmark):
    worked(repo, "VAT", agent="codex").prompt("Go on.").limit(ago(hours=-2))
    assert "Codex is at its limit until" in earmark("list").stdout


@pytest.mark.parametrize("command", ["list", "list --all-projects", "sessions --all-projects", "log"])
def test_tables_fit_80_columns(repo, earmark, command):
    name = "n" * 64
    worked(repo, "A very long title " * 9, hours=3)
    earmark("pause", name, "-m", "Stopped at great length. " * 9)
    (folder := repo / ("倉庫" * 30)).mkdir()
    git(folder, "init", "-q")
    for place in (repo, folder):
        worked(place, "合計の丸めを直す" * 9, branch="機能/" + "長" * 40).reply("続けますか" * 30 + "？")
    text = earmark(*command.split(), *([name] if command == "log" else [])).stdout
    assert max(map(width_of, text.splitlines())) <= 80
    assert name in text or not command.startswith("list")


def test_a_transcript_is_read_again_only_when_it_changes(repo, monkeypatch):
    session, read, reading = worked(repo, "VAT"), [], cache.read_progress
    monkeypatch.setattr(cache, "read_progress", lambda *given: read.append(1) or reading(*given))
    assert rows(repo) == rows(repo) and len(read) == 1
    session.reply("More?")
    assert rows(repo)[0].waiting == "question"


def test_the_cache_is_redacted_private_and_may_be_damaged(repo, caches):
    token = "ghp_" + "a1B2c3D4e5F6" * 3
    start("claude", repo).prompt(f"Log in with {token} now.").reply(f"Used {token}.")
    before = rows(repo)
    (file,) = caches.iterdir()
    assert not holding(caches, token)
    assert sys.platform == "win32" or stat.S_IMODE(file.stat().st_mode) == 0o600
    file.write_text("{")
    assert rows(repo) == before


@pytest.mark.parametrize(
    "erase",
    [["forget", "--match", "the code is Walrus", "--purge"], ["delete", "open-door-code-walrus", "--yes"]],
)
def test_what_was_erased_leaves_the_cache_and_the_name(repo, home, earmark, erase):
    start("claude", repo).prompt("Open door, the code is Walrus").reply("So the code is Walrus.")
    assert earmark.json("pause")["thread"] == "open-door-code-walrus"
    earmark("list")
    earmark(*erase)
    assert not holding(home / ".local", "Walrus")
    assert "walrus" not in earmark("list", "--all-projects").stdout.lower()


def test_a_retracted_reply_is_not_shown(repo, earmark):
    worked(repo, "VAT").prompt("And the door?").reply("The door is unlocked.")
    earmark("pause")
    earmark("forget", "--match", "door is unlocked")
    assert "unlocked" not in earmark("list").stdout
