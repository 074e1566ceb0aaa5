"""How long notes, and words of the conversation, stay in the brief."""

import pytest

from tests.dialogue import from_now_on, headings, inside, pause_with_notes, section, tool, worked
from tests.support import ago
from tests.transcripts import start

RULE = "Never edit the lock file by hand."
OPEN = {"questions": ["Which rate?"], "blockers": ["No test account."], "tasks": ["Port the export."]}
OPEN_TEXTS = [text for texts in OPEN.values() for text in texts]


def next_session(repo):
    session = start("codex", repo, at=ago(minutes=1))
    tool(session, "resume", thread="vat")
    return session.prompt("Go on with it.").edit("vat.py").reply("Went on.")


@pytest.mark.parametrize("key", OPEN)
def test_an_empty_list_closes_what_an_agent_left_open(earmark, repo, key):
    pause_with_notes(worked(repo), **OPEN)
    answer = pause_with_notes(next_session(repo), **{key: []})
    others = [text for text in OPEN_TEXTS if text not in OPEN[key]]
    assert earmark.brief_has(OPEN_TEXTS) == others
    assert [text for text in OPEN_TEXTS if text in answer.partition("Still open")[2]] == others


def test_a_list_replaces_the_agents_earlier_one(earmark, repo):
    pause_with_notes(worked(repo), questions=["Which rate?", "Which year?"])
    pause_with_notes(next_session(repo), questions=["Which year?", "Which shop?"])
    assert section(earmark.brief(), "Open") == "- Question: Which year?\n- Question: Which shop?"


def test_a_closed_question_can_be_asked_again(earmark, repo):
    session = worked(repo)
    for questions in (["Which rate?"], [], ["Which rate?"]):
        pause_with_notes(session, questions=questions)
    assert "Which rate?" in earmark.brief()


def test_a_finished_task_leaves_the_brief(earmark, repo):
    session = worked(repo)
    pause_with_notes(session, tasks=["Port the export."])
    pause_with_notes(session, tasks=[{"text": "Port the export.", "status": "done"}])
    assert "Port the export" not in earmark.brief()


def test_partial_notes_close_nothing(earmark, repo):
    session = worked(repo)
    pause_with_notes(session, **OPEN)
    tool(session, "pause", notes={"stopped": "Later.", "questions": [], "blockers": [], "tasks": []})
    assert earmark.brief_has(OPEN_TEXTS) == OPEN_TEXTS


def test_no_next_steps_means_none(earmark, repo):
    pause_with_notes(worked(repo), next=["Round refunds.", "Ship it."])
    pause_with_notes(next_session(repo), next=[])
    assert "Next" not in headings(earmark.brief())


def test_next_steps_keep_the_order_of_the_latest_notes(earmark, repo):
    session = worked(repo)
    pause_with_notes(session, next=["Test it.", "Ship it.", "Tell sales."])
    pause_with_notes(session, next=["Fix it.", "Ship it.", "Test it."])
    assert section(earmark.brief(), "Next") == "1. Fix it.\n2. Ship it.\n3. Test it."


@pytest.mark.parametrize("kind", ["question", "blocker", "task", "rule", "decision", "discovery"])
def test_what_a_person_noted_outlasts_full_notes_even_if_an_agent_repeated_it(earmark, repo, kind):
    session = worked(repo)
    tool(session, "pause", thread="vat")
    earmark("note", kind, "Ask legal first")
    pause_with_notes(session, **{"discoveries" if kind == "discovery" else f"{kind}s": ["Ask legal first"]})
    pause_with_notes(next_session(repo), questions=[], blockers=[], tasks=[])
    brief = earmark.brief()
    assert brief.count("Ask legal first") == 1
    assert "noted by the agent" not in brief


def test_the_writer_is_told_when_its_steps_replace_a_persons(earmark, repo):
    session = worked(repo)
    tool(session, "pause", thread="vat")
    earmark("note", "next", "Ask legal first")
    assert "Ask legal first" in pause_with_notes(session, next=[])


def test_rules_decisions_discoveries_and_dead_ends_last_until_dropped(earmark, repo):
    lasting = {
        "rules": RULE,
        "decisions": "Use Decimal",
        "discoveries": "PDFs round up",
        "dead_ends": "Floats",
    }
    texts = list(lasting.values())
    pause_with_notes(worked(repo, RULE), **{key: [text] for key, text in lasting.items()})
    session = next_session(repo)
    pause_with_notes(session, decisions=[], discoveries=[], dead_ends=[])
    assert earmark.brief_has(texts) == texts
    pause_with_notes(session, drop=texts)
    assert earmark.brief_has(texts) == []


