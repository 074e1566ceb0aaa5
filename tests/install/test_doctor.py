"""`earmark doctor`."""

import json
import shutil
from pathlib import Path

import pytest

from earmark.agents.setup import setup_of
from earmark.agents.setup.base import SKILLS
from earmark.system import hook_log
from tests.install.files import edit_json, write
from tests.support import backups
from tests.transcripts import AGENTS


def faults(earmark, agent):
    (report,) = json.loads(earmark("doctor", agent, "--json", code=1).stdout)["agents"]
    return " ".join(f"{fault['cause']}. {fault['fix']}." for fault in report["faults"])


@pytest.mark.parametrize("agent", ["claude", "gemini", "opencode"])
def test_doctor_finds_no_fault_after_an_install(earmark, agent):
    assert f"earmark install {agent}" in faults(earmark, agent)
    earmark("install", agent)
    hook_log.append(agent, "Stop", "The disk is full")
    (report,) = earmark.json("doctor", agent)["agents"]
    assert {"hooks", "MCP server", "skills"} <= set(report["installed"]["user"])
    assert 300 < report["tokens"] < 1200
    assert "The disk is full" in earmark("doctor").stdout


@pytest.mark.parametrize("agent", AGENTS)
def test_doctor_says_that_the_program_has_moved(earmark, program, agent):
    earmark("install", agent)
    program.unlink()
    assert f"It starts {program}, which is gone or cannot be run. Run `earmark install {agent}`" in faults(
        earmark, agent
    )


def test_doctor_knows_which_hooks_codex_trusts(earmark, home):
    # The hash is one that Codex 0.177.3 wrote for this hook.
    hook = {"type": "command", "command": "earmark hook codex Stop", "timeout": 15}
    path = write(
        home / ".codex/hooks.json", json.dumps({"hooks": {"Stop": [{"hooks": []}, {"hooks": [hook]}]}})
    )
    assert "skipped (Stop)" in faults(earmark, "codex")
    trusted = "sha256:f9776bdf6f4f9974204b386bc87f536b6a5f41c2500e707e0d7839bd48696c1d"
    write(home / ".codex/config.toml", f'[hooks.state."{path}:stop:1:0"]\ntrusted_hash = "{trusted}"\n')
    assert "skipped" not in faults(earmark, "codex")
    write(path, path.read_text().replace("15", "16"))
    assert "skipped (Stop)" in faults(earmark, "codex")


@pytest.mark.parametrize(
    ("agent", "name", "edit", "fault"),
    [
        ("claude", ".claude/settings.json", ("{", '{"disableAllHooks": true,'), "switched off"),
        (
            "claude",
            ".claude/settings.json",
            ("earmark' hook claude Stop\"", 'x"'),
            "Incomplete or outdated hooks",
        ),
        ("claude", ".claude.json", ('"earmark"', '"x"'), "Missing MCP server"),
        ("codex", ".codex/config.toml", ("[", "features.hooks = false\n["), "switched off"),
        ("gemini", ".gemini/settings.json", ("{", '{"hooksConfig": {"enabled": false},'), "switched off"),
        ("gemini", ".gemini/settings.json", ("{", "{{"), "line 1"),
        (
            "opencode",
            ".config/opencode/opencode.json",
            ('"type"', '"enabled": false, "type"'),
            "switched off",
        ),
    ],
)
def test_doctor_names_each_fault(earmark, home, agent, name, edit, fault):
    earmark("install", agent)
    write(home / name, (home / name).read_text().replace(*edit, 1))
    assert fault in faults(earmark, agent)


@pytest.mark.parametrize(
    ("edit", "fix"),
    [((b"Halfway", b"Midways"), "Restore it"), ((b'"format":2', b'"format":99'), "Upgrade earmark")],
)
def test_doctor_reports_a_record_that_cannot_be_read(earmark, repo, edit, fix):
    path = Path(earmark.json("pause", "vat", "-m", "Halfway")["path"])
    earmark("doctor")
    for copy in (path, *backups().rglob(path.name)):
        copy.write_bytes(copy.read_bytes().replace(*edit))
    shown = earmark("doctor", code=1).stdout
    assert path.name in shown
    assert fix in shown


@pytest.mark.parametrize(
    ("name", "text", "named"),
    [
        ("home/.config/earmark/config.toml", "emails = 'me@example.com'", "emails"),
        ("home/.config/earmark/config.toml", "[holds]\nwake_at_limit = ''", "wake_at_limit"),
        ("home/.config/earmark/config.toml", "[holds.arguments]\nclaude-code = []", "claude-code"),
        ("home/.config/earmark/config.toml", "[brief]\nbudget = 5", "at least 100"),
        ("home/.config/earmark/config.toml", "[brief]\nbudget = 'large'", "budget"),
        ("home/.config/earmark/config.toml", "[brief]\ntokens = 900", "tokens"),
        ("home/.config/earmark/config.toml", "[notes]\nwriter = 'gpt'", "`writer` must be one of"),
        ("home/.config/earmark/config.toml", "[notes]\nmodel = 4", "model"),
        ("shop/.earmark.toml", "keep = ['context']", "[layouts]"),
        ("shop/.earmark.toml", "[layouts]\nkeep = ['obsidian']", "obsidian"),
    ],
)
def test_doctor_names_a_bad_setting_and_work_goes_on(earmark, repo, tmp_path, monkeypatch, name, text, named):
    monkeypatch.setenv("EARMARK_OFF", "1")
    write(tmp_path / name, text)
    assert named in earmark("doctor", code=1).stdout
    earmark("pause", "vat", "-m", "Halfway.")
    assert "Halfway." in earmark("resume").stdout


