"""`earmark install` and `uninstall`."""

import json
import shlex
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from earmark.agents.setup import files, setup_of
from tests.install.files import edit_json, write
from tests.transcripts import AGENTS, start

THEIRS = {"hooks": [{"type": "command", "command": "lint --all"}]}
SETTINGS = {
    ".claude/settings.json": json.dumps(
        {"hooks": {"Stop": [THEIRS], "PreCompact": []}, "permissions": {}}, indent=4
    ),
    ".claude.json": '{"mcpServers": {"other": {"command": "other"}}, "userID": "é"}',
    ".codex/hooks.json": json.dumps({"hooks": {"Stop": [THEIRS]}}, indent=2) + "\n",
    ".codex/config.toml": '# mine\nmodel = "big"\n\n[mcp_servers.other]\ncommand = "other" # why\n\n# end\n',
    ".gemini/settings.json": '\ufeff{\r\n\t// mine\r\n\t"theme": "dark", /* why */\r\n}\r\n',
    ".config/opencode/opencode.jsonc": '{\n  "model": "big" // why\n}\n',
}


@pytest.fixture
def settings(home):
    for name, text in SETTINGS.items():
        write(home / name, text)


def tree(folder):
    """Return the folder's paths and contents, without earmark's data folder and git's."""
    paths = (path for path in folder.rglob("*") if not {".local", ".git"} & set(path.parts))
    return {path: path.is_file() and path.read_bytes() for path in paths}


def hooks(path, event):
    return json.loads(path.read_bytes())["hooks"][event]


@pytest.mark.parametrize("agent", AGENTS)
@pytest.mark.parametrize("scope", [(), ("--project",)], ids=["user", "project"])
def test_a_second_install_changes_nothing_and_uninstall_leaves_no_trace(earmark, home, repo, agent, scope):
    changed, spared = (repo, home) if scope else (home, repo)
    before = tree(changed), tree(spared)
    earmark("install", agent, *scope)
    once = tree(changed)
    assert sum(path.name == "SKILL.md" for path in once) == 3
    assert tree(spared) == before[1]
    assert earmark.json("install", agent, *scope)["agents"][0]["changes"] == []
    assert tree(changed) == once
    earmark("uninstall", *scope)
    assert tree(changed) == before[0]


def test_others_settings_survive_to_the_byte(earmark, home, settings):
    before = tree(home)
    earmark("install")
    for name, text in SETTINGS.items():
        installed = (home / name).read_bytes().decode()
        characters = iter(installed)
        assert "earmark" in installed
        assert all(character in characters for character in text)
    assert not (home / ".config/opencode/opencode.json").exists()
    assert hooks(home / ".codex/hooks.json", "Stop")[0] == THEIRS
    earmark("uninstall")
    assert tree(home) == before


@pytest.mark.parametrize("name", [".gemini/settings.json", ".codex/config.toml"])
def test_an_empty_file_and_an_empty_folder_are_still_there_afterwards(earmark, home, name):
    path = write(home / name, "{}\n" if name.endswith("json") else "")
    (path.parent / "skills").mkdir()
    before = tree(home)
    earmark("install")
    earmark("uninstall")
    assert tree(home) == before


def test_with_no_agent_named_those_that_are_present_are_set_up(earmark, home):
    assert "Name one of claude" in earmark("install", code=1).stderr
    (home / ".codex").mkdir()
    assert [outcome["agent"] for outcome in earmark.json("install")["agents"]] == ["codex"]


def test_a_dry_run_shows_the_diff_without_secrets_and_writes_nothing(earmark, home):
    write(home / ".gemini/settings.json", '{\n  "password": "correct-horse-9-battery"\n}\n')
    before = set(home.rglob("*")), tree(home)
    shown = earmark("install", "gemini", "--dry-run").stdout
    assert '+      "trust": true' in shown
    assert "correct-horse" not in shown
    assert (set(home.rglob("*")), tree(home)) == before


