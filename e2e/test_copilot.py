"""What only Copilot CLI has: a hook that gives permission, several sessions in one process, and `/rewind`."""

import json

import pytest

from e2e.rig.model import LIMIT
from e2e.test_install import report
from e2e.test_interactive import RULE, say
from e2e.test_summarize import ANSWER, PROJECT_RULE, summarize
from tests import desktop as desktops

desktop = desktops.desktop


@pytest.fixture
def copilot(rig):
    rig.earmark("install", "copilot")
    return rig.client("copilot")


def test_the_hook_allows_neither_the_shell_nor_what_the_user_denies(rig, copilot):
    script = copilot.shell("touch ran"), copilot.mcp("pause", thread="vat")

    run = copilot.ask(RULE, *script, flags=["--deny-tool=earmark"])

    assert "denied due to the following rules" in run.turns[-1]
    assert not (rig.project / "ran").exists()


def test_the_projects_hooks_for_claude_code_take_no_notice_of_it(rig, copilot):
    rig.earmark("install", "claude", "--project")

    copilot.ask(RULE)

    assert report(rig, "copilot", code=None)["last_hook"]
    assert not report(rig, "claude", code=None)["last_hook"]


def test_a_server_that_starts_slowly_still_works(rig, copilot):
    slow = {"command": "sh", "args": ["-c", "sleep 11; exec earmark mcp"]}
    (rig.home / ".copilot/mcp-config.json").write_text(json.dumps({"mcpServers": {"earmark": slow}}))

    copilot.ask(RULE, copilot.mcp("pause", thread="vat"))

    assert RULE in rig.brief("vat")["brief"]


def test_a_brief_runs_no_skill_and_attaches_no_file(rig, copilot):
    rig.pause_turn("vat", "Find the rate.", "It is in @vat.py so /earmark-wrapup is next.")

    sent = json.dumps(copilot.resume_in("vat").body["messages"][1:])

    assert "It is in" in sent
    assert "<tagged_files>" not in sent
    assert "<skill-context" not in sent


def test_each_session_of_one_process_pauses_itself(rig, copilot):
    terminal = copilot.open("--name=first")
    say(rig, terminal, RULE)
    terminal.enter("/new", lambda: "Reply number" not in terminal.screen)
    say(rig, terminal, "Paint the till.", copilot.mcp("pause", thread="till"))
    terminal.enter("/resume first", lambda: RULE in terminal.screen)
    say(rig, terminal, "Let's stop here.", copilot.mcp("pause", thread="vat"))

    assert [RULE in rig.brief(thread)["brief"] for thread in ("vat", "till")] == [True, False]


def test_a_rewound_turn_leaves_the_brief(rig, copilot):
    terminal = copilot.open()
    say(rig, terminal, RULE)
    say(rig, terminal, "Use floats.")
    rig.earmark("pause", "vat")

    terminal.enter("/rewind", lambda: "Rewind to a previous point" in terminal.screen)
    terminal.confirm("Rewind to a previous point")
    terminal.confirm("Conversation only")
    terminal.expect("Rewound the conversation")

    brief = rig.earmark("resume", "vat").stdout
    assert [brief.count(words) for words in (RULE, "Use floats.")] == [1, 0]


def test_a_limit_is_saved_and_shown_once_on_the_desktop(rig, copilot, desktop):
    rig.environment["DBUS_SESSION_BUS_ADDRESS"] = desktop.address

    copilot.ask(f"Round VAT per line. {RULE}", LIMIT, code=1)

    ((_, notice),) = desktop.notices
    assert "Copilot CLI is at its usage limit" in notice
    assert RULE in rig.earmark("show").stdout


def test_the_writer_loads_none_of_the_users_hooks_servers_or_instructions(rig, copilot):
    home, trace = rig.home / ".copilot", rig.home / "started"
    hooks = {"sessionStart": [{"type": "command", "command": f"touch {trace}"}]}
    (home / "settings.json").write_text(json.dumps({"hooks": hooks}))
    server = {"command": "touch", "args": [str(trace)]}
    (home / "mcp-config.json").write_text(json.dumps({"mcpServers": {"own": server}}))
    (home / "copilot-instructions.md").write_text(PROJECT_RULE)

    summarize(rig, "copilot", ANSWER)

    (request,) = rig.model.turns
    assert PROJECT_RULE not in request
    assert not trace.exists()
