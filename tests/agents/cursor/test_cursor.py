"""Cursor cannot be run here. These transcripts are made up, in the shapes that public samples have."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from earmark.agents import finder
from tests.support import contents
from tests.transcripts import read, recognised, told

ENDED = {"type": "turn_ended", "status": "success"}


def user(text):
    return {"role": "user", "message": {"content": [{"type": "text", "text": text}]}}


def query(text, before="<timestamp>Monday, Sep 14, 2026, 8:46 PM (UTC+5:30)</timestamp>\n"):
    return user(f"{before}<user_query>\n{text}\n</user_query>")


def says(text):
    return user(text) | {"role": "assistant"}


def calls(tool, given):
    return {"role": "assistant", "message": {"content": [{"type": "tool_use", "name": tool, "input": given}]}}


def write(workspace, *records, name="talk/talk.jsonl"):
    folder = re.sub(r"[^A-Za-z0-9]+", "-", str(workspace)).strip("-")
    path = Path.home() / ".cursor/projects" / folder / "agent-transcripts" / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def found_under(folder):
    return [(transcript.id, transcript.cwd) for transcript in finder("cursor").sessions_under([folder])]


@pytest.mark.parametrize("name", ["talk/talk.jsonl", "talk.jsonl"])
def test_a_session_is_found_in_its_project_without_its_subagents(tmp_path, name):
    workspace = tmp_path / "my_shop" / ".web-app"
    workspace.mkdir(parents=True)
    write(workspace, query("Round VAT."), name=name)
    write(workspace, query("Look around."), name="talk/subagents/helper.jsonl")
    assert found_under(workspace) == found_under(Path("/")) == [("talk", str(workspace))]


def test_a_neighbour_with_a_longer_name_is_another_project(tmp_path):
    for name in ("shop", "shop-old"):
        (tmp_path / name).mkdir()
    write(tmp_path / "shop-old", query("Round VAT."))
    assert found_under(tmp_path / "shop") == []


def test_two_folders_of_one_name_are_told_apart_only_by_the_trust_file(tmp_path):
    for name in ("shop/old", "shop-old"):
        (tmp_path / name).mkdir(parents=True)
    path = write(tmp_path / "shop-old", query("Round VAT."))
    assert found_under(tmp_path) == []
    (path.parents[2] / ".workspace-trusted").write_text(
        json.dumps({"workspacePath": str(tmp_path / "shop-old")})
    )
    assert found_under(tmp_path) == [("talk", str(tmp_path / "shop-old"))]


@pytest.mark.parametrize(
    ("record", "events"),
    [
        (query("Round VAT.", "<attached_files>Never round.</attached_files>"), [("Prompt", "Round VAT.")]),
        (query("What is </user_query> for?"), [("Prompt", "What is </user_query> for?")]),
        (query("/earmark-pause vat"), [("Prompt", "vat", "earmark-pause")]),
        (query("Briefly inform the user about the task result and go on."), []),
        (user("<available_subagent_types>\nexplore\n</available_subagent_types>"), []),
        (user("Keep going."), [("Prompt", "Keep going.", True)]),
        (says("Done.\n\n[REDACTED]"), [("Reply", "Done.")]),
        (calls("AskQuestion", {"questions": [{"prompt": "Per line?"}]}), [("Reply", "Per line?")]),
        (
            calls("CallMcpTool", {"server": "user-earmark", "toolName": "pause", "arguments": {}}),
            [("Call", "other", "earmark.pause"), ("Result", "unknown")],
        ),
        (
            calls("ApplyPatch", "*** Begin Patch\n*** Update File: vat.py\n+x\n*** End Patch"),
            [("Call", "edit", "ApplyPatch", "vat.py"), ("Result", "unknown")],
        ),
        (ENDED | {"status": "error", "error": "User aborted request"}, [("Interrupt",)]),
        (
            ENDED | {"status": "error", "error": "You've hit your usage limit."},
            [("Limit", "You've hit your usage limit.")],
        ),
    ],
)
def test_what_each_record_is_read_as(tmp_path, record, events):
    assert told(read(recognised(write(tmp_path, says("Hello."), record, ENDED))))[1:] == events


def test_a_turn_has_the_time_of_its_prompt(tmp_path):
    events = read(recognised(write(tmp_path, query("Round VAT."), says("Done."))))
    assert {event.at.isoformat() for event in events} == {"2026-09-14T15:16:00+00:00"}


def test_a_brief_has_the_edits_and_the_plan_but_claims_no_outcome(repo, earmark):
    todos = [{"id": "a", "content": "Fix the refunds", "status": "pending"}]
    write(
        repo,
        query("Round VAT.", before=""),
        calls("TodoWrite", {"merge": False, "todos": todos}),
        calls("StrReplace", {"path": str(repo / "vat.py"), "old_string": "a", "new_string": "b"}),
        calls("Shell", {"command": "pytest"}),
        says("Half done."),
        ENDED,
    )
    earmark("pause", "vat")
    wanted = ["Cursor", "User: Round VAT.", "Fix the refunds", "vat.py", "Half done."]
    assert earmark.brief_has([*wanted, "pytest"], "vat") == wanted


def test_a_file_that_is_written_anew_adds_only_its_new_turn(repo, earmark):
    first = [query("Round VAT.", before=""), says("Half done.")]
    write(repo, *first, ENDED)
    earmark("pause", "vat")
    write(repo, *first, query("Now refunds.", before=""), says("All done."), ENDED)
    brief = earmark("resume", "vat").stdout
    assert [brief.count(words) for words in ("User: Round VAT.", "Half done.", "User: Now refunds.")] == [
        1
    ] * 3


def test_install_is_undone_byte_for_byte(home, repo, earmark):
    (home / ".cursor").mkdir()
    (home / ".cursor/mcp.json").write_text('{\n\t"mcpServers": {"docs": {"url": "x"}}\n}')
    before = contents(home / ".cursor")
    earmark("install")
    assert (home / ".cursor/skills/earmark-resume/SKILL.md").is_file()
    report = earmark("doctor", "cursor").stdout
    assert "Cursor: ready" in report
    assert "hook" not in report
    earmark("uninstall")
    assert contents(home / ".cursor") == before


def test_cursor_cannot_be_started(repo, earmark):
    assert "'cursor' is not one of claude" in earmark("resume", "--in", "cursor", code=2).stderr


def test_the_installed_server_resumes_the_open_project_from_the_home_folder(home, repo, earmark):
    earmark("pause", "vat", "-m", "Refunds are a cent off")
    earmark("install", "cursor")
    installed = json.loads((home / ".cursor/mcp.json").read_text())["mcpServers"]["earmark"]["env"]
    filled = {name: value.replace("${workspaceFolder}", str(repo)) for name, value in installed.items()}
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "c", "version": "1"}}
    requests = [
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": {"name": "resume", "arguments": {}}},
    ]
    command, pipe = [sys.executable, "-m", "earmark", "mcp"], subprocess.PIPE
    with subprocess.Popen(command, cwd=home, env=os.environ | filled, stdin=pipe, stdout=pipe) as server:
        server.stdin.write("".join(json.dumps({"jsonrpc": "2.0"} | one) + "\n" for one in requests).encode())
        server.stdin.flush()
        _, answer = server.stdout.readline(), server.stdout.readline()
    assert b"Refunds are a cent off" in answer