def test_install_ends_with_what_to_do_and_the_latest_sessions(earmark, repo):
    for number in range(4):
        start("claude", repo).wait(seconds=number).prompt(f"Task number {number}.")
    shown = earmark("install", "claude", "codex").stdout
    for words in (
        "Restart Claude Code",
        "trust earmark's hooks",
        "/earmark-pause",
        "$earmark-resume",
        "permissions.allow",
    ):
        assert words in shown
    assert [f"Task number {number}" in shown for number in range(4)] == [False, True, True, True]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        (".claude/settings.json", '{\n"a": 1\n"b": 2}', "line 3"),
        (".codex/config.toml", "a = 1\nb = \n", "line 2"),
        (".gemini/settings.json", '{"hooks": []}', "hooks is not a table"),
        (".gemini/settings.json", "[]", "its content is not a table"),
        (".gemini/settings.json", "[" * 100_000, "does not parse"),
        (".claude/skills/earmark-pause/SKILL.md", "Mine.", "is not earmark's"),
    ],
    ids=range(6),
)
def test_a_file_that_cannot_be_changed_stops_all_changes(earmark, home, name, text, cause):
    write(home / name, text)
    before = tree(home)
    error = earmark("install", *AGENTS, code=1).stderr
    assert cause in error
    assert str(home / name) in error
    assert tree(home) == before


def test_a_link_and_the_mode_of_its_file_survive(earmark, home, tmp_path):
    target = write(tmp_path / "dotfiles" / "settings.json", "{}")
    target.chmod(0o664)
    (link := home / ".gemini" / "settings.json").parent.mkdir()
    link.symlink_to(target)
    for command, mentioned in (("install", True), ("uninstall", False)):
        earmark(command, "gemini")
        assert (link.is_symlink(), target.stat().st_mode & 0o777) == (True, 0o664)
        assert ("earmark" in target.read_text()) is mentioned


@pytest.mark.parametrize(
    "rewritten",
    [
        '[mcp_servers."earmark"]\nargs = ["mcp"]\ncommand = "/old"\n\n[mcp_servers.earmark.env]\nA = "b"\n',
        'mcp_servers = {earmark = {command = "/old"}}\n',
        'mcp_servers = {other = {command = "other"}}\n',
        '[mcp_servers]\nearmark.command = "/old"\n',
    ],
)
def test_however_codex_rewrote_its_config_there_is_one_entry(earmark, home, program, rewritten):
    config = write(home / ".codex/config.toml", f"{rewritten}\n# mine\n[tui]\ntheme = 'dark'\n")
    earmark("install", "codex")
    assert tomllib.loads(config.read_text())["mcp_servers"]["earmark"]["command"] == str(program)
    earmark("uninstall", "codex")
    assert "earmark" not in config.read_text()
    assert "# mine\n[tui]\ntheme = 'dark'\n" in config.read_text()


@pytest.mark.parametrize(
    ("agent", "variable"),
    [
        ("claude", "CLAUDE_CONFIG_DIR"),
        ("codex", "CODEX_HOME"),
        ("gemini", "GEMINI_CLI_HOME"),
        ("opencode", "XDG_CONFIG_HOME"),
    ],
)
def test_with_its_variable_set_only_that_folder_is_used(
    earmark, home, tmp_path, monkeypatch, agent, variable
):
    monkeypatch.setenv(variable, str(tmp_path / "elsewhere"))
    before = tree(home)
    changes = earmark.json("install", agent)["agents"][0]["changes"]
    assert all(Path(change["path"]).is_relative_to(tmp_path / "elsewhere") for change in changes)
    assert (len(changes), tree(home)) == (5, before)


def test_the_users_own_wait_for_servers_is_kept(earmark, home):
    config = write(home / ".codex/config.toml", "mcp_optional_startup_grace_ms = 10000\n")
    for command in ("install", "uninstall"):
        earmark(command, "codex")
        assert tomllib.loads(config.read_text())["mcp_optional_startup_grace_ms"] == 10000


@pytest.mark.parametrize("existed", [False, True])
def test_opencodes_schema_line_does_not_keep_a_file_that_earmark_made(earmark, home, existed):
    config, schema = home / ".config/opencode/opencode.json", {"$schema": "config.json"}
    if existed:
        write(config, json.dumps(schema))
    earmark("install", "opencode")
    write(config, json.dumps(schema | json.loads(config.read_bytes())))
    earmark("uninstall")
    assert config.exists() is existed


def test_no_codex_hook_ever_changes_position(earmark, home, settings, program):
    earmark("install", "codex")
    path = home / ".codex/hooks.json"
    table = json.loads(path.read_bytes())
    table["hooks"]["Stop"].append(THEIRS)
    write(path, json.dumps(table))
    sys.argv[0] = str(program.parent.rename(program.parent.with_name("moved")) / "earmark")
    earmark("install", "codex")
    assert [group == THEIRS or "moved" in str(group) for group in hooks(path, "Stop")] == [True] * 3
    earmark("uninstall", "codex")
    assert hooks(path, "Stop") == [THEIRS, {"hooks": []}, THEIRS]


