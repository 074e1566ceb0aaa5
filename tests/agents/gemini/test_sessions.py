import hashlib
import json
import os

import pytest

from earmark.agents.gemini import sessions
from earmark.model.sessions import Cursor
from tests.transcripts import read, start, told


@pytest.fixture
def session(tmp_path):
    return start("gemini", tmp_path / "shop").prompt("One.").reply("Done.")


def found(tmp_path):
    return list(sessions.sessions_under([tmp_path / "shop"]))


def later_file(session, *contents, id=None):
    """Write another file of the session, an hour later."""
    path = session.path.with_stem(f"session-later-{session.id[:8]}")
    header = {"sessionId": id or session.id, "projectHash": "h", "startTime": session.at.isoformat()}
    messages = [{"id": f"later{n}", "type": "user", "content": text} for n, text in enumerate(contents)]
    path.write_text("".join(json.dumps(record) + "\n" for record in [header, *messages]))
    os.utime(path, (session.at.timestamp() + 3600,) * 2)
    return path


def test_a_session_in_the_macos_sandbox_is_found(session, tmp_path):
    cache = sessions.home().parent / ".cache"
    cache.mkdir(exist_ok=True)
    sessions.home().rename(cache / ".gemini")
    assert found(tmp_path) == [sessions.session_by_id(session.id)]


def test_a_project_that_only_the_registry_names_is_found(session, tmp_path):
    project = session.path.parent.parent
    (project / ".project_root").unlink()
    (sessions.home() / "projects.json").write_text(json.dumps({"projects": {session.cwd: project.name}}))
    assert [transcript.cwd for transcript in found(tmp_path)] == [session.cwd]


def test_a_project_that_only_its_sessions_hash_names_is_found(session, tmp_path):
    project = session.path.parent.parent
    (project / ".project_root").unlink()
    digest = hashlib.sha256(session.cwd.encode()).hexdigest()
    session.path.write_text(session.path.read_text().replace(project.name, digest))
    assert [transcript.cwd for transcript in found(tmp_path)] == [session.cwd]


def test_a_session_that_goes_on_in_a_smaller_file_is_read_whole(session, tmp_path):
    path = later_file(session, "Two.")
    (transcript,) = found(tmp_path)
    assert transcript.path == str(path)
    assert told(read(transcript, cursor := Cursor())) == [
        ("Prompt", "One."),
        ("Reply", "Done."),
        ("Prompt", "Two."),
    ]
    assert read(transcript, cursor) == []


def test_a_later_file_with_only_context_does_not_hide_the_session(session, tmp_path):
    later_file(session, f"<session_context>{'files ' * 1000}</session_context>")
    assert [transcript.path for transcript in found(tmp_path)] == [str(session.path)]


def test_code_assists_sessions_are_not_joined_by_their_shared_id(tmp_path):
    later_file(start("gemini", tmp_path / "shop", id="a2a-server").prompt("One."), "Two.")
    (transcript,) = found(tmp_path)
    assert told(read(transcript)) == [("Prompt", "Two.")]


@pytest.mark.parametrize(("last_edit", "count"), [("shop/vat.py", 1), ("blog/post.md", 0)])
def test_a_session_from_the_folder_above_counts_where_it_last_worked(tmp_path, last_edit, count):
    start("gemini", tmp_path).prompt("One.").edit("shop/cart.py").edit(last_edit)
    assert len(found(tmp_path)) == count


def test_a_file_in_an_unknown_format_is_reported(session, tmp_path):
    session.path.with_stem("session-new").write_text('{"conversation": "7"}\n')
    assert len(list(sessions.sessions_under([tmp_path], (warnings := []).append))) == 1
    assert [warning.shape for warning in warnings] == ["file with no known header"]
