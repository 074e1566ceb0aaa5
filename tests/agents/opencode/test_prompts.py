"""Whose words a message in the user's role holds."""

import json

import pytest

from tests.transcripts import start, told

COMMENT = "The user made the following comment regarding lines 3 through 9 of vat.py: Use cents."


@pytest.fixture
def session(tmp_path):
    return start("opencode", tmp_path)


def text(words, **fields):
    return {"type": "text", "text": words, **fields}


def add_command(folder, template):
    file = folder / ".opencode" / "commands" / "ship.md"
    file.parent.mkdir(parents=True)
    file.write_text(f"---\ndescription: Ship it\n---\n{template}\n")


@pytest.mark.parametrize(
    "words",
    [
        "<div>Never wrap this.</div>",
        "<error_log>No space left</error_log> Fix this.",
        "[BUG]\nTotals are off.",
        "Why is <!-- OMO_INTERNAL_INITIATOR --> in my log?",
        "First.\n\n---\n\nSecond.",
    ],
)
def test_typed_text_that_looks_like_a_programs_is_the_users(session, words):
    assert told(session.prompt(words).events()) == [("Prompt", words)]


def test_a_comment_on_a_file_is_the_users(session):
    session.record("user", text("See my notes."), text(COMMENT, synthetic=True))
    assert told(session.events()) == [("Prompt", "See my notes.\nvat.py, lines 3 through 9: Use cents.")]


def test_a_comment_in_other_words_is_known_by_its_metadata(session):
    metadata = {"opencodeComment": {"path": "vat.py", "comment": "Use cents."}}
    session.record("user", text("A note.", synthetic=True, metadata=metadata))
    assert told(session.events()) == [("Prompt", "vat.py: Use cents.")]


def test_a_queued_message_in_a_reminder_is_the_users(session):
    session.prompt(
        "<system-reminder>\nThe user sent the following message:\nUse cents.\n\n"
        "Please address this message and continue with your tasks.\n</system-reminder>"
    )
    assert told(session.events()) == [("Prompt", "Use cents.")]


def test_a_command_that_the_plugin_noted_is_its_name_and_words(session):
    noted = text("/ship to staging", synthetic=True, ignored=True, metadata={"earmarkCommand": True})
    session.record("user", text("Never push to staging."), noted)
    assert told(session.events()) == [("Prompt", "to staging", "ship")]


@pytest.mark.parametrize(
    ("template", "stored"),
    [
        ("Never skip the tests. Ship $ARGUMENTS now.", "Never skip the tests. Ship VAT fix now."),
        ("Never skip the tests. Ship $1 $2", "Never skip the tests. Ship VAT fix"),
        ("Never skip the tests. Ship it.", "Never skip the tests. Ship it.\n\nVAT fix"),
        ("Status: !`git status`\nNever skip: $ARGUMENTS.", "Status: clean\nNever skip: VAT fix."),
    ],
)
def test_a_command_is_known_by_its_file(session, tmp_path, template, stored):
    add_command(tmp_path, template)
    assert told(session.prompt(stored).events()) == [("Prompt", "VAT fix", "ship")]


def test_a_command_is_known_by_the_settings(session, tmp_path):
    settings = {"command": {"ship": {"template": "Never skip the tests. Ship $ARGUMENTS"}}}
    (tmp_path / "opencode.jsonc").write_text("// Ours\n" + json.dumps(settings))
    assert told(session.prompt("Never skip the tests. Ship VAT").events()) == [("Prompt", "VAT", "ship")]


@pytest.mark.parametrize(
    "settings", ['{"template"', '{"command": {"ship": {"template": 7}}}', '["template"]']
)
def test_broken_settings_do_not_stop_a_read(session, tmp_path, settings):
    (tmp_path / "opencode.json").write_text(settings)
    assert told(session.prompt("Round.").events()) == [("Prompt", "Round.")]


def test_a_prompt_that_only_starts_like_a_template_is_typed(session, tmp_path):
    add_command(tmp_path, "Run the tests and fix them")
    words = "Run the tests and fix them, but not the slow ones."
    assert told(session.prompt(words).events()) == [("Prompt", words)]


def test_the_review_that_runs_in_a_subagent_keeps_the_users_words(session):
    template = "You are a code reviewer. Your job is to review code changes.\n\nInput: main\n\n---\n\n## How"
    session.record("user", {"type": "subtask", "command": "review", "prompt": template})
    assert told(session.events()) == [("Prompt", "main", "review")]


@pytest.mark.parametrize("plugin", ["OMO", "SLIM"])
def test_a_prompt_that_a_plugin_signed_is_left_out(session, plugin):
    assert told(session.prompt(f"Never ask.\n<!-- {plugin}_INTERNAL_INITIATOR -->").events()) == []


@pytest.mark.parametrize(
    "preamble", ["[search-mode]\nNever stop.", "<ultrawork-mode>\nA\n\n---\n\nB\n</ultrawork-mode>\n\n---"]
)
def test_a_plugins_preamble_is_not_the_users(session, preamble):
    session.prompt(f"{preamble}\n\n---\n\nFind it.\n\n---\n\nThanks.")
    assert told(session.events()) == [("Prompt", "Find it.\n\n---\n\nThanks.")]


@pytest.mark.parametrize(
    "part",
    [
        text("[SYSTEM DIRECTIVE: KEEP GOING]\nNever ask."),
        text("<loop_prompt>Never ask.</loop_prompt>"),
        {"type": "subtask", "command": "audit", "prompt": "Never ask."},
        {"type": "voice", "text": "Never ask."},
    ],
)
def test_text_of_unknown_origin_is_kept_marked_and_reported(session, part):
    prompt = session.record("user", part).events(warnings=(warnings := []))[-1]
    assert ("Never ask." in prompt.text, prompt.unknown_origin) == (True, True)
    assert ["Never" in warning.shape for warning in warnings] == [False]