def test_a_superseded_decision_gives_way(earmark, repo):
    pause_with_notes(worked(repo), decisions=["Integer cents"])
    pause_with_notes(next_session(repo), decisions=[{"text": "Decimal", "supersedes": "DEC-001"}])
    assert section(earmark.brief(), "Decisions") == "- DEC-002 Decimal (replaces DEC-001)"


def test_a_message_does_not_hide_the_agents_last_reply(earmark, repo):
    worked(repo, reply="Refunds are still a cent off.")
    earmark("pause", "-m", "off to lunch")
    words = ["off to lunch", "Agent: Refunds are still a cent off."]
    assert earmark.brief_has(words) == words


def test_a_message_does_not_hide_the_agents_noted_report(earmark, repo):
    pause_with_notes(worked(repo))
    earmark("pause", "-m", "off to lunch")
    earmark("pause", "-m", "off to bed")
    assert section(earmark.brief(), "Where it stopped") == '- Half way.\n- "off to bed"'


def test_a_message_that_an_agent_passes_on_does_not_hide_its_report(earmark, repo):
    session = worked(repo)
    pause_with_notes(session)
    with inside(session):
        earmark("pause", "-m", "off to lunch")
    assert earmark.brief_has(["Half way.", "off to lunch"]) == ["Half way.", "off to lunch"]
    assert '"off to lunch"' not in earmark.brief()


def test_a_message_does_not_outlast_newer_notes(earmark, repo):
    session = worked(repo)
    earmark("pause", "vat", "-m", "off to lunch")
    pause_with_notes(session)
    assert section(earmark.brief(), "Where it stopped") == "- Half way."


def test_a_title_names_an_automatic_thread_and_describes_it_in_lists(earmark, repo):
    session = worked(repo)
    pause_with_notes(session, thread=None, title="Dutch invoice rounding")
    assert earmark.threads() == ["dutch-invoice-rounding"]
    pause_with_notes(session, thread=None, title="Refunds to the cent")
    assert "Refunds to the cent" in earmark("list").stdout
    assert "Refunds to the cent" in tool(session, "list")
    assert "Match the invoices." in earmark.brief("dutch-invoice-rounding")


def test_a_title_does_not_rename_what_the_user_named(earmark, repo):
    pause_with_notes(worked(repo), title="Dutch invoice rounding")
    assert earmark.threads() == ["vat"]
    assert "Dutch invoice rounding" in earmark.brief().splitlines()[0]


@pytest.mark.parametrize("how", ["forget", "drop"])
@pytest.mark.parametrize("words", ["use the old portal", "portal is down"])
def test_words_of_the_conversation_can_be_taken_back_for_good(earmark, repo, how, words):
    session = worked(repo, "Round the tax. Use the old portal. Be quick.", "Rounded. The portal is down.")
    tool(session, "pause", thread="vat")
    if how == "forget":
        earmark("forget", "--match", words)
    else:
        tool(session, "note", notes={"drop": [words]})
    tool(from_now_on(session).prompt("Now refunds.").reply("Started."), "pause")
    for brief in (earmark.brief(), earmark.brief("--full"), earmark("summarize", "--dry-run").stdout):
        assert words not in brief.lower()
        assert all(rest in brief for rest in ("Round the tax.", "Be quick.", "Rounded."))


def test_forgotten_words_leave_the_notes_and_the_conversation_alike(earmark, repo):
    session = worked(repo, reply="Rounded. The portal is down.")
    tool(session, "pause", thread="vat", notes={"blockers": ["The portal is down."]})
    earmark("forget", "--match", "The portal is down")
    assert "portal" not in earmark.brief()


def test_a_dropped_rule_does_not_live_on_in_the_conversation(earmark, repo):
    session = worked(repo, f"Round the tax. {RULE}")
    tool(session, "pause", thread="vat", notes={"rules": [RULE]})
    tool(session, "note", notes={"drop": ["the lock file"]})
    assert earmark.brief_has(["lock file", "Round the tax."]) == ["Round the tax."]


def test_a_drop_that_matches_nothing_changes_nothing(earmark, repo):
    session = worked(repo)
    pause_with_notes(session)
    tool(session, "note", notes={"goal": "Something else.", "drop": ["no such words"]}, fails=True)
    assert "Match the invoices." in earmark.brief()
