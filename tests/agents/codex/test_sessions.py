import json
import sqlite3
from contextlib import closing

import pytest

from earmark.agents.codex import sessions
from tests.transcripts import read, recognised, start, told


@pytest.fixture
def session(tmp_path):
    return start("codex", tmp_path / "shop").prompt("Round the VAT.")


def found_under(folder):
    return [(found.id, found.cwd) for found in sessions.sessions_under([folder])]


def change_header(session, **fields):
    header, *rest = session.path.read_text().splitlines(keepends=True)
    record = json.loads(header)
    record["payload"].update(fields)
    session.path.write_text("".join([json.dumps(record), "\n", *rest]))


def index(session, folder):
    with closing(sqlite3.connect(sessions.home() / "state_5.sqlite")) as database, database:
        database.execute("CREATE TABLE threads AS SELECT ? AS id, ? AS cwd", (session.id, str(folder)))


def test_a_session_that_moved_is_found_in_its_new_folder(session, tmp_path):
    moved = str(tmp_path / "worktree")
    session.record("turn_context", cwd=moved).prompt("Go on.")
    assert found_under(tmp_path / "worktree") == [(session.id, moved)]
    assert sessions.session_by_id(session.id).cwd == moved


def test_a_session_that_moved_is_still_found_where_it_started(session, tmp_path):
    session.record("turn_context", cwd=str(tmp_path / "worktree"))
    assert found_under(tmp_path / "shop") == [(session.id, session.cwd)]


def test_a_move_before_a_long_turn_is_known_from_the_index(session, tmp_path):
    moved = tmp_path / "worktree"
    index(session.record("turn_context", cwd=str(moved)).reply("x" * 200_000), moved)
    assert found_under(moved) == [(session.id, str(moved))]
    assert sessions.session_by_id(session.id).cwd == str(moved)


def test_a_session_that_moved_is_read_from_its_latest_rollout(session, tmp_path):
    index(session, tmp_path / "worktree")
    session.path = session.path.with_stem(f"{session.path.stem}_ffffffff-0000-7000-8000-000000000000")
    session.record("session_meta", id=session.id, cwd=session.cwd)
    assert [found.path for found in sessions.sessions_under([tmp_path / "worktree"])] == [str(session.path)]


@pytest.mark.parametrize(
    "call",
    [
        ("exec_command", {"cmd": "make", "workdir": "api"}),
        ("exec", 'await tools.exec_command({cmd: "make", workdir: "api"})'),
        ("apply_patch", "*** Begin Patch\n*** Update File: api/vat.py\n*** End Patch"),
    ],
)
def test_a_session_in_the_folder_above_belongs_where_it_last_worked(session, tmp_path, call):
    shop = tmp_path / "shop"
    session.tool("exec_command", {"cmd": "ls", "workdir": "web"}).tool(*call)
    assert found_under(shop / "api") == [(session.id, str(shop / "api"))]
    assert found_under(shop / "web") == []


@pytest.mark.parametrize(
    ("header", "headless"),
    [
        ({"thread_source": "automation"}, True),
        ({"originator": "codex_python_sdk"}, True),
        ({"originator": "Claude Code"}, True),
        ({"thread_source": "subagent", "source": "vscode"}, False),
        ({"source": {"custom": "editor"}}, False),
    ],
)
def test_a_session_that_a_program_drives_is_headless(session, header, headless):
    change_header(session, **header)
    assert session.transcript.headless is headless


@pytest.mark.parametrize("source", ["guardian_review", "memory_consolidation"])
def test_codexs_own_helpers_are_no_sessions_of_the_project(session, tmp_path, source):
    change_header(session, thread_source=source)
    assert found_under(tmp_path) == []


def test_a_subagent_that_copies_its_parents_header_is_still_a_subagent(session, tmp_path):
    change_header(session, source={"subagent": {"thread_spawn": {}}})
    session.record("session_meta", id="parent", cwd=session.cwd, source="cli")
    assert found_under(tmp_path) == []


def test_a_session_with_an_unknown_header_is_found_and_reported(session, tmp_path):
    change_header(session, instructions="Be brief.")
    session.path.write_text(session.path.read_text().replace("session_meta", "thread_meta"))
    (found,) = sessions.sessions_under([tmp_path])
    assert told(read(found, warnings=(warnings := []))) == [("Prompt", "Round the VAT.")]
    assert (found.id, [warning.shape for warning in warnings]) == (session.id, ["record of type thread_meta"])


def test_a_header_of_only_an_id_and_a_time_is_recognised(tmp_path):
    records = [
        {"id": "old", "timestamp": "2025-06-01T10:00:00Z"},
        {"type": "message", "role": "user", "content": [{"text": "Round."}]},
    ]
    (path := tmp_path / "copy.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
    assert told(read(recognised(path))) == [("Prompt", "Round.")]
