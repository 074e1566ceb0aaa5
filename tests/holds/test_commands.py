"""Holds, queues and `resume --in`, as a user types them."""

import json
import os
import subprocess
import sys
from datetime import UTC, datetime, timedelta

import pytest

from tests import holding
from tests.holding import RULE
from tests.support import git
from tests.transcripts import start

agents, desk = holding.agents, holding.desk


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_hold_is_echoed_listed_and_lifted_by_resume(desk, earmark):
    said = earmark("pause", "--for", "1h30m").stdout
    earmark("send", "vat", "- first the PDF")
    earmark("send", "vat", "-", stdin="\ufeffthen the changelog\r\n")
    (listed,) = earmark.json("list")
    assert (listed["held"], listed["queued"]) == (True, 2)
    assert f"{datetime.fromisoformat(listed['held_until']).astimezone():%H:%M}" in said
    assert "⏸  vat  1h30m left (2 queued)" in earmark("list").stdout
    assert earmark("status").stdout == "⏸ vat 1h30m left (2 queued)\n"
    assert "first the PDF" not in earmark("brief").stdout

    brief, _, queued = earmark("resume").stdout.partition("## Queued messages")

    assert RULE in brief
    assert queued.endswith("\n- first the PDF\nthen the changelog\n")
    assert earmark("status").stdout == ""
    assert "first the PDF" not in earmark("resume").stdout
    assert "first the PDF" in earmark("queue").stdout
    earmark("queue", "--restore")
    assert earmark.json("resume")["brief"].endswith("then the changelog\n")


@pytest.mark.parametrize(
    ("arguments", "code", "cause"),
    [
        (["--for", "soon"], 1, "not a length of time"),
        (["--for", ""], 1, "not a length of time"),
        (["--until", "2001-01-01T09:00"], 1, "in the past"),
        (["--until", "reset"], 1, "no usage limit"),
        (["--for", "indefinite", "--wake"], 1, "no end"),
        (["2h"], 1, "--for 2h"),
        (["--for", "1h", "--until", "3pm"], 2, "not both"),
        (["--wake"], 2, "needs a time"),
        (["--for", "1h", "--in", "codex"], 2, "add --wake"),
        (["--for", "1h", "--wake", "--dry-run"], 0, "Would hold"),
    ],
)
def test_a_bad_hold_or_a_dry_run_changes_nothing(desk, earmark, tmp_path, arguments, code, cause):
    desk.session.prompt("Now credit notes.").reply("Started.")
    before = files(tmp_path)
    assert cause in earmark("pause", *arguments, code=code).output
    assert files(tmp_path) == before


def test_a_new_thread_can_be_held_with_nothing_to_save(repo, earmark):
    assert "Nothing is queued" in earmark("queue").stdout
    earmark("pause", "later", "--for", "indefinite")
    earmark("send", "later", "Start on the PDF")
    assert earmark("status").stdout == "⏸ later (1 queued)\n"
    assert earmark("resume", "later").stdout.endswith("Start on the PDF\n")


def test_a_second_hold_still_saves(desk, earmark):
    earmark("pause", "--for", "1h")
    desk.session.prompt("Now credit notes.").reply("Started.")
    result = earmark("pause", "--for", "5h", "--json")
    assert json.loads(result.stdout)["snapshot"]
    assert "already held" in result.stderr
    assert "1h left" in earmark("status").stdout


def test_the_queue_is_edited_by_number(desk, earmark):
    desk.send("one", "two", "three", "four\x1b[2J")
    assert "none numbered 5" in earmark("queue", "--drop", 1, "--drop", 5, code=1).stderr
    left = earmark.json("queue", "vat", "--drop", 1, "--drop", 3)["messages"]
    assert [message["text"] for message in left] == ["two", "four"]
    assert "Dropped 2 messages" in earmark("queue", "--clear").stdout
    assert desk.queued == []
    assert "The threads here are vat" in earmark("send", "va", "one", code=1).stderr


def test_wake_runs_what_is_due_from_any_folder_and_tells_of_a_failure(desk, agents, earmark, home):
    assert "No wake is due" in earmark("wake").stdout
    desk.later(hours=-2).hold(length="1h", wake=True)
    agents.will("fail")
    assert "Not logged in" in earmark("-C", home, "wake", code=1).stdout
    assert "Not logged in" in earmark("list").stdout
    assert earmark.json("wake", "--cancel")[0]["outcome"] == "cancelled"


