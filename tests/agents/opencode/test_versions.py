"""OpenCode 2, the files of before 1.2, and formats that are not known."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from earmark.agents.opencode import reader, sessions
from earmark.model.sessions import Cursor
from tests.transcripts import FIXTURES, read, recognised, start, told


@pytest.fixture
def session(tmp_path):
    return start("opencode", tmp_path)


def upgrade(session):
    """Copy the session as OpenCode 2 does at its first start. Only the copies' ids matter."""
    session.sql("CREATE TABLE session_v2 AS SELECT * FROM session")
    session.sql("CREATE TABLE session_message (id, session_id, type, seq, time_created, time_updated, data)")
    session.sql("CREATE TABLE session_part (message_id, ordinal, time_updated, data)")
    session.sql("CREATE TABLE kv AS SELECT 'migration.v1-v2' AS key, ? AS time_updated", session._now())
    return session.sql(
        "INSERT INTO session_message SELECT id, session_id, data ->> 'role', rowid, time_created,"
        " time_updated, '{}' FROM message"
    )


def add(session, kind, **data):
    now = session.wait(seconds=1)._now()
    data = {"time": {"created": now, "completed": now}} | data
    row = (f"msg_{now}", session.id, kind, now, now, now, json.dumps(data))
    return session.sql("INSERT INTO session_message VALUES (?, ?, ?, ?, ?, ?, ?)", *row)


def call(name, arguments, **state):
    return [{"type": "tool", "name": name, "state": {"input": arguments, **state}}]


@pytest.fixture
def recording(tmp_path):
    with closing(sqlite3.connect(path := tmp_path / "recorded.db")) as connection:
        connection.executescript(
            "PRAGMA synchronous = OFF;" + (FIXTURES / "opencode2.sql").read_text("utf-8")
        )
    return recognised(path)


def test_a_session_that_opencode_2_wrote_is_read(recording):
    events = told(read(recording))
    assert events[:5] == [
        ("Prompt", "Add cards."),
        ("Reply", "Look."),
        ("Call", "run", "shell", "echo hi; exit 3"),
        ("Result", "failed", "hi\n\nExited with code 3", 3),
        ("Call", "create", "write", "vat.py"),
    ]
    assert events[-7:] == [
        ("Call", "run", "user.shell", "echo mine"),
        ("Result", "ok", "mine\n"),
        ("Prompt", "keep it short", "init"),
        ("Reply", "Done 3."),
        ("Prompt", "Later."),
        ("Prompt", "Refunds"),
        ("Limit", "Usage limit reached (mock)."),
    ]


def test_its_export_reads_the_same_but_for_the_queued_prompt(recording):
    delivered = [event for event in read(recording) if getattr(event, "text", "") != "Later."]
    assert read(recognised(FIXTURES / "opencode2.json")) == delivered


def test_an_upgrade_changes_no_event_and_reading_goes_on(session):
    session.prompt("One.").record("assistant", {"type": "step-start"}, {"type": "text", "text": "Done."})
    before = session.events(cursor := Cursor())
    assert upgrade(session).events() == before
    assert reader.continues(add(session, "user", text="Two.").transcript, cursor)
    assert told(session.events(cursor)) == [("Prompt", "Two.")]
    assert session.transcript.modified == pytest.approx(session.at.timestamp(), abs=0.01)


def test_an_old_turn_that_opencode_2_undid_is_left_out(session):
    undone = session.prompt("One.").reply("Done.").prompt("Two.").message
    upgrade(session.reply("Done.")).sql("DELETE FROM session_message WHERE id >= ?", undone)
    add(session, "user", text="Three.")
    assert told(session.events()) == [("Prompt", "One."), ("Reply", "Done."), ("Prompt", "Three.")]


def test_what_either_version_adds_after_the_upgrade_is_read_in_order(session):
    add(upgrade(session.prompt("One.")), "user", text="Two.").prompt("Three.")
    assert told(session.events()) == [("Prompt", "One."), ("Prompt", "Two."), ("Prompt", "Three.")]


def test_content_that_has_a_table_of_its_own_is_read(session):
    add(upgrade(session), "assistant", content=[])
    part = json.dumps({"type": "text", "text": "Done."})
    session.sql("INSERT INTO session_part SELECT id, 0, 0, ? FROM session_message", part)
    assert told(session.events()) == [("Reply", "Done.")]


