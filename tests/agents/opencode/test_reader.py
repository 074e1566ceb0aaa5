import json

import pytest

from earmark import agents
from earmark.model.errors import EarmarkError
from earmark.model.sessions import Cursor
from tests.transcripts import start, told


@pytest.fixture
def session(tmp_path):
    return start("opencode", tmp_path)


def test_a_synthetic_part_is_no_prompt(session):
    session.record(
        "user", {"type": "text", "text": "Round."}, {"type": "text", "text": "Never.", "synthetic": True}
    )
    assert told(session.events()) == [("Prompt", "Round.")]


def test_a_skill_that_is_written_out_is_only_its_name(session):
    end = "Base directory for this skill: /skills/review\nRelative paths in this skill are relative to it."
    assert told(session.prompt(f"Never push.\n\n{end}\n\nvat.py").events()) == [
        ("Prompt", "vat.py", "review")
    ]


def test_the_users_shell_command_says_whose_it_is(session):
    session.record(
        "user", {"type": "text", "text": "The following tool was executed by the user", "synthetic": True}
    )
    events = told(session.run("git push").prompt("Test.").run("make").events())
    assert [event[2] for event in events if event[0] == "Call"] == ["user.shell", "bash"]


def test_a_message_that_is_still_being_written_is_read_once(session):
    text, call = {"type": "text", "text": "I will test."}, {"type": "tool", "tool": "bash"}
    running = {"status": "running", "input": {"command": "make"}}
    stages = [
        (text | {"text": "I wi", "time": {"start": 1}}, call | {"state": {"status": "pending"}}),
        (text, call | {"state": {"status": "pending"}}),
        (text, call | {"state": running}),
        (text, call | {"state": running | {"status": "completed", "output": "Built"}}),
    ]
    session.record("assistant", text, call, completed=False)
    cursor, reads = Cursor(), []
    for parts in stages:
        for part in parts:
            session.sql("UPDATE part SET data = ? WHERE data ->> 'type' = ?", json.dumps(part), part["type"])
        assert agents.reader("opencode").continues(session.transcript, cursor)
        reads.append(told(session.events(cursor)))
    assert reads == [
        [],
        [("Reply", "I will test.")],
        [("Call", "run", "bash", "make")],
        [("Result", "ok", "Built")],
    ]


def test_a_reply_that_was_killed_does_not_hide_what_follows(session):
    assert told(session.run("make", None).prompt("Again.").reply("Done.").events())[-1] == ("Reply", "Done.")


def test_an_undone_turn_is_left_out_before_it_is_deleted(session):
    undone = session.prompt("One.").reply("Done.").prompt("Two.").message
    session.reply("Done.").events(cursor := Cursor())
    session.sql("UPDATE session SET revert = ?", json.dumps({"messageID": undone}))
    assert not agents.reader("opencode").continues(session.transcript, cursor)
    assert told(session.events()) == [("Prompt", "One."), ("Reply", "Done.")]


def test_a_rejected_call_has_the_users_reason(session):
    error = (
        "The user rejected permission to use this specific tool call with the following feedback: Use pnpm."
    )
    session.tool("bash", {"command": "npm i"}, error, status="error")
    assert told(session.events())[-1] == ("Result", "rejected", "Use pnpm.")


def test_an_answer_has_its_options_text(session):
    asked = {"question": "Which type?", "options": [{"label": "Cents", "description": "No floats"}]}
    session.tool("question", {"questions": [asked]}, answers=[["Cents"]])
    assert told(session.events())[-1] == ("Answer", "Which type?", "Cents", "No floats")


def test_a_plan_is_what_was_written_to_its_file(session):
    session.tool("write", {"filePath": ".opencode/plans/1-vat.md", "content": "Use floats."}).events(
        cursor := Cursor()
    )
    session.tool(
        "edit", {"filePath": ".opencode/plans/1-vat.md", "oldString": "floats", "newString": "cents"}
    )
    assert told(session.tool("plan_exit", {}).events(cursor))[-2:] == [
        ("Proposal", "Use cents.", "pending"),
        ("Proposal", "Use cents.", "approved"),
    ]


def test_a_subagents_session_is_not_one_of_the_project(session, tmp_path):
    session.sql("UPDATE session SET parent_id = 'other'")
    assert list(agents.finder("opencode").sessions_under([tmp_path])) == []


def test_a_damaged_part_is_skipped_with_a_warning(session):
    session.prompt("One.").sql("UPDATE part SET data = '{'").reply("Done.")
    assert told(session.events(warnings=(warnings := []))) == [("Reply", "Done.")]
    assert len(warnings) == 1


def test_reading_leaves_the_database_as_it_was(session):
    before = session.prompt("One.").path.read_bytes()
    session.events()
    assert (list(session.path.parent.iterdir()), session.path.read_bytes()) == ([session.path], before)


def test_a_database_that_cannot_be_read_is_reported(session, tmp_path):
    session.path.write_bytes(session.path.read_bytes()[:100] + b"\xff" * 5000)
    with pytest.raises(EarmarkError, match="Cannot read OpenCode's database"):
        agents.finder("opencode").sessions_under([tmp_path])
