"""What `wrapup` prints for a pull request or a stand-up, and the plain Markdown of `export`."""

import json
from textwrap import wrap

import pytest

from tests.dialogue import from_now_on, tool
from tests.support import ago
from tests.transcripts import start

RULE = "Never touch the till"
NOTES = {
    "title": "Round tax per line",
    "goal": "Invoices match the till",
    "rules": [RULE],
    "summary": "Invoices round each line.",
    "stopped": "Refunds are untouched",
    "next": ["Round refunds"],
    "decisions": [{"text": "Use Decimal", "why": "floats lose cents", "rejected": ["integer cents"]}],
    "dead_ends": ["Rounding the total"],
    "questions": ["Half up or half even?"],
}


@pytest.fixture
def session(repo):
    session = start("claude", repo, at=ago(hours=2)).prompt(f"Round the tax on each line. {RULE}.")
    session.edit("vat.py").run("pytest -q", "12 passed in 0.1s")
    session.run('git commit -m "Round each line"', "[main 1234abc] Round each line")
    return session.reply("Shall I go on?").prompt("That's not the issue then.").reply("Quite right.")


def pause(earmark, **notes):
    earmark("pause", "vat", "--notes", "-", stdin=json.dumps(NOTES | notes))


def test_with_notes_it_prints_what_was_wanted_done_decided_and_left(earmark, session):
    pause(earmark)
    assert earmark("wrapup", "--yes").stdout == (
        "## Round tax per line\n\n"
        "**Wanted**\n- Invoices match the till\n\n"
        "**Done**\n- Invoices round each line.\n- Last test run: `pytest -q`, 12 passed.\n\n"
        "**Decided**\n- Use Decimal (why: floats lose cents)\n\n"
        "**Left**\n- Round refunds\n- Question: Half up or half even?\n- Stopped: Refunds are untouched\n"
    )


def test_without_notes_it_gives_the_facts_and_offers_summarize(earmark, session):
    earmark("pause", "vat")
    result = earmark("wrapup", "--yes")
    assert result.stdout == (
        f'## vat\n\n**Wanted**\n- First request: "Round the tax on each line. {RULE}."\n\n'
        "**Done**\n- Last test run: `pytest -q`, 12 passed.\n"
        "- Committed: Round each line\n- Changed `vat.py`\n"
    )
    assert "No notes cover 2 turns" in result.stderr and "`earmark summarize vat`" in result.stderr


def test_work_after_the_notes_is_told_as_facts(earmark, session):
    pause(earmark)
    from_now_on(session).prompt("Now the refunds, please.").edit("refunds.py").limit()
    result = earmark("wrapup", "--yes")
    assert "`refunds.py`" in result.stdout and "The last turn did not finish." in result.stdout
    assert "No notes cover 1 turn," in result.stderr


def test_a_greeting_is_not_taken_for_the_whole_request(earmark, repo):
    start("codex", repo).prompt("hi").reply("Hello.").prompt("Round the tax on each line.").reply("Done.")
    earmark("pause", "vat")
    assert 'First request: "hi", then "Round the tax on each line."' in earmark("wrapup", "--yes").stdout


def test_a_long_thread_fits_one_screen_and_counts_what_it_leaves_out(earmark, session):
    many = [f"Point {number} of very many, each of some length" for number in range(100)]
    pause(earmark, summary="Much was done. " * 200, decisions=many, next=[f"Do {text}" for text in many])
    text = earmark("wrapup", "--yes").stdout
    assert sum(len(wrap(line, 80)) or 1 for line in text.splitlines()) <= 24
    assert "Much was done. …\n" in text
    assert f"**Decided** ({text.count('- Point')} of 100)" in text


def test_rules_are_listed_apart_unless_the_project_has_them(earmark, repo, session):
    pause(earmark, rules=[RULE, "Run the linter first"])
    result = earmark("wrapup", "--yes")
    listed = f"AGENTS.md:\n  - {RULE}\n  - Run the linter first (in the agent's words)\n"
    assert listed in result.stderr and RULE not in result.stdout
    (repo / "AGENTS.md").write_text(f"# Rules\n- **{RULE.lower()}.**\n")
    assert earmark.json("wrapup", "vat")["rules"] == ["Run the linter first (in the agent's words)"]


def test_a_thread_that_stays_open_is_told_from_its_latest_session(earmark, repo, session):
    pause(earmark)
    later = from_now_on(start("codex", repo))
    later.prompt("Now the refunds, please.").edit("refunds.py").reply("Done.")
    earmark("pause", "vat", "--session", later.id)
    text = earmark("wrapup", "--keep-open").stdout
    assert "**Done in the latest session**\n- Changed `refunds.py`\n" in text
    assert "Invoices match the till" in text and "Use Decimal" not in text


def test_an_agent_that_wraps_up_gets_the_text_and_is_not_called_unfinished(earmark, session):
    pause(earmark)
    from_now_on(session).prompt("Good, we are done with this.").run("git status")
    answer = tool(session, "wrapup", close=True)
    assert "**Wanted**" in answer and RULE in answer and "did not finish" not in answer


def test_export_without_a_layout_prints_every_note_and_writes_no_file(earmark, repo, session):
    pause(earmark)
    from_now_on(session).prompt("Now the refunds.\n# Not a heading").reply("They are rounded.")
    text = earmark("export", "vat").stdout
    assert text.startswith("# Round tax per line\n\n## Wanted\n\n- Invoices match the till\n")
    for part in ("(rejected: integer cents)", f"## Rules\n\n- {RULE}\n", "- Rounding the total", "`vat.py`"):
        assert part in text
    assert "**User:**\n> Now the refunds.\n> # Not a heading\n" in text and "not the issue" not in text
    assert earmark.json("export", "vat")["markdown"] == text
    assert sorted(path.name for path in repo.iterdir()) == [".git", "vat.py"]


def test_export_writes_a_kept_layout_unless_plain_is_asked_for(earmark, repo, session):
    pause(earmark)
    (repo / ".earmark.toml").write_text('[layouts]\nkeep = ["context"]\n')
    assert earmark("export", "vat", "--plain").stdout.startswith("# Round tax per line\n")
    assert not (repo / ".context").exists()
    assert "Wrote .context/" in earmark("export", "vat").stdout
    earmark("export", "vat", "--plain", "--layout", "context", code=2)


def test_steps_that_later_turns_may_have_overtaken_say_so(repo, earmark):
    session = start("claude", repo).prompt("Round VAT per line.").reply("Half done.")
    earmark("pause", "vat", "--notes", "-", stdin='{"next": ["Round refunds"], "stopped": "Orders are done"}')
    assert "- Round refunds\n- Stopped: Orders are done" in earmark("export", "vat").stdout
    session.wait(minutes=10).prompt("Now the refunds.").reply("Refunds are rounded.")
    earmark("pause", "vat")
    written = earmark("export", "vat").stdout
    assert "- Planned before the latest turns: Round refunds" in written
    assert "- Stopped before the latest turns: Orders are done" in written