def test_doctor_accepts_the_settings_of_the_brief_and_the_writer(earmark, repo, home):
    write(
        home / ".config/earmark/config.toml",
        "[brief]\nbudget = 900\n[notes]\nwriter = 'codex'\nmodel = 'small'",
    )
    report = earmark.json("doctor")
    assert (report["faults"], report["hooks_off"]) == ([], "")


def test_doctor_finds_hooks_that_a_plugin_brings_too(earmark, home):
    earmark("install", "claude")
    edit_json(home / ".claude/settings.json", enabledPlugins={"earmark@earmark": True})
    assert "Superfluous hooks" in faults(earmark, "claude")


def make_outdated(folder):
    path = folder / "skills/earmark-pause/SKILL.md"
    return write(path, Path(__file__).with_name("released_pause_skill.md").read_text(encoding="utf-8"))


@pytest.mark.parametrize("agent", AGENTS)
@pytest.mark.parametrize("scope", [(), ("--project",)], ids=["user", "project"])
def test_doctor_finds_an_outdated_skill_and_its_fix_renews_it(earmark, repo, agent, scope):
    earmark("install", agent, *scope)
    skill = make_outdated(setup_of(agent, repo if scope else None).folder)
    fix = " ".join(["install", agent, *scope])
    assert f"outdated skills in {skill}. Run `earmark {fix}`" in faults(earmark, agent)
    earmark(*fix.split())
    assert skill.read_bytes() == (SKILLS / "earmark-pause/SKILL.md").read_bytes()


def add_claude_plugin(home, **entry):
    folder = home / ".claude/plugins/cache/earmark/earmark/0.1.0"
    shutil.copytree(SKILLS, folder / "skills")
    edit_json(home / ".claude/settings.json", enabledPlugins={"earmark@earmark": True})
    copies = [{"scope": "user", "installPath": str(folder)} | entry]
    edit_json(home / ".claude/plugins/installed_plugins.json", version=2, plugins={"earmark@earmark": copies})
    return folder


def add_claude_plugin_from_a_folder(home):
    shutil.copytree(SKILLS, home / "clone/plugin/skills")
    add_claude_plugin(home, entryDeclarations={"relativeSource": "./plugin"})
    source = {"source": "directory", "path": str(home / "clone")}
    edit_json(home / ".claude/plugins/known_marketplaces.json", earmark={"source": source})
    return home / "clone/plugin"


def add_gemini_extension(home):
    folder = home / ".gemini/extensions/earmark"
    shutil.copytree(SKILLS, folder / "skills")
    return folder


def link_gemini_extension(home):
    clone = home / "clone"
    shutil.copytree(SKILLS, clone / "skills")
    origin = home / ".gemini/extensions/earmark/.gemini-extension-install.json"
    edit_json(origin, type="link", source=str(clone))
    return clone


@pytest.fixture
def on_path(program, tmp_path):
    """Plugins start `earmark` by its bare name."""
    (tmp_path / "bin" / "earmark").symlink_to(program)


@pytest.mark.parametrize(
    ("agent", "add_plugin"),
    [
        ("claude", add_claude_plugin),
        ("claude", add_claude_plugin_from_a_folder),
        ("gemini", add_gemini_extension),
        ("gemini", link_gemini_extension),
    ],
)
def test_doctor_finds_outdated_skills_in_the_agents_own_plugin(earmark, home, on_path, agent, add_plugin):
    folder = add_plugin(home)
    assert earmark.json("doctor", agent)["agents"][0]["faults"] == []
    make_outdated(folder)
    removal = setup_of(agent).plugin_removal
    assert f"Outdated skills in the plugin at {folder}. Run `{removal}`" in faults(earmark, agent)


def test_doctor_ignores_the_plugin_of_another_project(earmark, home, on_path):
    make_outdated(add_claude_plugin(home, scope="project", projectPath=str(home / "other")))
    assert earmark.json("doctor", "claude")["agents"][0]["faults"] == []


@pytest.mark.parametrize("plugins", [[], {"earmark@earmark": 7}, {"earmark@earmark": [7, {}]}])
def test_doctor_skips_a_list_of_plugins_in_an_unknown_format(earmark, home, on_path, plugins):
    add_claude_plugin(home)
    edit_json(home / ".claude/plugins/installed_plugins.json", plugins=plugins)
    assert earmark.json("doctor", "claude")["agents"][0]["faults"] == []