def in_terminal(*arguments):
    ours, theirs = os.openpty()
    command = [sys.executable, "-m", "earmark", "resume", *arguments]
    done = subprocess.run(command, stdin=theirs, stdout=theirs, stderr=subprocess.PIPE, text=True)
    os.close(ours)
    os.close(theirs)
    assert done.returncode == 0, done.stderr


def test_resume_in_starts_an_agent_with_the_brief_the_queue_and_the_arguments(desk, agents):
    desk.hold(length="1h")
    desk.send("Mend the PDF")
    in_terminal("--in", "codex", "--", "--model", "a b")
    (run,) = agents.runs
    assert run["arguments"] == ["--model", "a b", "--", run["prompt"]]
    assert RULE in run["prompt"]
    assert run["prompt"].endswith("</earmark>\n\nMend the PDF")
    assert (desk.waiting.held, desk.queued) == (False, [])
    assert [session.transcript.agent for session in desk.thread.sessions] == ["claude", "codex"]


def test_resume_in_reopens_a_session_that_missed_nothing_without_a_prompt(desk, agents):
    in_terminal("vat", "--in", "claude")
    assert agents.runs[0]["arguments"] == ["--resume", desk.session.id]


@pytest.mark.parametrize(("hours", "fresh"), [(23, True), (25, False)])
def test_within_a_day_a_session_is_reopened_and_a_limited_turn_carried_on(
    repo, agents, earmark, hours, fresh
):
    at = datetime.now(UTC) - timedelta(hours=hours)
    start("claude", repo, at=at).prompt("Round VAT per line.").edit("vat.py").limit()
    earmark("resume", "--in", "claude")
    (run,) = agents.runs
    assert ("--resume" in run["arguments"]) == fresh
    assert ("Carry that turn on" in run["prompt"]) == fresh
    assert ("then wait for the user" in run["prompt"]) != fresh


@pytest.mark.parametrize("behaviour", ["fail", "limit"])
def test_an_agent_that_fails_leaves_the_queue(desk, agents, earmark, behaviour):
    desk.send("one")
    agents.will(behaviour)
    assert "status 1" in earmark("resume", "--in", "codex", code=1).stderr
    assert desk.queued == ["one"]


def test_a_missing_agent_leaves_the_hold(desk, earmark):
    desk.hold(length="1h")
    assert "not installed" in earmark("resume", "--in", "gemini", code=1).stderr
    assert desk.waiting.held


def test_the_agent_starts_in_the_worktree_of_the_branch_which_is_added_only_on_request(repo, agents, earmark):
    git(repo, "switch", "-qc", "fix/vat")
    start("claude", repo, branch="fix/vat").prompt("Round VAT per line.").edit("vat.py").reply("Done.")
    earmark("pause", "vat")
    git(repo, "switch", "-q", "main")
    worktree = repo.with_name("shop-fix-vat")

    assert f"git worktree add {worktree} fix/vat" in earmark("resume", "vat", "--in", "codex", code=1).stderr
    assert not worktree.exists()
    earmark("resume", "vat", "--in", "codex", "--yes")
    earmark("resume", "vat", "--in", "claude")

    assert [run["folder"] for run in agents.runs] == [str(worktree)] * 2
    assert "checked out here" not in agents.runs[0]["prompt"]


@pytest.mark.parametrize("saved", ["Café.\nTea.", "Café.\r\nTea.\r\n", "Café.\rTea.", "\ufeffCafé.\nTea."])
def test_a_message_file_reads_alike_however_it_was_saved(desk, earmark, saved):
    earmark("send", "vat", "-", stdin=saved.encode())
    assert desk.queued == ["Café.\nTea."]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_a_message_in_another_encoding_is_refused_rather_than_garbled(desk, earmark, encoding):
    assert "not UTF-8" in earmark("send", "vat", "-", stdin="Café.".encode(encoding), code=1).stderr
    assert not desk.queued


@pytest.mark.parametrize("command", ["pause vat --for 1h --wake", "resume vat --in codex"])
def test_a_woken_agent_starts_no_other(desk, agents, earmark, monkeypatch, command):
    monkeypatch.setenv("EARMARK_WAKE", "1")
    assert "another" in earmark(*command.split(), code=1).stderr
    assert not agents.runs and not desk.waiting.wake
