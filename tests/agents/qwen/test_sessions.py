"""Finding Qwen Code's sessions, and the one that calls a tool."""

from datetime import UTC, datetime

import pytest

from earmark import agents
from earmark.agents.claude.sessions import folder_name
from earmark.agents.hooking import hooks_of
from earmark.agents.qwen import calls, sessions
from tests.transcripts import start


def ids_under(folder):
    return [session.id for session in sessions.sessions_under([folder])]


def claimed_by(path):
    return [name for name in agents.agents_with("sessions") if agents.finder(name).sessions_in_file(path)]


@pytest.mark.parametrize("agent", ["qwen", "claude", "gemini"])
def test_a_file_belongs_to_one_agent_though_their_records_look_alike(agent, tmp_path):
    assert claimed_by(start(agent, tmp_path).prompt("Hello.").reply("Hello.").path) == [agent]


def test_a_file_that_starts_with_a_prompt_is_not_claude_codes(tmp_path):
    session = start("qwen", tmp_path)
    session.path.unlink()
    assert claimed_by(session.prompt("Hello.").path) == ["qwen"]


def test_a_session_that_moved_is_in_its_new_folder(tmp_path):
    session = start("qwen", tmp_path / "old").prompt("Hello.")
    session.cwd = str(tmp_path / "new")
    chats = sessions.projects_folder() / folder_name(session.cwd) / "chats"
    chats.mkdir(parents=True)
    session.path = session.path.rename(chats / session.path.name)
    session.prompt("Go on.")
    assert (ids_under(tmp_path / "old"), ids_under(tmp_path / "new")) == ([], [session.id])


def test_a_session_from_the_folder_above_counts_where_it_last_edited(tmp_path):
    session = start("qwen", tmp_path).prompt("Hello.").edit("blog/a.py").edit("shop/vat.py")
    assert (ids_under(tmp_path / "shop"), ids_under(tmp_path / "blog")) == ([session.id], [])


def test_an_archived_session_is_found(tmp_path):
    session = start("qwen", tmp_path).prompt("Hello.")
    (archive := session.path.with_name("archive")).mkdir()
    session.path.rename(archive / session.path.name)
    assert (ids_under(tmp_path), session.transcript.cwd) == ([session.id], session.cwd)


def test_a_headless_session_that_was_reopened_in_a_terminal_is_a_persons(tmp_path):
    session = start("qwen", tmp_path, headless=True).prompt("Hello.").reply("Hello.")
    assert session.transcript.headless
    session.path.with_suffix(".runtime.json").write_text("{}")
    assert not session.transcript.headless


class TestTheCallerOfATool:
    @pytest.fixture
    def new_session(self, tmp_path, monkeypatch):
        monkeypatch.setattr(calls, "_WAITS", (0,))
        return lambda: start("qwen", tmp_path, at=datetime.now(UTC)).prompt("Pause.")

    def caller(self, monkeypatch, started_for):
        monkeypatch.setenv("QWEN_CODE_SESSION_ID", started_for)
        return hooks_of("qwen").caller("pause", {})

    def test_is_the_session_that_waits_and_not_the_one_that_was_cleared(self, new_session, monkeypatch):
        cleared = new_session().tool("mcp__earmark__pause", {})
        new = new_session().tool("tool_call", {"name": "mcp__earmark__resume"}, None)
        new_session().run("earmark list", None)
        assert self.caller(monkeypatch, cleared.id) == new.id

    def test_of_two_that_wait_is_the_servers_own_or_unknown(self, new_session, monkeypatch):
        one, _ = (new_session().tool("mcp__earmark__pause", {}, None) for _ in range(2))
        assert (self.caller(monkeypatch, one.id), self.caller(monkeypatch, "another")) == (one.id, None)

    def test_is_not_a_session_that_was_killed_long_ago(self, new_session, monkeypatch):
        killed = new_session().wait(days=-1).tool("mcp__earmark__pause", {}, None)
        assert self.caller(monkeypatch, killed.id) is None
