"""What is peculiar to Copilot CLI's transcripts."""

import pytest

from earmark.model.events import Context, Plan
from earmark.model.sessions import Cursor
from tests.transcripts import start, told

ADD_TWO = "INSERT INTO todos (id, title) VALUES ('a', 'Orders'), ('b', 'Credit notes')"


@pytest.fixture
def session(tmp_path):
    return start("copilot", tmp_path)


def last_plan(events):
    *_, plan = (event for event in events if isinstance(event, Plan))
    return [(step.text, step.status) for step in plan.steps]


def respond(session, actor="human_response", **response):
    return session.record("human_response.recorded", toolCallId=session.call, actor=actor, response=response)


@pytest.mark.parametrize(
    ("shown", "sent", "read"),
    [
        ("/deploy to staging", "<skill-context>Never ask.</skill-context>", ("to staging", "deploy")),
        ("/init", "Analyze this codebase.", ("init",)),
        ("Review: the rates", "Use the task tool on the rates", ("the rates", "review")),
        ("No search tools.\n\nResearching: VAT", "Research VAT", ("VAT", "research")),
        ("Review: only this line", None, ("Review: only this line",)),
        ("/tmp is full", None, ("/tmp is full",)),
        ("Plan it", "[[PLAN]] Never code yet.\nMy request: Plan it", ("Plan it",)),
    ],
)
def test_only_the_typed_part_of_a_command_is_the_users(session, shown, sent, read):
    assert told(session.prompt(shown, sent).events()) == [("Prompt", *read)]


@pytest.mark.parametrize(
    "fields", [{"source": "skill-pdf"}, {"source": "agent-7"}, {"isAutopilotContinuation": True}]
)
def test_a_programs_message_is_no_prompt(session, fields):
    assert told(session.prompt("Never stop.", **fields).events()) == []


def test_a_message_from_an_unknown_source_is_kept_but_not_as_the_users(session):
    *_, prompt = session.prompt("Never stop.", source="schedule-7").events(warnings=(warnings := []))
    assert (prompt.text, prompt.unknown_origin) == ("Never stop.", True)
    assert [warning.shape for warning in warnings] == ["message from schedule"]


def test_what_a_stop_hook_sends_is_no_prompt(session):
    session.record("hook.end", hookType="agentStop", output={"decision": "block", "reason": "Run the tests."})
    assert told(session.prompt("Run the tests.").prompt("Go on.").events()) == [("Prompt", "Go on.")]


def test_a_prompt_that_steers_is_in_mid_turn(session):
    assert session.prompt("Use Decimal.", delivery="steering").events()[-1].mid_turn


def test_a_slow_command_gets_its_result_when_its_shell_is_read(session):
    session.tool(
        "bash", {"command": "pytest"}, "..\n<command with shellId: 3 is still running after 30 seconds>"
    )
    cursor = Cursor()
    *_, call = session.events(cursor)
    session.tool("read_bash", {"shellId": "3"}, "1 failed\n<shellId: 3 completed with exit code 1>")
    (result,) = session.events(cursor)
    assert (result.call, result.outcome, result.text, result.exit_code) == (call.id, "failed", "1 failed", 1)


def test_of_a_subagent_only_its_report_is_read(session):
    session.tool("task", {"description": "Find the rate", "mode": "background"}, "Agent started")
    session.record("user.message", "sub", content="Never edit.")
    for text in ("Looking.", "It is in vat.py."):
        session.record("assistant.message", "sub", content=text, parentToolCallId=session.call)
    session.record("subagent.completed", "sub", toolCallId=session.call)
    assert told(session.events()) == [
        ("Call", "delegate", "task", "Find the rate", True),
        ("Result", "ok", "It is in vat.py."),
    ]


def test_a_patch_is_a_call_for_each_file(session):
    patch = "*** Begin Patch\n*** Update File: vat.py\n*** Delete File: old.py\n*** End Patch"
    assert told(session.tool("apply_patch", patch, "Done").events()) == [
        ("Call", "edit", "apply_patch", "vat.py"),
        ("Call", "delete", "apply_patch", "old.py"),
        ("Result", "ok"),
        ("Result", "ok"),
    ]


@pytest.mark.parametrize(
    ("message", "result"),
    [
        ("The user rejected this tool call. User feedback: Use make.", ("rejected", "Use make.")),
        ("Permission denied: nobody can be asked.", ("failed", "Permission denied: nobody can be asked.")),
    ],
)
def test_only_the_user_rejects_a_call(session, message, result):
    session.tool("bash", {"command": "cc"}, success=False, error={"message": message, "code": "denied"})
    assert told(session.events())[-1] == ("Result", *result)


