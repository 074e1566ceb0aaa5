"""Copilot CLI's hooks, launcher and set-up, where they differ from the other agents'."""

import json
import os
import sys

import psutil
import pytest

from earmark.agents.copilot import launch, sessions, writer
from earmark.agents.copilot.hooks import HOOKS
from earmark.agents.copilot.setup import CopilotSetup
from earmark.agents.hooking import HookCall
from earmark.agents.writing import Call, Output
from earmark.hooks import io
from earmark.hooks.run import run
from tests.transcripts import start


@pytest.fixture
def permission(monkeypatch, capfd):
    def ask(tool, command=("copilot",)):
        monkeypatch.setattr(psutil.Process, "parents", lambda process: [process])
        monkeypatch.setattr(psutil.Process, "cmdline", lambda _: command)
        monkeypatch.setattr(io, "read_payload", lambda: {"sessionId": "7", "toolName": tool})
        run(["copilot", "PermissionRequest"])
        return json.loads(capfd.readouterr().out or "{}").get("behavior")

    return ask


@pytest.mark.parametrize(
    ("tool", "answer"), [("earmark/pause", "allow"), ("bash", None), ("earmark2/x", None)]
)
def test_only_earmarks_tools_are_allowed(permission, tool, answer):
    assert permission(tool) == answer


@pytest.mark.parametrize(
    ("flags", "answer"),
    [
        (["--deny-tool=earmark"], None),
        (["--deny-tool", "write", "earmark(pause)"], None),
        (["--deny-tool", "write", "--interactive=<earmark>"], "allow"),
    ],
)
def test_a_tool_that_the_user_denies_is_not_allowed(permission, flags, answer):
    assert permission("earmark/pause", ["copilot", *flags]) == answer


@pytest.mark.parametrize(
    ("seconds", "headless", "source"),
    [(1, False, "clear"), (-1, False, "startup"), (60, False, "startup"), (1, True, "startup")],
)
def test_a_start_is_a_clear_if_another_session_ended_just_after_it(tmp_path, seconds, headless, source):
    old = start("copilot", tmp_path, headless=headless).prompt("Round.").record("session.shutdown")
    new = start("copilot", tmp_path, at=old.wait(seconds=-seconds - 1).at)
    call = HookCall("copilot", "SessionStart", {"session_id": new.id, "source": "new"})
    assert (call.field("source"), call.field("cleared_session_id") == old.id) == (source, source == "clear")


def test_the_end_of_a_background_command_is_no_prompt():
    payload = {"session_id": "7", "prompt": "<system_notification>\nDone\n</system_notification>"}
    assert HookCall("copilot", "UserPromptSubmit", payload).session_id == ""


def test_an_expanded_skill_is_its_command_again():
    prompt = 'The user explicitly invoked the "/deploy" skill.\n'
    prompt += "<skill-context>\nShip.\n\nARGUMENTS: now\n</skill-context>"
    assert HOOKS.typed_prompt(prompt, "") == "/deploy now"


@pytest.mark.parametrize(("client", "session"), [("copilot-cli", "7"), ("started-from-its-shell", None)])
def test_only_copilots_own_call_is_from_the_session_in_the_environment(monkeypatch, client, session):
    monkeypatch.setenv("COPILOT_AGENT_SESSION_ID", "7")
    assert HOOKS.caller("pause", {"io.modelcontextprotocol/clientInfo": {"name": client}}) == session


def test_skills_and_mentions_are_escaped_but_not_paths_or_addresses():
    text = "/deploy, then @.env in /srv/shop for dev@example.com"
    assert launch.escape(text) == r"\/deploy, then @\.env in /srv/shop for dev@example.com"


@pytest.mark.parametrize(("written", "is_open"), [(None, True), ((1, 1), False)])
def test_a_lock_counts_only_while_its_process_runs(tmp_path, written, is_open):
    session = start("copilot", tmp_path)
    (lock := session.path.with_name(f"inuse.{os.getpid()}.lock")).touch()
    os.utime(lock, written)
    assert launch.is_claimed(session.transcript) == is_open


def test_a_session_that_has_moved_belongs_to_its_new_folder(tmp_path):
    session = start("copilot", tmp_path / "shop").workspace(cwd=tmp_path / "till")
    assert session.transcript.cwd == str(tmp_path / "till")


def test_a_headless_session_that_was_reopened_in_a_terminal_is_not_headless(tmp_path):
    session = start("copilot", tmp_path, headless=True).prompt("Round.").reply("Done.")
    assert not session.record("system.message", content="You are an interactive tool.").transcript.headless


@pytest.mark.skipif(sys.platform == "win32", reason="Programs have an ending there")
@pytest.mark.parametrize(("folder", "is_present"), [("aws", False), ("node_modules/@github", True)])
def test_another_program_of_the_same_name_is_not_the_agent(tmp_path, monkeypatch, folder, is_present):
    (tmp_path / folder).mkdir(parents=True)
    (tmp_path / folder / "copilot").touch(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / folder))
    assert CopilotSetup("copilot", None).is_present == is_present


def test_the_writers_home_has_the_login_and_the_model_but_no_plugin(tmp_path, monkeypatch):
    login = {"lastLoggedInUser": {"login": "dev"}}
    sessions.home().mkdir()
    (sessions.home() / "config.json").write_text(
        "// Managed\n" + json.dumps(login | {"installedPlugins": []})
    )
    (sessions.home() / "settings.json").write_text('{"model": "their-own", "hooks": {}}')
    monkeypatch.setattr("earmark.agents.writing.program", lambda agent: [agent])
    reply = b'{"type": "assistant.message", "data": {"content": "{}"}}'
    monkeypatch.setattr(Call, "run", lambda *_: Output(0, reply, ""))
    (scratch := tmp_path / "scratch").mkdir()

    writer.ask(Call("copilot", scratch, "Write notes.", "", 60), "Round VAT.")

    kept = [json.loads((scratch / "home" / name).read_text()) for name in ("config.json", "settings.json")]
    assert kept == [login, {"model": "their-own"}]


@pytest.mark.parametrize("result", ["The brief.", None], ids=["after a whole call", "in the midst of one"])
def test_a_call_waits_for_the_records_that_copilot_has_not_written_yet(tmp_path, monkeypatch, result):
    session = start("copilot", tmp_path).prompt("Where were we?").tool("earmark-resume", {}, result)
    waits = []

    def sleep(seconds):
        waits.append(seconds)
        if len(waits) == 3:
            session.prompt("Never push. Stop here.").tool("earmark-pause", {}, None)

    monkeypatch.setattr(sessions.time, "sleep", sleep)
    sessions.wait_for_own_call(session.id, "pause")
    assert len(waits) == 3
