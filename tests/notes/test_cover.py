"""Full notes stand in for what their writer saw, and for nothing else."""

import pytest

from earmark.project import Project
from earmark.sessions.save import save_session
from tests.dialogue import (
    FULL_NOTES,
    from_now_on,
    headings,
    inside,
    notes_json,
    pause_with_notes,
    section,
    tool,
    worked,
)
from tests.support import ago
from tests.transcripts import AGENTS, start

RULE = "Never edit the lock file by hand."


def checkpoint(repo, session):
    save_session(Project(repo), session.transcript, "checkpoint")


def uncovered(earmark):
    return earmark.json("brief", "vat")["uncovered"]


def wordy(session, turns):
    for turn in range(turns):
        columns = " ".join(f"Report {turn} gets column {number} from the ledger." for number in range(12))
        session.prompt(columns).reply(f"Report {turn} is there.")
    return session


@pytest.mark.parametrize("agent", AGENTS)
def test_full_notes_replace_their_own_session(earmark, repo, agent):
    answer = pause_with_notes(worked(repo, agent=agent))
    assert "cover the whole thread" in answer
    assert earmark.brief_has(["Match the invoices.", "Round the tax", "Lines are rounded"]) == [
        "Match the invoices."
    ]
    assert uncovered(earmark) == 0


def test_full_adds_the_covered_conversation(earmark, repo):
    pause_with_notes(worked(repo))
    words = ["Match the invoices.", "User: Round the tax per line.", "Agent: Lines are rounded."]
    assert earmark.brief_has(words, "--full") == words


def test_notes_from_the_agents_shell_cover_its_session(earmark, repo):
    session = worked(repo, agent="codex")
    worked(repo, "Translate the footer.", at=ago(minutes=1))
    with inside(session):
        earmark("pause", "vat", "--notes", "-", stdin=notes_json())
    assert "Conversation" not in headings(earmark.brief("vat"))
    assert earmark.brief_has(["Round the tax", "footer"], "vat", "--full") == ["Round the tax"]


@pytest.mark.parametrize("missing", FULL_NOTES)
def test_partial_notes_stand_beside_the_conversation_and_the_writer_is_told(earmark, repo, missing):
    notes = {key: value for key, value in FULL_NOTES.items() if key != missing}
    assert f"lack {missing}" in tool(worked(repo), "pause", thread="vat", notes=notes)
    assert "User: Round the tax per line." in earmark.brief()


def test_note_covers_nothing_and_says_that_a_pause_would(earmark, repo):
    answer = tool(worked(repo), "note", notes=FULL_NOTES)
    assert "User: Round the tax per line." in earmark.brief()
    assert "`pause`" in answer
    assert "resume gives" not in answer


def test_notes_cover_what_the_writer_was_given_at_its_resume(earmark, repo):
    tool(worked(repo, at=ago(hours=2)), "pause", thread="vat")
    second = start("codex", repo)
    assert "Round the tax" in tool(second, "resume", thread="vat")
    pause_with_notes(second.prompt("Now refunds.").reply("Started."))
    assert uncovered(earmark) == 0


def test_notes_do_not_cover_a_session_that_their_writer_never_saw(earmark, repo):
    tool(worked(repo, RULE, at=ago(hours=2)), "pause", thread="vat")
    answer = pause_with_notes(worked(repo, "Now refunds.", agent="codex"))
    assert "1 turn" in answer
    assert earmark.brief_has([RULE, "Now refunds."]) == [RULE]


def test_notes_do_not_cover_what_another_session_did_after_the_resume(earmark, repo):
    first = worked(repo, at=ago(hours=2))
    tool(first, "pause", thread="vat")
    second = start("codex", repo)
    tool(second, "resume", thread="vat")
    tool(first.prompt(RULE).reply("Understood."), "pause")
    pause_with_notes(second.prompt("Now refunds.").reply("Started."))
    assert earmark.brief_has([RULE, "Round the tax", "Now refunds."]) == [RULE]


def test_a_resume_and_a_second_pause_cover_what_the_first_could_not(earmark, repo):
    tool(worked(repo, RULE, at=ago(hours=2)), "pause", thread="vat")
    second = worked(repo, "Now refunds.", agent="codex")
    pause_with_notes(second)
    tool(second, "resume", thread="vat")
    pause_with_notes(second, rules=[RULE])
    assert uncovered(earmark) == 0


def test_a_session_that_only_resumes_and_writes_notes_covers_what_it_read(earmark, repo):
    tool(worked(repo, at=ago(hours=2)), "pause", thread="vat")
    second = start("claude", repo)
    tool(second, "resume", thread="vat")
    pause_with_notes(second)
    assert uncovered(earmark) == 0


def test_a_second_pause_with_nothing_new_covers_the_first(earmark, repo):
    session = worked(repo)
    tool(session, "pause", thread="vat")
    pause_with_notes(session)
    assert uncovered(earmark) == 0


def test_a_bare_pause_after_full_notes_uncovers_nothing(earmark, repo):
    pause_with_notes(worked(repo))
    earmark("pause")
    assert uncovered(earmark) == 0


