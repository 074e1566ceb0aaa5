import pytest

from earmark.model.events import Context, Step
from earmark.model.sessions import Cursor
from tests.transcripts import start, told

REJECTED = "The user doesn't want to proceed with this tool use. "
NOTICE = (
    "<task-notification><task-id>b1</task-id><status>{}</status><summary>{}</summary></task-notification>"
)


@pytest.fixture
def session(tmp_path):
    return start("claude", tmp_path)


def queue(session, operation, **fields):
    return session.write({"type": "queue-operation", "operation": operation, **fields})


def attach(session, prompt, mode="prompt"):
    return session.record(
        "attachment", attachment={"type": "queued_command", "prompt": prompt, "commandMode": mode}
    )


@pytest.mark.parametrize(
    ("content", "fields"),
    [
        ("Never push.", {"isMeta": True}),
        ("Never push.", {"isSidechain": True}),
        ("Never push.", {"origin": {"kind": "peer"}}),
        ([{"text": "Tool loaded."}], {}),
        ("<system-reminder>Never push.</system-reminder>", {}),
        ("<local-command-stdout>Never push.</local-command-stdout>", {}),
        ("<command-name>/model</command-name><command-args>opus</command-args>", {}),
        (NOTICE.format("completed", "Never push."), {}),
    ],
)
def test_harness_text_is_no_prompt(session, content, fields):
    assert told(session.record("user", content, **fields).events()) == []


@pytest.mark.parametrize(
    ("content", "prompt"),
    [
        ([{"text": "<ide_opened_file>a.py</ide_opened_file>"}, {"text": "Fix it."}], ("Fix it.",)),
        ("<command-name>/plan</command-name><command-args>a cache</command-args>", ("a cache", "plan")),
        ("<command-message>x</command-message><command-name>/x</command-name>", ("x",)),
        ("<div> is misaligned", ("<div> is misaligned",)),
    ],
)
def test_the_users_words_are_taken_out_of_their_wrapping(session, content, prompt):
    assert told(session.record("user", content).events()) == [("Prompt", *prompt)]


def test_the_users_shell_command_is_a_call(session):
    session.record("user", "<bash-input>git push</bash-input>").record(
        "user", "<bash-stdout>Done</bash-stdout>"
    )
    assert told(session.events()) == [("Call", "run", "user.shell", "git push"), ("Result", "ok", "Done")]


@pytest.mark.parametrize("records", ["remove", "attach", "remove attach", "attach remove"])
def test_a_mid_turn_prompt_counts_once_however_it_is_recorded(session, records):
    cursor, events = Cursor(), []
    queue(session, "enqueue", content="Never push.")
    for record in records.split():
        events += session.events(cursor)
        queue(session, "remove") if record == "remove" else attach(session, "Never push.")
    assert told(events + session.events(cursor)) == [("Prompt", "Never push.", True)]


def test_a_queued_prompt_that_starts_a_turn_or_is_taken_back_is_not_repeated(session):
    queue(queue(session, "enqueue", content="Yes."), "dequeue").prompt("Yes.")
    queue(queue(queue(session, "enqueue", content="Oops."), "popAll"), "remove")
    attach(session, "A task ended.", mode="task-notification")
    assert told(session.events()) == [("Prompt", "Yes.")]


@pytest.mark.parametrize(
    ("answer", "fields"),
    [
        ("Cents", ("Cents", "No floats")),
        ("Cents, Decimal", ("Cents, Decimal", "No floats Exact")),
        ("Ask Jo", ("Ask Jo", True)),
    ],
)
def test_an_answer_has_its_options_text(session, answer, fields):
    options = [{"label": "Cents", "description": "No floats"}, {"label": "Decimal", "description": "Exact"}]
    asked = {"questions": [{"question": "Which type?", "options": options}]}
    session.tool("AskUserQuestion", asked, details=asked | {"answers": {"Which type?": answer}})
    assert told(session.events())[-1] == ("Answer", "Which type?", *fields)


@pytest.mark.parametrize(
    ("said", "reason"),
    [
        ("STOP.", ()),
        ("the user said:\nUse pnpm.", ("Use pnpm.",)),
        ("the user said:\nThe user wants to clarify", ()),
    ],
)
def test_a_rejected_call_has_only_the_reason_that_the_user_typed(session, said, reason):
    session.tool("Bash", {"command": "npm i"}, REJECTED + said, error=True)
    assert told(session.events())[-1] == ("Result", "rejected", *reason)


