import json
import sqlite3
from contextlib import closing

import pytest
import zstandard

from earmark import agents
from earmark.agents.codex.sessions import home
from earmark.model.events import Context, Step
from earmark.model.limits import MIB
from earmark.model.sessions import Cursor
from tests.transcripts import read, recognised, start, told

COMPLETED = {"text": "Script completed\nWall time 0.1 seconds\nOutput:\n"}


@pytest.fixture
def session(tmp_path):
    return start("codex", tmp_path)


@pytest.mark.parametrize(
    "text",
    [
        "<environment_context>\n<cwd>/x</cwd>\n</environment_context>",
        "# AGENTS.md instructions for /x\n\nNever push.",
        "<skill>\n<name>x</name>Never push.</skill>",
        "<user_shell_command>ls</user_shell_command>",
        "<turn_aborted>On purpose.</turn_aborted>",
    ],
)
def test_harness_text_is_no_prompt(session, text):
    assert told(session.prompt(text).events()) == []


def test_only_the_request_is_kept_of_what_an_editor_sends(session):
    session.prompt("# Context from my IDE setup:\nNever push.\n## My request for Codex:\nReview this.")
    assert told(session.events()) == [("Prompt", "Review this.")]


def test_a_goal_that_the_user_sets_is_a_prompt(session):
    session.prompt('<codex_internal_context source="user_goal">\nUser set the goal: "Pass.\\nAll."\n')
    assert told(session.events()) == [("Prompt", "Pass.\nAll.", "goal")]


def test_the_users_shell_command_says_whose_it_is(session):
    item = {"type": "CommandExecution", "id": "1", "command": ["git", "push"], "source": "user_shell"}
    session.record("event_msg", type="item_completed", item=item)
    assert told(session.events()) == [("Call", "run", "user.shell", "git push"), ("Result", "ok")]


def test_a_task_from_another_agent_is_no_prompt(session):
    session.prompt("<codex_delegation><input>Do not commit.</input></codex_delegation>")
    assert told(session.events()) == [("Proposal", "Do not commit.", "approved")]


def test_a_prompt_during_a_turn_says_so(session):
    assert told(session.prompt("Go.").run("ls").prompt("Faster.").events())[-1] == ("Prompt", "Faster.", True)


def test_a_reply_loses_its_markup(session):
    session.reply('Pushed.\n\n::git-push{cwd="/x"}\n<oai-mem-citation>\nMEMORY.md\n</oai-mem-citation>')
    assert told(session.events()) == [("Reply", "Pushed.")]


@pytest.mark.parametrize("approval", ["Implement the plan.", "PLEASE IMPLEMENT THIS PLAN:\nDo not cache."])
def test_approving_a_plan_is_no_prompt(session, approval):
    events = session.reply("<proposed_plan>\nDo not cache.\n</proposed_plan>").events(cursor := Cursor())
    events += session.prompt(approval).events(cursor)
    assert told(events) == [
        ("Proposal", "Do not cache.", "pending"),
        ("Proposal", "Do not cache.", "approved"),
    ]


def test_an_answer_has_its_options_text(session):
    asked = {
        "id": "t",
        "question": "Which type?",
        "options": [{"label": "Cents", "description": "No floats"}],
    }
    answers = json.dumps({"answers": {"t": {"answers": ["Cents", "user_note: as int"]}}})
    assert told(session.tool("request_user_input", {"questions": [asked]}, answers).events())[-2:] == [
        ("Answer", "Which type?", "Cents", "No floats"),
        ("Answer", "Which type?", "as int", True),
    ]


@pytest.mark.parametrize(
    ("output", "result"),
    [
        (json.dumps({"output": "Broken", "metadata": {"exit_code": 2}}), ("failed", "Broken", 2)),
        ("Exit code: 0\nWall time: 1 seconds\nOutput:\nExit code: 3", ("ok", "Exit code: 3")),
        ("exec command rejected by user", ("rejected",)),
        ("Wall time: 3 seconds\naborted by user", ("interrupted",)),
    ],
)
def test_every_form_of_a_commands_output_is_understood(session, output, result):
    session.tool("shell", {"command": ["bash", "-lc", "make"]}, output)
    assert told(session.events()) == [("Call", "run", "shell", "make"), ("Result", *result)]


def test_a_long_command_has_its_result_when_a_poll_sees_it_end(session):
    session.tool("exec_command", {"cmd": "make"}, "Process running with session ID 7\nOutput:\n")
    session.tool("write_stdin", {"session_id": 7}, "Process running with session ID 7\nOutput:\n")
    session.tool("write_stdin", {"session_id": 7}, "Process exited with code 1\nOutput:\nBroken")
    assert told(session.events()) == [
        ("Call", "run", "exec_command", "make"),
        ("Result", "failed", "Broken", 1),
    ]


def test_a_patch_is_a_call_for_each_file(session):
    patch = (
        "*** Begin Patch\n*** Add File: a.md\n+# A\n*** Update File: b\n*** Move to: c\n*** Delete File: d\n"
    )
    events = told(session.tool("apply_patch", patch, "apply_patch verification failed: no b").events())
    assert [(event[1], *event[3:]) for event in events[:3]] == [
        ("create", "a.md", "# A"),
        ("edit", "c"),
        ("delete", "d"),
    ]
    assert [event[1] for event in events[3:]] == ["failed"] * 3