def test_notes_cover_the_checkpoints_before_them(earmark, repo):
    session = worked(repo)
    checkpoint(repo, session)
    checkpoint(repo, session.prompt("Now refunds.").edit("vat.py").reply("Started."))
    pause_with_notes(session)
    assert "Conversation" not in headings(earmark.brief())


@pytest.mark.parametrize("prompt", ["Let's stop here.", "/earmark-pause", "Fix the typo, then stop."])
@pytest.mark.parametrize("saves", [False, True], ids=["read once", "saved at each step"])
def test_the_confirmation_of_a_pause_is_no_uncovered_turn(earmark, repo, prompt, saves):
    session = worked(repo).prompt(prompt)
    if "typo" in prompt:
        session.edit("vat.py")
    session.tool("mcp__earmark__pause", {"notes": FULL_NOTES}, None)
    answer = pause_with_notes(session)
    session.record("user", [{"type": "tool_result", "tool_use_id": session.call, "content": answer}])
    if saves:
        checkpoint(repo, session)
    checkpoint(repo, session.reply("Paused as vat. Anything else?"))
    assert uncovered(earmark) == 0
    assert "Conversation" not in headings(earmark.brief())


def test_the_confirmation_is_no_turn_when_the_call_reached_the_transcript_late(earmark, repo):
    session = worked(repo).prompt("Let's stop here.")
    pause_with_notes(session)
    session.reply("Saving the notes.").tool("mcp__earmark__pause", {}, "Paused.").reply("Paused as vat.")
    assert uncovered(earmark) == 0


def test_a_turn_after_the_notes_shows_beside_them(earmark, repo):
    session = worked(repo)
    pause_with_notes(session)
    from_now_on(session).prompt("Leave refunds alone after all.").reply("Refunds stay.")
    brief = earmark.brief()
    assert section(brief, "Conversation").splitlines()[1:] == [
        "User: Leave refunds alone after all.",
        "Agent: Refunds stay.",
    ]
    assert "Later turns override" in brief
    assert "Half way." in section(brief, "Where it stopped")
    assert uncovered(earmark) == 1


def test_work_that_follows_a_pause_in_the_same_turn_is_uncovered(earmark, repo):
    session = worked(repo).prompt("Save, then do refunds.").tool("mcp__earmark__pause", {}, "Paused.")
    pause_with_notes(session)
    session.edit("refunds.py").reply("Refunds are rounded too.")
    assert "Agent: Refunds are rounded too." in earmark.brief()


def test_after_a_compaction_the_writer_is_first_handed_the_users_words(earmark, repo):
    session = worked(repo, RULE).compact("We round tax.").prompt("Now refunds.").reply("Started.")
    assert f"User: {RULE}" in pause_with_notes(session)
    assert f"User: {RULE}" in earmark.brief()
    assert "cover the whole thread" in pause_with_notes(session, rules=[RULE])
    assert section(earmark.brief(), "Rules") == f'- "{RULE}"'


def test_each_compaction_hides_the_users_words_anew(repo):
    session = worked(repo).compact("We round tax.")
    pause_with_notes(session)
    pause_with_notes(session)
    assert f"User: {RULE}" in pause_with_notes(session.prompt(RULE).reply("Fine.").compact("More tax."))


def test_a_compaction_also_hides_what_the_session_was_given(repo):
    tool(worked(repo, RULE, at=ago(hours=2)), "pause", thread="vat")
    second = start("codex", repo)
    tool(second, "resume", thread="vat")
    assert f"User: {RULE}" in pause_with_notes(second.prompt("Go on.").reply("Done.").compact("Tax."))


def test_a_dry_run_hands_over_nothing_for_good(earmark, repo):
    session = worked(repo, RULE).compact("We round tax.")
    with inside(session):
        earmark("pause", "vat", "--dry-run", "--notes", "-", stdin=notes_json())
    assert f"User: {RULE}" in pause_with_notes(session)


def test_after_a_cut_brief_the_writer_is_first_handed_the_users_words(earmark, repo):
    tool(wordy(start("claude", repo, at=ago(hours=2)), 10), "pause", thread="vat")
    second = start("codex", repo)
    brief = tool(second, "resume", thread="vat", budget=400)
    assert "save full notes" in brief
    answer = pause_with_notes(second.prompt("Go on.").reply("Done."))
    assert all(f"Report {turn} gets column {n} " in answer for turn in range(10) for n in range(12))
    assert uncovered(earmark) > 0
    pause_with_notes(second)
    assert uncovered(earmark) == 0


def test_words_too_many_for_one_answer_come_with_a_command_that_gives_them_all(earmark, repo):
    session = wordy(start("claude", repo, at=ago(hours=2)), 70).compact("Reports.")
    answer = pause_with_notes(session)
    assert len(answer.encode()) < 30_000
    command = answer.partition("`earmark brief ")[2].partition("`")[0]
    assert command
    rest = earmark.brief(*command.split())
    assert all(f"Report {turn} gets column {n} " in rest for turn in range(70) for n in range(12))
