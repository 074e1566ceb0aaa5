"""Each printed way back is run, split as a shell would split it."""

import shlex

import pytest

from earmark.conversation.contents import Contents
from earmark.notes.current import current_items
from earmark.project import Project
from tests.transcripts import start


@pytest.fixture
def session(repo, earmark):
    earmark("pause", "docs", "-m", "Halfway through the manual.")
    session = start("claude", repo).prompt("Round VAT. Never touch migrations/.").reply("Done.")
    earmark("pause", "vat")
    earmark("note", "goal", "Round VAT per line")
    earmark("note", "task", "it's $HOME's `turn`", "--status", "in-progress")
    return session


def state(repo):
    """Return what each thread that has anything holds, and whose further work it gets."""
    project = Project(repo)
    return {
        thread.name: (
            thread.status,
            thread.joined,
            sorted((one.kind, one.text, one.status) for one in current_items(Contents(project, thread))),
        )
        for thread in project.threads
        if thread.snapshot_infos
    }


def ways_back(result):
    return [
        shlex.split(line.partition(": earmark ")[2])
        for line in result.stderr.splitlines()
        if ": earmark " in line
    ]


@pytest.mark.parametrize(
    "command",
    [
        "move vat tax",
        "move vat docs --session SESSION",
        "move vat tax --session SESSION",
        "pause docs --session SESSION",
        "pause tax --session SESSION",
        "pause docs --status done",
        "park vat docs",
        "wrapup vat --yes",
        "note goal 'Something else'",
        "note decision 'Use Decimal' --thread docs",
        "note task \"it's $HOME's `turn`\" --status done",
        "forget --match HOME",
    ],
)
def test_the_printed_command_undoes_the_change(session, repo, earmark, command):
    before = state(repo)
    (way_back,) = ways_back(earmark(*shlex.split(command.replace("SESSION", session.id))))
    assert state(repo) != before
    earmark(*way_back)
    assert state(repo) == before


def test_a_session_that_returns_to_a_thread_is_put_back_without_its_earlier_work(session, repo, earmark):
    earmark("pause", "docs", "--session", session.prompt("Write the index.").reply("Done.").id)
    before = state(repo)
    earmark(*ways_back(earmark("pause", "vat", "--session", session.id))[0])
    assert state(repo) == before


def test_a_session_whose_automatic_thread_was_merged_is_split_off_again(session, repo, earmark):
    other = start("codex", repo).prompt("Count zebras.").reply("Three.")
    earmark("pause", "--session", other.id)
    before = state(repo)
    earmark(*ways_back(earmark("pause", "docs", "--session", other.id))[0])
    after = state(repo)
    assert after["docs"] == before["docs"] and after["count-zebras-2"] == before["count-zebras"]


def test_the_way_back_keeps_the_folder_that_was_given(session, repo, earmark, monkeypatch):
    monkeypatch.chdir(repo.parent)
    before = state(repo)
    earmark(*ways_back(earmark("-C", repo.name, "park", "vat"))[0])
    assert state(repo) == before


@pytest.mark.parametrize(
    "command",
    [
        "move vat docs --merge",
        "forget --match migrations",
        "note rule 'Never touch migrations/.'",
        "archive --days 0",
        "pause vat -m More",
        "park vat --json",
        "move vat tax --json",
    ],
)
def test_none_is_printed_where_none_would_work_or_in_json(session, earmark, command):
    assert ways_back(earmark(*shlex.split(command))) == []


@pytest.mark.parametrize("command", ["move", "forget", "archive", "delete"])
def test_the_help_says_what_cannot_be_undone(earmark, command):
    said = " ".join(earmark("help", command).stdout.split())
    assert "cannot be undone" in said or "No command undoes" in said


def test_a_resume_that_moves_the_calling_session_can_be_undone(session, repo, earmark, monkeypatch):
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", session.id)
    before = state(repo)
    resumed = earmark("resume", "docs")
    assert state(repo) != before and "Undo" not in resumed.stdout
    earmark(*ways_back(resumed)[0])
    assert state(repo) == before