def test_a_reply_is_not_read_while_it_streams(session):
    add(upgrade(session), "assistant", time={"created": 1}, content=[{"type": "text", "text": "I wi"}])
    assert told(session.events(cursor := Cursor())) == []
    whole = {"time": {"created": 1, "completed": 2}, "content": [{"type": "text", "text": "I will."}]}
    session.sql("UPDATE session_message SET data = ?", json.dumps(whole))
    assert told(session.events(cursor)) == [("Reply", "I will.")]


ASKED = {"questions": [{"question": "Which type?"}]}
TYPED = {"displayText": "See.", "comments": [{"path": "vat.py", "comment": "Use cents."}]}
REFUSAL = {"type": "permission.rejected", "message": "Use pnpm."}


@pytest.mark.parametrize(
    ("kind", "data", "event"),
    [
        ("user", {"text": 'Read.\n\n<file name="a.md">\nNever push.\n</file>'}, ("Prompt", "Read.")),
        ("user", {"text": "For the model", "metadata": TYPED}, ("Prompt", "See.\nvat.py: Use cents.")),
        ("compaction", {"status": "completed", "summary": "Rounded."}, ("Compaction", "Rounded.")),
        ("idle", {"outcome": "interrupted"}, ("Interrupt",)),
        (
            "idle",
            {"outcome": "failed", "error": {"type": "provider.quota", "message": "No"}},
            ("Limit", "No"),
        ),
        (
            "assistant",
            {"content": call("shell", {"command": "npm i"}, status="error", error=REFUSAL)},
            ("Result", "rejected", "Use pnpm."),
        ),
        (
            "assistant",
            {"content": call("question", ASKED, status="completed", metadata={"answers": [["Cents"]]})},
            ("Answer", "Which type?", "Cents", True),
        ),
    ],
)
def test_each_type_of_message_gives_its_event(session, kind, data, event):
    assert told(add(upgrade(session), kind, **data).events())[-1] == event


@pytest.mark.parametrize("kind", ["synthetic", "system", "skill", "model-switched", "location-switched"])
def test_opencodes_own_messages_are_passed_over_in_silence(session, kind):
    assert told(add(upgrade(session), kind, text="Never push.").events()) == []


def test_an_unknown_type_of_message_is_reported(session):
    add(upgrade(session), "voice", text="Never push.").events(warnings=(warnings := []))
    assert [warning.shape for warning in warnings] == ["message of type voice"]


@pytest.mark.parametrize(("table", "count"), [("session_v3", 1), ("chat_turns", 1), ("schedule", 0)])
def test_a_table_that_may_hold_newer_sessions_is_reported(session, tmp_path, table, count):
    session.sql(f"CREATE TABLE {table} AS SELECT 1 AS id").events(warnings=(by_reader := []))
    assert list(sessions.sessions_under([tmp_path / "other"], (by_finder := []).append)) == []
    assert [warning.shape for warning in by_reader + by_finder] == [f"table {table}"] * 2 * count


def test_the_json_files_of_before_the_database_are_read(tmp_path):
    time = {"created": 1_700_000_000_000, "completed": 1_700_000_000_000}
    files = {
        "session/p/ses_1": {"id": "ses_1", "directory": str(tmp_path), "time": time},
        "message/ses_1/msg_1": {"role": "user", "time": time},
        "part/msg_1/prt_1": {"type": "text", "text": "One."},
        "message/ses_1/msg_2": {"role": "assistant", "time": time},
        "part/msg_2/prt_2": {"type": "text", "text": "Done."},
    }
    for name, record in files.items():
        path = Path.home() / ".local/share/opencode/storage" / f"{name}.json"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(record, indent=2))
    (transcript,) = sessions.sessions_under([tmp_path])
    assert told(read(transcript)) == [("Prompt", "One."), ("Reply", "Done.")]


@pytest.mark.parametrize(("last_edit", "count"), [("shop/vat.py", 1), ("blog/post.md", 0)])
def test_a_session_from_the_folder_above_counts_where_it_last_worked(session, tmp_path, last_edit, count):
    session.prompt("One.").edit("shop/cart.py").edit(last_edit)
    assert len(list(sessions.sessions_under([tmp_path / "shop"]))) == count