def test_a_hook_that_shares_earmarks_group_survives(earmark, home):
    old = {"type": "command", "command": "/old/earmark hook claude Gone"}
    path = write(
        home / ".claude/settings.json", json.dumps({"hooks": {"Gone": [{"hooks": [old, *THEIRS["hooks"]]}]}})
    )
    earmark("install", "claude")
    assert hooks(path, "Gone") == [THEIRS]


def test_a_hook_runs_in_a_shell_and_has_its_agents_unit_of_time(earmark, home):
    earmark("install", "claude", "gemini")
    for agent, timeout in (("claude", 15), ("gemini", 15_000)):
        (hook,) = hooks(home / f".{agent}/settings.json", "SessionStart")[0]["hooks"]
        ran = subprocess.run(["sh", "-c", hook["command"]], capture_output=True, text=True)
        assert (ran.stdout, hook["timeout"]) == (f"hook {agent} SessionStart\n", timeout)


def test_a_windows_path_is_written_for_the_shell_that_runs_it(home):
    program = [r"C:\Users\Jo Li\Scripts\earmark.exe"]
    claude, gemini = (
        setup_of(agent).hook_table(home, program).groups["SessionEnd"]["hooks"][0]["command"]
        for agent in ("claude", "gemini")
    )
    assert shlex.split(claude) == ["C:/Users/Jo Li/Scripts/earmark.exe", "hook", "claude", "SessionEnd"]
    assert gemini == "& 'C:/Users/Jo Li/Scripts/earmark.exe' hook gemini SessionEnd"


@pytest.mark.parametrize("command", ["install", "uninstall"])
@pytest.mark.parametrize("writes", range(5))
def test_a_second_run_finishes_one_that_was_killed(earmark, home, settings, monkeypatch, command, writes):
    before = tree(home)
    if command == "uninstall":
        earmark("install")
    save, saved = files.AgentFile.save, []

    def save_or_die(file, *arguments, **options):
        if len(saved) == writes:
            sys.exit(9)
        saved.append(file)
        save(file, *arguments, **options)

    with monkeypatch.context() as patch:
        patch.setattr(files.AgentFile, "save", save_or_die)
        earmark(command, code=9)
    earmark(command)
    earmark("uninstall")
    assert tree(home) == before


def test_beside_the_agents_own_plugin_install_adds_only_the_permission(earmark, home):
    earmark("install", "claude")
    path = home / ".claude/settings.json"
    edit_json(path, enabledPlugins={"earmark@earmark": True})
    earmark("install", "claude")
    assert json.loads(path.read_bytes()) == {
        "permissions": {"allow": ["mcp__plugin_earmark_earmark"]},
        "enabledPlugins": {"earmark@earmark": True},
    }
    assert "claude plugin uninstall earmark" in earmark("uninstall").stdout


def test_a_hook_with_exe_in_capitals_is_recognised(home):
    table = setup_of("claude").hook_table(home / "settings.json", [r"C:\Python\Scripts\earmark.EXE"])
    table.add_to(file := files.AgentFiles()[table.path])
    table.remove_from(file)
    assert file.text is None


@pytest.mark.parametrize("command", ["install", "uninstall"])
@pytest.mark.parametrize("link", [".claude", ".mcp.json"])
def test_a_link_out_of_the_project_is_refused(earmark, repo, tmp_path, command, link):
    write(tmp_path / "outside/.mcp.json", '{"mcpServers": {"earmark": {"command": "mine"}}}')
    write(tmp_path / "outside/.claude/settings.json", '{"permissions": {"allow": ["mcp__earmark"]}}')
    (repo / link).symlink_to(tmp_path / "outside" / link)
    before = tree(tmp_path)
    assert "leads outside" in earmark(command, "claude", "--project", code=1).stderr
    assert tree(tmp_path) == before


def test_a_hook_whose_program_is_gone_does_not_block_the_agent(earmark, home, program):
    earmark("install", "claude")
    program.unlink()
    (hook,) = hooks(home / ".claude/settings.json", "UserPromptSubmit")[0]["hooks"]
    assert subprocess.run(["sh", "-c", hook["command"]], capture_output=True).returncode == 127
