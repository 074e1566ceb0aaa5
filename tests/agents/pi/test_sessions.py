import json
from pathlib import Path

import pytest

from earmark.agents.pi import sessions
from earmark.agents.setup import setup_of
from tests.transcripts import start


def ids_under(folder):
    return [session.id for session in sessions.sessions_under([folder])]


def move(session, folder, name=None):
    folder.mkdir(parents=True, exist_ok=True)
    session.path = session.path.rename(folder / (name or session.path.name))


@pytest.mark.parametrize("chosen_in", ["variable", "home", "project"])
def test_sessions_are_found_in_the_folder_that_the_user_chose(tmp_path, monkeypatch, chosen_in):
    ours, other = (start("pi", folder).prompt("Hello.") for folder in (tmp_path, "/elsewhere"))
    for session in (ours, other):
        move(session, tmp_path / ".pi/kept")
    if chosen_in == "variable":
        monkeypatch.setenv("PI_CODING_AGENT_SESSION_DIR", str(tmp_path / ".pi/kept"))
    else:
        folder = sessions.home() if chosen_in == "home" else tmp_path / ".pi"
        (folder / "settings.json").write_text(json.dumps({"sessionDir": ".pi/kept"}))
    assert ids_under(tmp_path) == [ours.id]
    assert ours.transcript.path == str(ours.path)


def test_two_projects_may_choose_the_same_id(tmp_path):
    for name in ("shop", "blog"):
        session = start("pi", tmp_path / name, id="nightly").prompt("Hello.")
        move(session, session.path.parent, f"{name}-time_nightly.jsonl")
    for name in ("shop", "blog"):
        (session_id,) = ids_under(tmp_path / name)
        assert sessions.session_by_id(session_id).cwd == str(tmp_path / name)


def test_a_session_from_the_folder_above_belongs_where_it_last_edited(tmp_path):
    session = start("pi", tmp_path).prompt("Fix both.").edit("blog/post.py")
    session.tool("write", {"content": 'x = "path"', "path": "shop/vat.py"})
    assert [ids_under(tmp_path / name) for name in ("shop", "blog")] == [[session.id], []]
    assert ids_under(Path("/")) == [session.id]


def test_a_headless_session_that_a_person_went_on_in_is_theirs(tmp_path):
    session = start("pi", tmp_path, headless=True).prompt("Hello.")
    assert not session.entry("custom", customType="earmark", data={"headless": False}).transcript.headless


@pytest.mark.parametrize(("package", "is_present"), [("pi-coding-agent", True), ("digits", False)])
def test_another_program_named_pi_is_not_the_agent(tmp_path, monkeypatch, package, is_present):
    (folder := tmp_path / package).mkdir()
    (folder / "pi").touch(0o755)
    monkeypatch.setenv("PATH", str(folder))
    assert setup_of("pi").is_present is is_present


@pytest.mark.parametrize("switched_off", ["-builtin:mcp", "-extensions/earmark.js"])
def test_doctor_sees_what_pi_config_has_switched_off(earmark, switched_off):
    earmark("install", "pi")
    earmark("doctor", "pi")
    (sessions.home() / "settings.json").write_text(json.dumps({"extensions": [switched_off]}))
    assert "switched off" in earmark("doctor", "pi", code=1).stdout
