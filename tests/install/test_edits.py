"""A user's edits to the files that `install` wrote."""

import pytest

from earmark.agents.setup import setup_of
from earmark.agents.setup.base import SKILLS
from earmark.agents.setup.components import RELEASED_FILES, OwnFile, fingerprint
from tests.transcripts import AGENTS

EDIT = b"Always name the ticket.\n"
SKILL = "skills/earmark-pause/SKILL.md"
FILES = [(agent, SKILL) for agent in AGENTS]
FILES += [("opencode", "plugins/earmark.js"), ("gemini", "policies/earmark.toml")]


def install_and_edit(earmark, agent, name):
    earmark("install", agent)
    path = setup_of(agent).folder / name
    path.write_bytes(path.read_bytes() + EDIT)
    return path


@pytest.mark.parametrize("command", ["install", "uninstall"])
@pytest.mark.parametrize(("agent", "name"), FILES)
def test_an_edited_file_is_kept_and_named(earmark, agent, name, command):
    path = install_and_edit(earmark, agent, name)
    edited = path.read_bytes()
    assert f"{path} " in earmark(command, agent).stdout
    assert path.read_bytes() == edited


def test_doctor_names_an_edited_skill_but_finds_no_fault(earmark):
    path = install_and_edit(earmark, "claude", SKILL)
    assert f"Edited by you, so upgrades leave it alone: {path}" in earmark("doctor", "claude").stdout


def test_an_edited_skill_that_uninstall_left_is_no_installation(earmark):
    install_and_edit(earmark, "claude", SKILL)
    earmark("uninstall", "claude")
    assert "Claude Code: not set up" in earmark("doctor").stdout


def test_install_brings_the_current_text_once_the_edit_is_moved_away(earmark, tmp_path):
    path = install_and_edit(earmark, "claude", SKILL)
    path.rename(tmp_path / "mine.md")
    earmark("install", "claude")
    assert path.read_bytes() == (SKILLS / "earmark-pause/SKILL.md").read_bytes()


def test_other_line_ends_are_no_edit(earmark):
    earmark("install", "claude")
    path = setup_of("claude").folder / SKILL
    path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    earmark("uninstall", "claude")
    assert not path.exists()


@pytest.mark.parametrize("agent", AGENTS)
def test_the_next_release_will_know_this_ones_files(agent):
    own_files = [file for file in setup_of(agent).components(["earmark"]) if isinstance(file, OwnFile)]
    lines = {f"{fingerprint(file.text)} {file.path.parent.name}/{file.path.name}" for file in own_files}
    missing = lines - set(RELEASED_FILES.read_text(encoding="utf-8").splitlines())
    assert not missing, f"Add these lines to {RELEASED_FILES}"