def test_the_calls_inside_a_script_are_found(session):
    script = """await tools.update_plan({plan: [{step: 'Jo\\'s fix', status: "completed"}]});
        const runs = [tools.exec_command({cmd: `ls`}), tools.exec_command({"cmd": "make"})];
        for (const r of await Promise.all(runs)) text(r)"""
    outputs = [COMPLETED, {"text": "a.py"}, {"text": json.dumps({"output": "Broken", "exit_code": 2})}]
    assert told(session.tool("exec", script, outputs).events()) == [
        ("Plan", (Step("1", "Jo's fix", "done"),)),
        ("Call", "run", "exec_command", "ls"),
        ("Call", "run", "exec_command", "make"),
        ("Result", "ok", "a.py"),
        ("Result", "failed", "Broken", 2),
    ]


def test_a_command_that_a_script_computes_is_known_from_codexs_report(session):
    session.tool("exec", "await tools.exec_command({cmd: `ls ${folder}`})", None)
    item = {
        "type": "CommandExecution",
        "id": "exec-1",
        "command": ["sh", "-c", "ls src"],
        "status": "declined",
    }
    session.record("event_msg", type="item_completed", item=item)
    assert told(session.events()) == [("Call", "run", "exec_command", "ls src"), ("Result", "rejected")]


def test_a_subagent_has_its_result_when_it_gives_its_final_answer(session):
    session.tool("spawn_agent", {"task_name": "review"}, json.dumps({"task_name": "/root/review"}))
    for kind in ("MESSAGE", "FINAL_ANSWER"):
        content = [{"text": f"Message Type: {kind}\nPayload:\n{kind.lower()}"}]
        session.record("response_item", type="agent_message", author="/root/review", content=content)
    assert told(session.events()) == [
        ("Call", "delegate", "spawn_agent", "review", True),
        ("Result", "ok", "final_answer"),
    ]


def test_the_first_rollout_format_is_read(tmp_path):
    said = ["<environment_context><cwd>/shop</cwd></environment_context>", "Round."]
    records = [
        {"id": "old", "timestamp": "2025-08-01T10:00:00Z", "instructions": None},
        {"record_type": "state"},
    ]
    records += [{"type": "message", "id": None, "role": "user", "content": [{"text": text}]} for text in said]
    (path := tmp_path / "rollout.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
    transcript = recognised(path)
    (prompt,) = read(transcript)
    assert (transcript.key, transcript.cwd, prompt.text, prompt.at.year) == (
        "codex:old",
        "/shop",
        "Round.",
        2025,
    )


def test_a_session_reads_on_after_it_is_archived_and_compressed(session, tmp_path):
    events = session.prompt("One.").events(cursor := Cursor())
    whole = session.prompt("x" * 2 * MIB).prompt("Three.").events()
    archived = home() / "archived_sessions" / f"{session.path.name}.zst"
    archived.parent.mkdir()
    archived.write_bytes(zstandard.compress(session.path.read_bytes()))
    session.path.unlink()

    (transcript,) = agents.finder("codex").sessions_under([tmp_path])

    assert transcript.path == str(archived)
    assert agents.reader("codex").continues(transcript, cursor)
    assert events + read(transcript, cursor) == whole


def test_after_an_undo_the_new_rollout_is_read_on_top_of_what_is_kept(session):
    kept = session.prompt("One.").reply("<proposed_plan>Cents.</proposed_plan>").events()
    base = {"thread_id": session.id, "end_byte_offset": session.path.stat().st_size}
    old = session.prompt("Undone.").path
    session.events(cursor := Cursor())
    session.path = old.with_stem(f"{old.stem}_ffffffff-0000-7000-8000-000000000000")
    session.record("session_meta", id=session.id, cwd=session.cwd, history_base=base)
    old.touch()

    assert not agents.reader("codex").continues(session.transcript, cursor)
    assert session.events(cursor := Cursor()) == kept
    assert told(session.prompt("Implement the plan.").events(cursor)) == [("Proposal", "Cents.", "approved")]
    old.unlink()
    session.events(warnings=(warnings := []))
    assert "was not found" in warnings[0]


def test_a_question_that_a_script_asks_has_its_answer(session):
    session.tool(
        "exec", 'await tools.message_user__request_user_input({questions: [{question: "Which?"}]})', None
    )
    answered = [{"question": "Which?\nCents: No floats", "answer": "Cents"}]
    session.record("retained_context", type="verified_answer", call_id="exec-1", questions=answered)
    session.tool("request_user_input_async", {"questions": [{"title": "Refunds too?", "options": ["Yes"]}]})
    assert told(session.events()) == [
        ("Call", "ask", "request_user_input", "Which?"),
        ("Answer", "Which?", "Cents", "No floats"),
        ("Reply", "Refunds too?"),
    ]


def test_a_subagents_rollout_is_not_a_session_of_the_project(session, tmp_path):
    session.path.write_text(session.path.read_text().replace('"cli"', '{"subagent":"review"}'))
    assert list(agents.finder("codex").sessions_under([tmp_path])) == []
    assert session.transcript.headless


def test_the_title_is_the_latest_name_in_the_index(session):
    names = [(session.id, "Old"), (session.id, "VAT"), ("other", "Other")]
    lines = (json.dumps({"id": id, "thread_name": name}) + "\n" for id, name in names)
    (home() / "session_index.jsonl").write_text("".join(lines))
    assert [event.title for event in session.events() if isinstance(event, Context)] == ["VAT"]


def test_a_compressed_rollout_that_the_index_puts_elsewhere_is_not_opened(session, tmp_path):
    other = start("codex", tmp_path)
    for path in (session.path, other.path):
        path.rename(f"{path}.zst").write_bytes(
            zstandard.compress(path.with_suffix(".jsonl.zst").read_bytes())
        )
    with closing(sqlite3.connect(home() / "state_5.sqlite")) as index:
        index.executescript(f"CREATE TABLE threads AS SELECT '{other.id}' AS id, '/elsewhere' AS cwd")
    assert [found.id for found in agents.finder("codex").sessions_under([tmp_path])] == [session.id]
