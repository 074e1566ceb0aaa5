"""What holds for the finder of every agent."""

from pathlib import Path

import pytest

from earmark import agents
from earmark.agents.folders import FolderSet
from tests.transcripts import AGENTS, start

VARIABLES = {
    "claude": "CLAUDE_CONFIG_DIR",
    "codex": "CODEX_HOME",
    "gemini": "GEMINI_CLI_HOME",
    "opencode": "XDG_DATA_HOME",
    "copilot": "COPILOT_HOME",
    "pi": "PI_CODING_AGENT_DIR",
    "qwen": "QWEN_HOME",
}


@pytest.fixture(params=AGENTS)
def agent(request):
    return request.param


def ids_under(agent, *folders):
    return sorted(transcript.id for transcript in agents.finder(agent).sessions_under(folders))


def test_an_agent_that_was_never_used_has_no_sessions(agent, tmp_path):
    assert ids_under(agent, tmp_path) == []
    assert agents.finder(agent).session_by_id("../none") is None


def test_two_sessions_in_one_folder_are_told_apart_by_id(agent, tmp_path):
    sessions = [start(agent, tmp_path).prompt(text) for text in ("One.", "Two.")]
    assert ids_under(agent, tmp_path) == sorted(session.id for session in sessions)
    assert [session.events()[-1].text for session in sessions] == ["One.", "Two."]


def test_a_session_in_a_subfolder_belongs_to_the_project(agent, tmp_path):
    session = start(agent, tmp_path / "shop" / "billing").prompt("Hello.")
    assert ids_under(agent, tmp_path / "shop", tmp_path / "shop" / "billing") == [session.id]
    assert session.transcript.cwd == session.cwd


@pytest.mark.parametrize(
    "names", [("a/b", "a-b"), ("商店", "倉庫"), ("x/shop", "y/shop"), ("shop", "shop2"), ("😀", "n" * 250)]
)
def test_folders_with_similar_names_are_separate_projects(agent, tmp_path, names):
    sessions = [start(agent, tmp_path / name).prompt("Hello.") for name in names]
    assert [ids_under(agent, tmp_path / name) for name in names] == [[session.id] for session in sessions]


def test_a_project_is_found_through_a_link(agent, tmp_path):
    (tmp_path / "link").symlink_to(tmp_path / "shop")
    session = start(agent, tmp_path / "shop").prompt("Hello.")
    assert ids_under(agent, tmp_path / "link") == [session.id]


def test_with_its_variable_set_only_that_folder_is_searched(agent, tmp_path, monkeypatch):
    start(agent, tmp_path).prompt("At home.")
    monkeypatch.setenv(VARIABLES[agent], str(tmp_path / "elsewhere"))
    session = start(agent, tmp_path).prompt("Elsewhere.")
    assert session.path.is_relative_to(tmp_path / "elsewhere")
    assert ids_under(agent, tmp_path) == [session.id]


def test_a_new_step_changes_the_transcript(agent, tmp_path):
    session = start(agent, tmp_path).prompt("Hello.")
    before, after = session.transcript, session.wait(hours=1).reply("Hello.").transcript
    assert after.size > before.size
    assert after.modified == pytest.approx(session.at.timestamp(), abs=0.01)


@pytest.mark.parametrize("agent", ["claude", "codex", "opencode", "copilot", "pi", "qwen"])
@pytest.mark.parametrize("headless", [False, True])
def test_a_headless_session_says_so(agent, tmp_path, headless):
    assert start(agent, tmp_path, headless=headless).prompt("Hello.").transcript.headless is headless


@pytest.mark.parametrize(
    ("environ", "caller"),
    [
        ({"CLAUDE_CODE_SESSION_ID": "7"}, "claude"),
        ({"CODEX_THREAD_ID": "7"}, "codex"),
        ({"GEMINI_SESSION_ID": "7"}, "gemini"),
        ({"QWEN_CODE_SESSION_ID": "7"}, "qwen"),
        ({"EARMARK_SESSION": "opencode:7"}, "opencode"),
        ({"COPILOT_AGENT_SESSION_ID": "7"}, "copilot"),
        ({"PI_SESSION_ID": "7", "PI_SESSION_FILE": "/7.jsonl"}, "pi"),
    ],
)
def test_only_the_calling_agent_knows_its_session(agent, environ, caller):
    assert agents.finder(agent).calling_session(environ) == ("7" if agent == caller else None)


@pytest.mark.parametrize("recorded", [r"c:\x", r"C:\X\sub", r"\\?\C:\x", "C:/x/"])
def test_windows_spellings_are_one_folder(recorded):
    assert recorded in FolderSet([Path(r"C:\x")])
    assert recorded not in FolderSet([Path(r"C:\xy"), Path(r"D:\x")])
