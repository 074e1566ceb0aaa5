"""Whose words a message in the user's role holds."""

import pytest

from earmark.model.events import Prompt
from tests.transcripts import start, told


@pytest.fixture
def session(tmp_path):
    return start("gemini", tmp_path)


def send(session, *texts, shown=None):
    display = {"displayContent": [{"text": shown}]} if shown else {}
    return session.record("user", [{"text": text} for text in texts], **display)


def hint(text):
    return f"User steering update:\n<user_input>\n{text}\n</user_input>\nInternal instruction: Classify it."


def prompts(session, warnings=None):
    return [event for event in session.events(warnings=warnings) if isinstance(event, Prompt)]


@pytest.mark.parametrize(
    "text",
    [
        "System: Debian 12. Never use apt.",
        "Please continue.",
        "I ran the following shell command: make. It failed.",
        "Why is --- Content from referenced files --- printed? Remove it.",
        "<div>Never wrap this.</div>",
        "<error_log>No space left</error_log> Fix this.",
    ],
)
def test_typed_text_that_looks_like_the_clients_is_kept(session, text):
    assert told(send(session, text).events()) == [("Prompt", text)]


@pytest.mark.parametrize(
    "text",
    [
        "System: Please continue.",
        "[System: You successfully executed a tool but returned an empty response.]",
        "User has manually exited Plan Mode. Switching to Default mode.",
        "- **Workspace Directories:**\n  - /shop",
        hint("[Background command completed successfully. Output saved to /logs/1]"),
    ],
)
def test_the_clients_own_messages_are_no_prompts(session, text):
    assert told(send(session, text).events()) == []


@pytest.mark.parametrize("content", ["Round.", ["Round."], {"text": "Round."}])
def test_every_form_of_content_is_read(session, content):
    assert told(session.record("user", content).events()) == [("Prompt", "Round.")]


def test_words_beside_the_editors_context_are_kept(session):
    send(session, "Here is the user's editor context as a JSON object.", "Round.")
    assert told(session.events()) == [("Prompt", "Round.")]


def test_words_after_the_referenced_files_are_kept(session):
    files = ["--- Content from referenced files ---", "Never push.", "--- End of content ---"]
    (prompt,) = prompts(send(session, "Read @a.md", *files, "Then round."))
    assert prompt.text.split() == ["Read", "@a.md", "Then", "round."]


def test_a_hint_during_a_turn_is_the_users_without_its_wrapping(session):
    send(session.prompt("Round.").run("make"), hint("Skip the docs."))
    assert told(session.events())[-1] == ("Prompt", "Skip the docs.", True)


def test_what_follows_a_background_result_among_hints_is_of_unknown_origin(session):
    send(
        session.prompt("Round."),
        hint("Hurry. [Background command completed with 0. Saved to /1] Never stop."),
    )
    found = prompts(session, warnings := [])[1:]
    assert [(p.text, p.unknown_origin) for p in found] == [("Hurry.", False), ("Never stop.", True)]
    assert len(warnings) == 1


def test_cancelling_after_a_hint_undoes_nothing(session):
    send(session.prompt("Round.").run("make"), hint("Skip the docs.")).interrupt().rewind()
    assert told(session.events())[-1] == ("Interrupt",)


def test_a_hooks_retry_is_no_prompt(session):
    session.prompt("Round.").reply("Done.")
    for _ in range(2):
        send(session, "Never stop early.", shown="Round.").reply("Again.")
    assert told(prompts(session)) == [("Prompt", "Round.")]


def test_a_command_is_its_name_and_words_each_time_it_is_run(session):
    for _ in range(2):
        send(session, "Never push. Plan: VAT", shown="/spec.plan VAT").reply("Done.")
    assert told(prompts(session)) == [("Prompt", "VAT", "spec.plan")] * 2


def test_a_prompt_that_starts_with_a_path_is_no_command(session):
    send(session, "/var is full.", "<hook_context>Notes</hook_context>", shown="/var is full.")
    assert told(session.events()) == [("Prompt", "/var is full.")]


def test_a_prompt_that_is_one_unknown_element_is_kept_and_marked(session):
    (prompt,) = prompts(send(session, "<app_note>Never push.</app_note>"), warnings := [])
    assert (prompt.text, prompt.unknown_origin) == ("<app_note>Never push.</app_note>", True)
    assert [warning.shape for warning in warnings] == ["a prompt that is one element"]


def test_feedback_on_a_plan_is_kept_even_if_the_plan_is_not_known(session):
    session.tool("exit_plan_mode", {}, "Plan rejected. User feedback: No floats.\n\nThe plan is")
    assert told(prompts(session)) == [("Prompt", "No floats.", True)]
