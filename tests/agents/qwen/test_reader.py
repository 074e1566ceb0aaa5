"""What is special about Qwen Code's records."""

import pytest

from earmark.model.events import Limit
from earmark.sessions.read import without_near_rewinds
from tests.transcripts import start, told

HOOK = "<qwen:user-prompt-submit-context>\nNever use floats.\n</qwen:user-prompt-submit-context>"
SKILL = "Base directory for this skill: /skills/ship\nNever skip CI.\n<skill-args>today</skill-args>"
QUESTIONS = {
    "questions": [{"question": "Which?", "options": [{"label": "Even", "description": "As banks do"}]}]
}
REFUSED = "[Operation Cancelled] Reason: User did not allow tool call"


@pytest.fixture
def session(tmp_path):
    return start("qwen", tmp_path / "shop")


def invoke(session, command, sent=True):
    return session.system("slash_command", phase="invocation", rawCommand=command, sentToModel=sent)


@pytest.mark.parametrize(
    "parts",
    [
        pytest.param(["Round.", HOOK], id="hook context"),
        pytest.param(["<system-reminder>\nIn a worktree.\n</system-reminder>\n\nRound."], id="reminder"),
        pytest.param(
            ["Round.", "\n--- Content from referenced files ---", "Never.", "\n--- End of content ---"],
            id="attached file",
        ),
    ],
)
def test_what_was_added_to_a_prompt_is_left_out(session, parts):
    assert told(session.record("user", *parts).events()) == [("Prompt", "Round.")]


def test_a_long_paste_is_read_and_not_its_placeholder(session):
    session.record("user", "Line one.", HOOK, systemPayload={"displayText": "[Pasted Content 1200 chars]"})
    assert told(session.events()) == [("Prompt", "Line one.")]


def test_only_the_arguments_of_a_command_are_the_users(session):
    invoke(session, "/review the API").prompt("You review the API. Never praise.")
    session.record("user", "Never guess.", HOOK, systemPayload={"displayText": "/fix vat.py"})
    session.prompt(SKILL).prompt("/usr/bin is full.")
    assert told(session.events()) == [
        ("Prompt", "the API", "review"),
        ("Prompt", "vat.py", "fix"),
        ("Prompt", "today", "ship"),
        ("Prompt", "/usr/bin is full."),
    ]


def test_a_command_that_was_blocked_does_not_replace_a_later_prompt(session):
    invoke(session, "/review the API").wait(minutes=5).prompt("Round.")
    assert told(session.events()) == [("Prompt", "Round.")]


def test_a_goal_is_the_users_and_its_continuations_are_not(session):
    invoke(session, "/goal set make the tests pass", sent=False)
    session.record("user", "Continue towards the goal.", subtype="goal_runtime", provenance="goal_runtime")
    session.record("user", "Check the build.", subtype="cron", provenance="system")
    invoke(session, "/goal pause", sent=False)
    assert told(session.events()) == [("Prompt", "make the tests pass", "goal")]


def test_words_typed_during_a_turn_are_marked(session):
    (_, prompt) = session.record("user", "Use cents.", subtype="mid_turn_user_message").events()
    assert (prompt.text, prompt.mid_turn) == ("Use cents.", True)


def test_an_unknown_kind_of_user_record_is_kept_and_reported(session):
    (_, prompt) = session.record("user", "Never.", subtype="telepathy").events(warnings=(warnings := []))
    assert (prompt.text, prompt.unknown_origin) == ("Never.", True)
    assert [warning.shape for warning in warnings] == ["user record of kind telepathy"]


def test_thoughts_are_no_reply(session):
    session.record("assistant", {"text": "Hmm.", "thought": True}, "Done.")
    assert told(session.events()) == [("Reply", "Done.")]


def test_a_recap_is_the_agents(session):
    session.system(
        "slash_command", phase="result", outputHistoryItems=[{"type": "away_recap", "text": "Half."}]
    )
    assert told(session.events()) == [("Recap", "Half.")]


def test_a_call_through_the_bridge_is_that_tools(session):
    session.tool("tool_call", {"name": "mcp__earmark__pause", "arguments": {}})
    assert told(session.events()) == [("Call", "other", "earmark.pause"), ("Result", "ok")]


@pytest.mark.parametrize("display", [{"answers": [{"question": "Which?", "answer": "Even"}]}, "Older."])
def test_an_answer_has_its_question(session, display):
    output = "User has provided the following answers:\n\n**Rounding**: Even"
    session.tool("ask_user_question", QUESTIONS, output, display=display)
    assert told(session.events())[-1] == ("Answer", "Which?", "Even", "As banks do")


@pytest.mark.parametrize(
    ("output", "status", "verdict"),
    [
        ("User approved. You can now start coding.", "success", "approved"),
        (REFUSED, "cancelled", "rejected"),
        ("Not in plan mode.", "error", "pending"),
    ],
)
def test_a_plan_has_its_verdict(session, output, status, verdict):
    session.tool("exit_plan_mode", {"plan": "1. Round."}, output, status=status)
    assert told(session.events())[-1] == ("Proposal", "1. Round.", verdict)


@pytest.mark.parametrize(
    ("output", "outcome"),
    [(REFUSED, "rejected"), ("[Operation Cancelled] Reason: User cancelled tool execution.", "interrupted")],
)
def test_a_cancelled_call_did_not_fail(session, output, outcome):
    session.tool("run_shell_command", {"command": "make"}, output, status="cancelled")
    assert told(session.events())[1] == ("Result", outcome)


def test_a_background_command_has_its_result_when_it_ends(session):
    session.tool("run_shell_command", {"command": "make"}, "Background shell started.\nid: bg_1\npid: 7")
    assert [kind for kind, *_ in told(session.events())] == ["Call"]
    fields = "<task-id>bg_1</task-id><status>failed</status><exit-code>2</exit-code><result>a &lt; b</result>"
    session.record("user", f"<task-notification>{fields}</task-notification>", subtype="notification")
    assert told(session.events())[1:] == [("Result", "failed", "a < b", 2)]


def test_a_failure_that_a_retry_got_past_is_taken_back(session):
    session.prompt("Round.").limit().error("429 Too many requests").reply("Done.")
    assert told(without_near_rewinds(session.events())) == [("Prompt", "Round."), ("Reply", "Done.")]


def test_a_limit_stands_when_the_user_asks_again(session):
    events = session.prompt("Round.").limit().limit().prompt("Again.").reply("Done.").events()
    assert [kind for kind, *_ in told(without_near_rewinds(events))] == ["Prompt", "Limit", "Prompt", "Reply"]


def test_the_failure_of_a_side_request_does_not_end_the_turn(session):
    session.prompt("Round.").reply("Done.").error("429 The usage limit is reached", "side-query:title")
    assert not any(isinstance(event, Limit) for event in session.events())
