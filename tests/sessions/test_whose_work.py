"""Which sessions a thread takes its work from, and on which branch that work was."""

import pytest

from earmark.pause import PauseRequest, pause
from earmark.project import Project
from tests.support import ago, commit, git
from tests.transcripts import AGENTS, start


def gift_cards(repo, agent="claude", **options):
    return start(agent, repo, at=ago(hours=2), **options).prompt("Add gift cards.").reply("Done.")


def unrelated(repo):
    return start("claude", repo, at=ago(minutes=5)).prompt("Explain the quokka report.").reply("It counts.")


def branches(earmark):
    return [row["branch"] for row in earmark.json("list")]


@pytest.mark.parametrize("flags", [[], ["--status", "parked"], ["--for", "2h"], ["-m", "Wired."], ["--yes"]])
def test_naming_a_thread_saves_its_own_sessions_and_says_what_was_left_out(repo, earmark, flags):
    own = gift_cards(repo)
    earmark("pause", "gift")
    own.prompt("Now the expiry.").reply("Added.")
    other = unrelated(repo).transcript.id[-8:]
    assert f"earmark pause gift --session {other}" in earmark("pause", "gift", *flags).stdout
    own.path.unlink()
    assert earmark.brief_has(["expiry", "quokka"], "gift", "--full") == ["expiry"]
    earmark("pause", "gift", "--session", other)
    assert earmark.brief_has(["quokka"], "gift")


def test_naming_a_thread_saves_its_earlier_sessions_too(repo, earmark):
    first = gift_cards(repo)
    earmark("pause", "gift")
    earmark("pause", "gift", "--transcript", unrelated(repo).path)
    first.prompt("Now the expiry.").reply("Added.")
    earmark("pause", "gift")
    first.path.unlink()
    assert earmark.brief_has(["expiry"], "gift")


@pytest.mark.parametrize("answer", [True, False])
def test_another_session_joins_on_a_yes(repo, earmark, answer):
    gift_cards(repo)
    earmark("pause", "gift")
    unrelated(repo)
    pause(Project(repo), PauseRequest(thread="gift", confirm_session=lambda question: answer))
    assert bool(earmark.brief_has(["quokka"], "gift")) == answer


@pytest.mark.parametrize("agent", AGENTS)
def test_a_pause_records_the_sessions_branch_and_its_commit(repo, earmark, agent, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setenv("GIT_COMMITTER_DATE", ago(hours=3).isoformat())
        git(repo, "checkout", "-qb", "cards")
        commit(repo, "cards.py")
    gift_cards(repo, agent, branch="cards")
    git(repo, "checkout", "-q", "main")
    (repo / "unrelated.py").touch()
    snapshot = earmark.json("pause", "gift")["snapshot"]
    assert branches(earmark) == ["cards"]
    shown = earmark("show", snapshot).stdout
    assert "Change cards.py" in shown and "unrelated.py" not in shown


def test_a_branch_that_the_session_made_counts_though_its_agent_recorded_only_the_first(repo, earmark):
    session = gift_cards(repo, "codex")
    git(repo, "checkout", "-qb", "cards")
    session.wait(hours=3)
    session.reply("It is on a branch now.")
    earmark("pause", "gift")
    assert branches(earmark) == ["cards"]


def test_a_renamed_branch_is_followed(repo, earmark):
    gift_cards(repo)
    git(repo, "branch", "-m", "trunk")
    earmark("pause", "gift")
    assert branches(earmark) == ["trunk"]


def test_a_message_does_not_move_a_thread_to_the_branch_that_is_checked_out(repo, earmark):
    gift_cards(repo)
    earmark("pause", "gift")
    git(repo, "checkout", "-qb", "hotfix")
    unrelated(repo)
    earmark("pause", "gift", "-m", "Half wired.")
    assert branches(earmark) == ["main"]


@pytest.mark.parametrize("agent", AGENTS)
def test_work_since_the_last_save_is_found_after_the_folder_is_renamed(repo, earmark, agent, monkeypatch):
    session = gift_cards(repo, agent)
    earmark("pause", "gift")
    session.prompt("Now the expiry.").reply("Added.")
    start(agent, repo, at=ago(minutes=5)).prompt("Explain the quokka report.").reply("It counts.")
    monkeypatch.chdir(repo.rename(repo.with_name("store")))
    assert "expiry" in earmark("resume", "gift").stdout
    assert "quokka" in earmark("resume", "quokka").stdout


def test_a_new_project_in_the_old_folder_keeps_its_sessions(repo, earmark, monkeypatch):
    gift_cards(repo)
    earmark("pause", "gift")
    monkeypatch.chdir(repo.rename(repo.with_name("store")))
    repo.mkdir()
    unrelated(repo)
    assert "quokka" not in earmark("sessions").stdout


def test_the_brief_says_that_turns_are_missing_where_the_transcript_is_gone(repo, earmark):
    session = gift_cards(repo)
    earmark("pause", "gift")
    assert not earmark.brief_has(["missing"], "gift")
    session.path.unlink()
    assert earmark.brief_has(["are missing", "gift cards"], "gift") == ["are missing", "gift cards"]