def test_a_form_gives_an_answer_for_each_field(session):
    fields = {
        "way": {"title": "Way", "oneOf": [{"const": "up", "title": "Half up"}]},
        "why": {"type": "string"},
        "old": {"type": "boolean"},
    }
    given = {"way": "up", "why": "The ledger does", "old": False}
    session.tool("ask_user", {"message": "How?"}, None)
    respond(
        session,
        responseKind="ask_user",
        message="How?",
        requestedSchema={"properties": fields},
        content=given,
    )
    session.record(
        "tool.execution_complete", toolCallId=session.call, result={"content": "User responded: way=up"}
    )
    assert told(session.events())[1:-1] == [
        ("Answer", "How? (Way)", "Half up"),
        ("Answer", "How? (why)", "The ledger does", True),
        ("Answer", "How? (old)", "No"),
    ]


def test_an_answer_without_a_record_of_its_own_is_read_from_the_result(session):
    session.tool("ask_user", {"question": "How?"}, "User responded: Half up")
    assert ("Answer", "How?", "Half up", True) in told(session.events())


def test_a_programs_answer_is_not_the_users(session):
    session.tool("ask_user", {"question": "How?"}, None)
    respond(session, "host_automation", responseKind="user_input", question="How?", answer="Any way")
    assert told(session.events()) == [("Call", "ask", "ask_user", "How?")]


def test_a_plan_has_its_verdict_and_the_users_feedback(session):
    session.tool("exit_plan_mode", {"summary": "Round."}, None)
    respond(session, responseKind="exit_plan_mode", planContent="# Round", feedback="No floats.")
    assert told(session.events()) == [
        ("Proposal", "Round.", "pending"),
        ("Proposal", "# Round", "rejected"),
        ("Prompt", "No floats.", True),
    ]


def test_the_to_do_list_follows_its_sql_from_one_read_to_the_next(session):
    cursor = Cursor()
    session.sql(ADD_TWO).events(cursor)
    session.sql("UPDATE todos SET status = 'done' WHERE title LIKE 'Ord%'")
    assert last_plan(session.events(cursor)) == [("Orders", "done"), ("Credit notes", "not-started")]


@pytest.mark.parametrize(
    "sql",
    [
        "ATTACH '{file}' AS other; CREATE TABLE other.made (a)",
        "VACUUM INTO '{file}'",
        "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT count(*) FROM n",
        "SELECT count(*) FROM " + ", ".join(["todos"] * 60),
    ],
    ids=["attach", "vacuum", "endless", "slow"],
)
def test_sql_in_a_transcript_writes_no_file_and_ends(session, tmp_path, sql):
    session.sql(f"{ADD_TWO}; {sql.format(file=tmp_path / 'made.db')}")
    assert len(last_plan(session.events())) == 2
    assert not (tmp_path / "made.db").exists()


@pytest.mark.parametrize(
    ("error", "kind"),
    [
        ({"errorType": "quota", "message": "Manage your budget."}, "Limit"),
        ({"errorType": "rate_limit", "errorCode": "user_weekly_rate_limited", "message": "Wait."}, "Limit"),
        (
            {"errorType": "rate_limit", "message": "Please wait for your limit to reset in 1 minute."},
            "Interrupt",
        ),
        ({"errorType": "rate_limit", "message": "Last error: 429 Too many requests"}, "Interrupt"),
    ],
)
def test_a_throttle_is_no_limit(session, error, kind):
    assert told(session.record("session.error", **error).events()) == [(kind, error["message"])]


@pytest.mark.parametrize(
    ("name", "titles"), [("Round VAT per...", []), ("'VAT: the user''s way'", ["VAT: the user's way"])]
)
def test_the_start_of_the_first_prompt_is_no_title(session, name, titles):
    events = session.prompt("Round VAT\nper line.").workspace(name=name, user_named="false").events()
    assert [event.title for event in events if isinstance(event, Context) and event.title] == titles


def test_a_rewind_takes_back_what_was_saved(repo, earmark):
    session = (
        start("copilot", repo).prompt("Round per line.").reply("Done.").prompt("Use floats.").reply("Done.")
    )
    earmark("pause", "vat")
    session.rewind().prompt("Use Decimal.").reply("Done.")
    brief = earmark("resume", "vat").stdout
    assert ("Use floats." in brief, "Use Decimal." in brief) == (False, True)