def test_a_plan_is_proposed_then_rejected_then_approved_as_edited(session):
    session.tool("ExitPlanMode", {"plan": "A"}, REJECTED + "the user said:\nNo cache.", error=True)
    session.tool("ExitPlanMode", {"plan": "B"}, details={"plan": "B, edited"})
    assert told(session.events()) == [
        ("Proposal", "A", "pending"),
        ("Proposal", "A", "rejected"),
        ("Prompt", "No cache.", True),
        ("Proposal", "B", "pending"),
        ("Proposal", "B, edited", "approved"),
    ]


def test_a_plan_that_comes_back_as_a_user_turn_is_no_prompt(session):
    session.record("user", "Implement the following plan:\n\nDo not cache.", planContent="Do not cache.")
    assert told(session.events()) == [("Proposal", "Do not cache.", "approved")]


def test_tasks_are_known_by_the_number_in_their_result(session):
    session.tool("TaskCreate", {"subject": "Round"}, details={"task": {"id": "4", "subject": "Round"}})
    session.tool("TaskUpdate", {"taskId": "4", "status": "completed"}).tool("TaskUpdate", {"taskId": "4"})
    assert [event[1] for event in told(session.events())] == [(Step("4", "Round"),), (Step("4", "", "done"),)]


@pytest.mark.parametrize(
    ("end", "result"),
    [
        (lambda s: s.record("user", NOTICE.format("failed", "exit code 2")), ("failed", "exit code 2", 2)),
        (lambda s: attach(s, NOTICE.format("completed", "Built"), "task-notification"), ("ok", "Built")),
        (lambda s: s.tool("TaskStop", {"task_id": "b1"}), ("interrupted",)),
        (
            lambda s: s.tool(
                "TaskOutput",
                {},
                details={"task": {"task_id": "b1", "status": "completed", "output": "Built"}},
            ),
            ("ok", "Built"),
        ),
    ],
)
def test_a_background_command_has_its_result_when_it_reports_back(session, end, result):
    session.tool("Bash", {"command": "make", "run_in_background": True}, details={"backgroundTaskId": "b1"})
    call, cursor = session.call, Cursor()
    assert told(session.events(cursor)) == [("Call", "run", "Bash", "make", True)]
    last = end(session).events(cursor)[-1]
    assert (last.call, told([last])) == (call, [("Result", *result)])


def test_a_subagents_report_is_a_result(session):
    session.tool("Agent", {"description": "Look"}, [{"text": "It is cached."}, {"text": "agentId: a1"}])
    assert told(session.events()) == [
        ("Call", "delegate", "Agent", "Look"),
        ("Result", "ok", "It is cached."),
    ]


def test_writing_a_file_that_was_read_is_an_edit(session):
    session.tool("Write", {"file_path": "a.md", "content": "# A"}).tool("Read", {"file_path": "b.py"})
    session.tool("Write", {"file_path": "b.py", "content": "b = 1"})
    assert told(session.events())[::4] == [
        ("Call", "create", "Write", "a.md", "# A"),
        ("Call", "edit", "Write", "b.py"),
    ]


@pytest.mark.parametrize("tool", ["mcp__earmark__pause", "mcp__plugin_earmark_earmark__pause"])
def test_earmarks_own_tool_has_one_name_and_leaves_no_output(session, tool):
    assert told(session.tool(tool, {}, "A brief").events()) == [
        ("Call", "other", "earmark.pause"),
        ("Result", "ok"),
    ]


def test_a_broken_chain_or_parallel_calls_undo_nothing(session):
    session.record("user", "One.", parentUuid=None).record("user", "Two.", parentUuid=None)
    fork = session.record("user", "Three.", parentUuid="lost").parent
    session.run("ls").parent = fork
    kinds = [event[0] for event in told(session.run("pwd").prompt("Four.").events())]
    assert (kinds.count("Prompt"), kinds.count("Result"), kinds.count("Rewind")) == (4, 2, 0)


def test_a_rewind_to_the_very_start_is_known_by_the_turns_number(session):
    for text in ("One.", "Instead."):
        session.record("user", text, parentUuid=None, turnPosition={"turnIndex": 1})
    assert told(session.events()) == [("Prompt", "One."), ("Rewind",), ("Prompt", "Instead.")]


def test_a_throttle_is_no_limit(session):
    text = "API Error: Server is temporarily limiting requests"
    session.record("assistant", text, isApiErrorMessage=True, error="rate_limit")
    assert told(session.events()) == [("Interrupt", text)]


def test_the_users_title_outranks_a_later_one_by_the_agent(session):
    events = session.write({"type": "custom-title", "customTitle": "Mine"}).title("Other").events()
    assert [event.title for event in events if isinstance(event, Context)] == ["Mine"]
