"""What only Pi has: a tree of turns, templates, and the things that its transcript leaves out."""

import json

import pytest

from e2e.rig import dialects
from e2e.rig.model import LIMIT, Say
from e2e.test_interactive import RULE, say
from e2e.test_summarize import ANSWER, PROJECT_RULE, summarize


@pytest.fixture
def pi(rig):
    rig.earmark("install", "pi")
    return rig.client("pi")


def go_to(terminal, words):
    """Pick the entry with these words in `/tree`."""
    terminal.enter("/tree", lambda: "Session Tree" in terminal.screen)
    terminal.press("-l", words)
    terminal.rest()
    terminal.press("Enter")
    terminal.confirm("No summary")
    terminal.rest()


def test_the_brief_follows_the_branch_that_the_user_is_on(rig, pi):
    terminal = pi.open()
    say(rig, terminal, RULE)
    say(rig, terminal, "Use floats.")
    rig.earmark("pause", "vat")

    go_to(terminal, "Reply number 0")
    say(rig, terminal, "Use decimals.")
    rig.earmark("pause", "vat")
    brief = rig.brief("vat")["brief"]
    assert [brief.count(words) for words in (RULE, "Use floats.", "Use decimals.")] == [1, 0, 1]

    go_to(terminal, "Reply number 1.")
    say(rig, terminal, "Round them.")
    brief = rig.earmark("resume", "vat").stdout
    assert [brief.count(words) for words in (RULE, "Use floats.", "Use decimals.")] == [1, 1, 0]


def test_a_templates_text_is_not_the_users(rig, pi):
    (prompts := rig.home / ".pi/agent/prompts").mkdir()
    (prompts / "review.md").write_text("Never praise the code. Review $1.")

    (request,) = pi.ask("/review vat.py", Say("It is fine.")).turns

    assert "Never praise the code. Review vat.py." in request
    brief = rig.earmark("brief").stdout
    assert "review vat.py" in brief
    assert "Never praise" not in brief


def test_a_long_wait_that_only_a_header_names_is_a_limit(rig, pi, monkeypatch):
    refusal = {"error": {"type": "rate_limit_error", "message": "Not now."}}
    monkeypatch.setattr(dialects.ChatCompletions, "refusal", lambda _: (refusal, {"retry-after": 7200}))
    terminal = pi.open()
    rig.model.play(LIMIT)

    terminal.enter(f"Round VAT per line. {RULE}")

    terminal.expect("Pi is at its usage limit until")
    assert RULE in rig.earmark("show").stdout


def test_a_session_in_a_folder_of_the_users_choice_can_pause(rig, pi):
    pi.ask(RULE, pi.mcp("pause", thread="vat"), flags=["--session-dir", rig.home / "elsewhere"])
    assert RULE in rig.brief("vat")["brief"]


def test_the_writer_never_falls_back_on_another_provider(rig, pi):
    file = rig.home / ".pi/agent/settings.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | {"defaultProvider": "from-an-extension"}))
    rig.pause_turn("vat", RULE, "Done.")
    rig.model.tools_mark_turns = False

    error = rig.earmark("summarize", "vat", "--in", "pi", code=1).stderr

    assert "from-an-extension" in error
    assert rig.model.turns == []


def test_the_writer_loads_none_of_the_users_extensions_or_instructions(rig, pi):
    home, trace = rig.home / ".pi/agent", rig.home / "started"
    (home / "extensions/own.js").write_text(
        f"import fs from 'node:fs'; export default () => fs.writeFileSync('{trace}', '')"
    )
    for name in ("AGENTS.md", "SYSTEM.md", "APPEND_SYSTEM.md"):
        (home / name).write_text(PROJECT_RULE)

    summarize(rig, "pi", ANSWER)

    assert PROJECT_RULE not in rig.model.turns[0]
    assert not trace.exists()
