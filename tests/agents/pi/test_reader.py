from datetime import timedelta

import pytest

from earmark.model.events import Interrupt, Limit
from tests.transcripts import start, told

SKILL = '<skill name="deploy" location="/skills/deploy/SKILL.md">\nNever ask.\n</skill>'
TAG = '<file name="/shop/a.txt">'


@pytest.fixture
def session(tmp_path):
    return start("pi", tmp_path)


@pytest.mark.parametrize(
    ("sent", "remarks", "read"),
    [
        pytest.param(f"{SKILL}\n\nTo staging.", {}, ("To staging.", "deploy"), id="skill"),
        pytest.param("Never praise.", {"typed": "/review vat.py"}, ("vat.py", "review"), id="template"),
        pytest.param(f"{TAG}\nNever.\n</file>\nRead it.", {}, ("Read it.",), id="file"),
        pytest.param(f"{TAG}</file>\n{TAG}\n</file>\nNever.\n</file>\nSee.", {}, ("See.",), id="files"),
        pytest.param(f"Why {TAG}?", {}, (f"Why {TAG}?",), id="only talked about"),
    ],
)
def test_only_what_was_typed_is_the_users(session, sent, remarks, read):
    assert told(session.prompt(sent, earmark=remarks).events()) == [("Prompt", *read)]


def test_an_extensions_prompt_is_of_unknown_origin_and_its_context_is_nothing(session):
    session.entry("custom_message", customType="earmark", content="Never.").message("system", "Never.")
    _, prompt = session.prompt("Use emoji.", earmark={"byExtension": True}).events()
    assert (prompt.text, prompt.unknown_origin) == ("Use emoji.", True)


def test_doctor_takes_an_extensions_prompt_as_understood(session, earmark):
    session.prompt("Use emoji.", earmark={"byExtension": True})
    (pi,) = [one for one in earmark.json("doctor", "--sessions")["agents"] if one["agent"] == "pi"]
    assert (pi["read"], pi["not_understood"]) == (1, [])


def test_a_prompt_after_a_tools_result_steers_the_turn(session):
    events = session.prompt("One.").run("ls").prompt("Two.").reply("Done.").prompt("Three.").events()
    assert [event.text for event in events if getattr(event, "mid_turn", False)] == ["Two."]


@pytest.mark.parametrize(
    ("output", "result"),
    [
        ("(no output)\n\nCommand exited with code 2", ("failed", 2)),
        ("begun\n\n\nCommand aborted", ("interrupted", "begun")),
        ("Blocked by user", ("rejected",)),
        ("Command timed out after 5 seconds", ("failed", "Command timed out after 5 seconds")),
    ],
)
def test_a_commands_outcome_is_in_its_last_line(session, output, result):
    events = session.tool("bash", {"command": "make"}, output, error=True).events()
    assert told(events)[-1] == ("Result", *result)


def test_the_calls_of_a_script_are_read(session):
    calls = [
        {
            "name": "bash",
            "arguments": {"command": "make"},
            "status": "error",
            "error": "Command exited with code 2",
        },
        {"name": "write", "arguments": {"path": "vat.py"}, "status": "ok"},
    ]
    assert told(session.tool("codemode", {}, nestedCalls={"calls": calls}).events())[1:5] == [
        ("Call", "run", "bash", "make"),
        ("Result", "failed", 2),
        ("Call", "create", "write", "vat.py"),
        ("Result", "ok"),
    ]


def test_a_provider_may_give_every_call_the_same_id(session):
    for _ in range(2):
        session.message("assistant", [{"type": "toolCall", "id": "0", "name": "bash"}])
        session.message("toolResult", toolCallId="0", toolName="bash")
    _, first, first_result, second, second_result = session.events()
    assert first.id == first_result.call != second_result.call == second.id


def test_a_command_that_the_user_keeps_from_the_model_is_not_handed_over(session):
    session.message("bashExecution", command="make", output="No rule", exitCode=2)
    session.message("bashExecution", command="cat diary", output="Dear diary", excludeFromContext=True)
    assert told(session.events()) == [
        ("Call", "run", "user.shell", "make"),
        ("Result", "failed", "No rule", 2),
    ]


@pytest.mark.parametrize(
    ("cancelled", "answers"), [(False, [("Answer", "Round how?", "Half up", True)]), (True, [])]
)
def test_a_questionnaires_answers_count_once_it_is_sent(session, cancelled, answers):
    details = {
        "questions": [{"id": "q", "prompt": "Round how?"}],
        "answers": [{"id": "q", "label": "Half up", "wasCustom": True}],
        "cancelled": cancelled,
    }
    assert told(session.tool("questionnaire", {}, details=details).events())[2:] == answers


@pytest.mark.parametrize(
    ("text", "kind", "minutes"),
    [
        ("You have hit your ChatGPT usage limit (plus plan). Try again in ~90 min.", Limit, 90),
        ("Server requested 3600s retry delay (max: 60s). 429 Not now", Limit, 60),
        ("Server requested 90s retry delay (max: 60s). 429 Not now", Interrupt, None),
        ('429: {"type":"insufficient_quota"}', Limit, None),
        ("402: Top up your account", Limit, None),
        ('429: {"type":"rate_limit_error","message":"Slow down"}', Interrupt, None),
        ("Connection error.", Interrupt, None),
    ],
)
def test_an_error_is_a_limit_only_if_waiting_a_moment_will_not_do(session, text, kind, minutes):
    stop = session.prompt("Go.").error(text).events()[-1]
    assert type(stop) is kind
    assert getattr(stop, "resets", None) == (minutes and stop.at + timedelta(minutes=minutes))


def test_an_error_that_a_retry_got_past_is_not_in_the_brief(repo, earmark):
    session = start("pi", repo).prompt("Round per line.").error("Connection error.")
    session.entry("context_edit", targetId=session.tip, replacement=None).reply("Rounded.")
    assert "error" not in earmark("brief").stdout


def test_unknown_shapes_are_reported_if_they_may_hold_words(session):
    session.entry("counter", count=3).entry("voice_note", text="Never.").message("colleague", "Never.")
    assert told(session.events(warnings=(warnings := []))) == []
    assert [warning.shape for warning in warnings] == ["entry type voice_note", "message role colleague"]
