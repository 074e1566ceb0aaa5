"""Holds, queues and wakes, as a user types them."""

import json
from datetime import datetime, timedelta

import pytest

from tests import holding
from tests.holding import RULE

agents, vat = holding.agents, holding.vat


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_hold_says_when_it_ends(vat, earmark):
    printed = earmark("pause", "--for", "1h30m").stdout
    assert f"{(vat.now + timedelta(minutes=90)).astimezone():%H:%M}" in printed


def test_list_and_status_show_the_hold_and_the_queue(vat, earmark):
    vat.hold(length="1h30m")
    vat.send("one", "two")
    (listed,) = earmark.json("list")
    assert (listed["held"], listed["queued"]) == (True, 2)
    assert datetime.fromisoformat(listed["held_until"]) == vat.now + timedelta(minutes=90)
    assert "⏸ 1h30m left (2 queued)" in earmark("list").stdout
    assert earmark("status").stdout == "⏸ vat 1h30m left (2 queued)\n"


def test_a_message_may_start_like_a_flag(vat, earmark):
    earmark("send", "vat", "- first the PDF")
    assert vat.queued == ["- first the PDF"]


def test_brief_leaves_the_queue_alone(vat, earmark):
    vat.send("Fix the PDF")
    assert "Fix the PDF" not in earmark("brief").stdout
    assert vat.queued == ["Fix the PDF"]


def test_resume_prints_the_queue_after_the_brief_and_leaves_nothing_waiting(vat, earmark):
    long_message = "é " * 100_000 + "end"
    vat.hold(length="1h")
    vat.send("one", long_message)
    brief, _, queued = earmark("resume").stdout.partition("\n\n## Queued messages")
    assert RULE in brief
    assert queued.endswith(f"\none\n{long_message}\n")
    assert earmark("status").stdout == ""


def test_the_last_delivery_is_listed_and_can_be_delivered_again(vat, earmark):
    vat.send("Fix the PDF")
    earmark("resume")
    assert "Fix the PDF" in earmark("queue").stdout
    earmark("queue", "--restore")
    assert earmark.json("resume")["brief"].endswith("Fix the PDF\n")


@pytest.mark.parametrize(
    ("arguments", "code", "cause"),
    [
        (["--for", "soon"], 1, "not a length of time"),
        (["--for", ""], 1, "not a length of time"),
        (["--until", "2001-01-01T09:00"], 1, "in the past"),
        (["--until", "03/04"], 1, "ambiguous"),
        (["--until", "reset"], 1, "no usage limit"),
        (["--for", "indefinite", "--wake"], 1, "no end"),
        (["2h"], 1, "--for 2h"),
        (["--for", "1h", "--until", "3pm"], 2, "not both"),
        (["--wake"], 2, "needs a time"),
        (["--for", "1h", "--in", "codex"], 2, "add --wake"),
        (["--for", "1h", "--wake", "--dry-run"], 0, "Would hold"),
    ],
)
def test_a_bad_hold_or_a_dry_run_changes_nothing(vat, earmark, tmp_path, arguments, code, cause):
    vat.session.prompt("Now credit notes.").reply("Started.")
    before = files(tmp_path)
    assert cause in earmark("pause", *arguments, code=code).output
    assert files(tmp_path) == before


def test_a_new_thread_can_be_held_with_nothing_to_save(repo, earmark):
    assert "Nothing is queued" in earmark("queue").stdout
    earmark("pause", "later", "--for", "indefinite")
    earmark("send", "later", "Start on the PDF")
    assert earmark("status").stdout == "⏸ later (1 queued)\n"
    assert earmark("resume", "later").stdout.endswith("Start on the PDF\n")


def test_a_second_hold_still_saves(vat, earmark):
    earmark("pause", "--for", "1h")
    vat.session.prompt("Now credit notes.").reply("Started.")
    result = earmark("pause", "--for", "5h", "--json")
    assert json.loads(result.stdout)["snapshot"]
    assert "already held" in result.stderr
    assert "1h left" in earmark("status").stdout


def test_the_queue_is_edited_by_number(vat, earmark):
    vat.send("one", "two", "three", "four\x1b[2J")
    assert "none numbered 5" in earmark("queue", "--drop", 1, "--drop", 5, code=1).stderr
    left = earmark.json("queue", "vat", "--drop", 1, "--drop", 3)["messages"]
    assert [message["text"] for message in left] == ["two", "four"]
    assert "Dropped 2 messages" in earmark("queue", "--clear").stdout
    assert vat.queued == []
    assert "The threads here are vat" in earmark("send", "va", "one", code=1).stderr


def test_wake_runs_what_is_due_from_any_folder_and_tells_of_a_failure(vat, agents, earmark, home):
    assert "No wake is due" in earmark("wake").stdout
    vat.hold(length="1h", wake=True)
    vat.later(hours=2)
    agents.will("fail")
    assert "Not logged in" in earmark("-C", home, "wake", code=1).stdout
    assert "Not logged in" in earmark("list").stdout
    assert earmark.json("wake", "--cancel")[0]["outcome"] == "cancelled"


@pytest.mark.parametrize("saved", ["Café.\nTea.", "Café.\r\nTea.\r\n", "Café.\rTea.", "\ufeffCafé.\nTea."])
def test_a_message_file_reads_alike_however_it_was_saved(vat, earmark, saved):
    earmark("send", "vat", "-", stdin=saved.encode())
    assert vat.queued == ["Café.\nTea."]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_a_message_in_another_encoding_is_refused_rather_than_garbled(vat, earmark, encoding):
    assert "not UTF-8" in earmark("send", "vat", "-", stdin="Café.".encode(encoding), code=1).stderr
    assert not vat.queued


@pytest.mark.parametrize("command", ["pause vat --for 1h --wake", "resume vat --in codex"])
def test_a_woken_agent_starts_no_other(vat, agents, earmark, monkeypatch, command):
    monkeypatch.setenv("EARMARK_WAKE", "1")
    assert "another" in earmark(*command.split(), code=1).stderr
    assert not agents.runs and not vat.status.wake
