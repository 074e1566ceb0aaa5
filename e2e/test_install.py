"""`install`, `doctor` and the agents' own installers, held against what the clients really do."""

import json
import re
import shutil
from pathlib import Path

import pytest

from e2e.rig.model import Say

ROOT = Path(__file__).parent.parent
RULE = "Never touch migrations/."
NOTES = {"stopped": "Orders are rounded."}
PLUGIN_FILES = [".claude-plugin", "src/earmark/agents/plugin", "hooks", "skills"]


@pytest.fixture
def clone(rig):
    """The files of a clone that the installers read."""
    folder = rig.home / "earmark"
    for name in PLUGIN_FILES:
        shutil.copytree(ROOT / name, folder / name)
    shutil.copy(ROOT / "gemini-extension.json", folder)
    return folder


def add_plugin(rig, name, clone):
    if name == "claude":
        rig.run(["claude", "plugin", "marketplace", "add", clone])
        rig.run(["claude", "plugin", "install", "earmark@earmark"])
    else:
        rig.run(["gemini", "extensions", "install", clone, "--consent"], stdin="y\n")


def report(rig, name, code=0):
    return json.loads(rig.earmark("doctor", name, "--json", code=code).stdout)["agents"][0]


def threads(rig):
    return [thread["thread"] for thread in json.loads(rig.earmark("list", "--json").stdout)]


def test_a_project_install_brings_skills_hooks_and_tools(rig, client):
    if client.name == "codex":
        with (rig.home / ".codex/config.toml").open("a") as config:
            config.write(f'[projects."{rig.project}"]\ntrust_level = "trusted"\n')
    rig.earmark("install", client.name, "--project")
    client.approve_project_server()

    run = client.ask(RULE, client.mcp("pause", thread="vat", notes=NOTES), Say("Saved."))

    assert "earmark-pause" in run.turns[0]
    assert threads(rig) == ["vat"]
    assert report(rig, client.name, code=None)["last_hook"]
    rig.earmark("uninstall", "--project")
    assert rig.run(["git", "status", "--short"]).stdout == ""


def test_a_skill_reaches_the_model_and_is_never_taken_for_the_users_words(rig, client):
    rig.earmark("install", client.name)
    typed, flags = (
        "$earmark-resume Add the tests." if client.name == "codex" else "/earmark-resume Add the tests.",
        (),
    )
    if client.name == "opencode":
        typed, flags = "Add the tests.", ("--command", "earmark-resume")

    run = client.ask(typed, *client.load_skill("earmark-resume"), flags=flags)

    assert "start no task" in run.turns[-1]
    client.ask(RULE, session=run.session)
    rig.earmark("pause", "vat")
    items = rig.earmark("show", "vat", "--json").stdout
    said = [item["text"] for item in json.loads(items)["items"] if item["source"] == "user"]
    assert all(text in (RULE, "Add the tests.") for text in said)
    assert RULE in said


def test_doctor_sees_codex_trust_the_hooks(rig):
    rig.earmark("install", "codex")
    assert "Untrusted" in report(rig, "codex", code=1)["faults"][0]["cause"]
    terminal = rig.terminal("codex")
    terminal.confirm("Trust and continue")
    terminal.expect("Trust all")
    terminal.press_until("Down", lambda: re.search(r"›.*Trust all", terminal.screen))
    terminal.confirm("Trust all")
    rig.wait_until(lambda: not report(rig, "codex", code=None)["faults"])


@pytest.mark.parametrize("name", ["claude", "gemini"])
@pytest.mark.parametrize("order", ["plugin", "plugin install", "install plugin"])
def test_the_agents_own_installer_works_and_a_hook_speaks_once(rig, clone, name, order):
    client = rig.client(name)
    for step in order.split():
        add_plugin(rig, name, clone) if step == "plugin" else rig.earmark("install", name)
    tool = "mcp__plugin_earmark_earmark__pause" if name == "claude" and order != "install plugin" else None
    pause = client.mcp("pause", thread="vat", notes=NOTES)
    pause = Say(tool=tool, arguments=pause.arguments) if tool else pause
    # A plugin cannot allow its own tools.
    allow = ("--allowedTools", tool) if name == "claude" else client.free_hand

    first = client.ask("Round VAT per line.", pause, Say("Saved."), flags=allow if order == "plugin" else ())
    rig.earmark("note", "rule", RULE, "--thread", "vat")
    second = client.ask("Go on.", session=first.session)

    assert "earmark-pause" in first.turns[0]
    assert second.turns[-1].count(RULE) == 1
    assert "plugin" in report(rig, name, code=None)["installed"]
