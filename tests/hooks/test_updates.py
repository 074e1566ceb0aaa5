import json
import re
from pathlib import Path

import bpe_openai
import pytest

from earmark.agents import hooking
from earmark.brief.input import DEFAULT_SIZE
from earmark.project import Project
from earmark.resume import resume
from tests.hooks.notes import pause_with_full_notes
from tests.transcripts import start

pytestmark = pytest.mark.sample(3)

RULE = "Never edit anything under migrations/."
NEW_RULE = "Always run the linter before you commit."


@pytest.fixture
def here(hook, repo, agent, earmark):
    """A paused session that is still open."""
    session = start(agent, repo)
    hook.turn(session, f"Round VAT per line. {RULE}")
    earmark("pause", "vat")
    assert not hook.turn(session, "Go on.")
    return session


def resumed_elsewhere(repo, agent="codex"):
    session = start(agent, repo).wait(minutes=2)
    resume_as(session, "vat")
    return session


def resume_as(session, thread=None):
    with resume(Project(Path(session.cwd), caller=session.transcript), thread, DEFAULT_SIZE) as result:
        return result.text


def test_a_session_is_told_once_what_it_missed(hook, repo, here):
    resumed_elsewhere(repo).prompt(NEW_RULE).edit("credit.py").reply("Credit notes now round per line.")
    told = hook.turn(here, "Go on.").model
    for update in ("Codex", NEW_RULE, "credit.py", "Credit notes now round per line."):
        assert update in told
    assert RULE not in told
    assert not hook.turn(here, "And now?")


def test_later_work_of_the_other_session_is_told_too(hook, repo, here):
    other = resumed_elsewhere(repo).prompt("Look around.").reply("Done.")
    hook.turn(here, "Go on.")
    hook.turn(here, "Go on.")
    other.prompt(NEW_RULE).reply("Understood.")
    assert NEW_RULE in hook.prompt(here).model


def test_a_reopened_session_is_told_at_its_start_or_its_prompt_but_not_both(hook, repo, here):
    hook.end(here)
    resumed_elsewhere(repo).prompt(NEW_RULE).reply("Understood.")
    assert (hook.start(here, "resume").model + hook.prompt(here).model).count(NEW_RULE) == 1


def test_updates_are_sent_again_if_no_prompt_followed_the_start(hook, repo, here):
    resumed_elsewhere(repo).prompt(NEW_RULE).reply("Understood.")
    hook.start(here, "resume")
    hook.end(here)
    assert (hook.start(here, "resume").model + hook.prompt(here).model).count(NEW_RULE) == 1


def test_a_session_that_has_just_read_the_brief_is_not_told_it_again(hook, repo, here):
    assert not hook.prompt(resumed_elsewhere(repo, "gemini"))


def test_a_session_that_resumes_its_own_thread_gets_no_updates_beside_the_brief(hook, repo, here):
    resumed_elsewhere(repo).prompt(NEW_RULE).reply("Understood.")
    assert not hook.prompt(here, "/earmark-resume")
    assert NEW_RULE in resume_as(here)
    assert not hook.prompt(here)


def test_work_on_another_thread_is_no_update(hook, repo, here):
    hook.turn(start("codex", repo), NEW_RULE)
    assert not hook.prompt(here)


def test_a_note_from_a_terminal_is_an_update(hook, here, earmark):
    earmark("note", "rule", NEW_RULE)
    assert NEW_RULE in hook.prompt(here).model


def test_a_dropped_rule_is_reported_to_the_model_and_the_user(hook, here, earmark):
    earmark("pause", "--notes", "-", stdin=json.dumps({"drop": [RULE]}))
    told = hook.prompt(here)
    assert f'no longer hold: "{RULE}"' in told.model
    assert f'no longer hold: "{RULE}"' in told.user
    assert not hook.prompt(here, "And now?")


@pytest.mark.parametrize("agent", ["claude"])
@pytest.mark.parametrize("word", ["invoice", "請求書の端数処理", "ใบแจ้งหนี้"])
def test_many_updates_fit_in_500_tokens(hook, repo, here, earmark, word):
    other = resumed_elsewhere(repo).prompt(NEW_RULE)
    for number in range(80):
        other.edit(f"billing/{word}_{number}.py")
    other.reply("Done.")
    decisions = [f"{word} {number} {word * 3}" for number in range(80)]
    earmark("pause", "vat", "--notes", "-", stdin=json.dumps({"decisions": decisions}))
    told = hook.prompt(here).model
    assert NEW_RULE in told
    assert f"{word}_79.py" in told
    assert len(bpe_openai.get_encoding("o200k_base").encode(told)) <= 500


def test_updates_can_be_switched_off(hook, repo, here, configure):
    configure("[hooks]\ncoming_back = false")
    resumed_elsewhere(repo).prompt(NEW_RULE).reply("Understood.")
    assert not hook.prompt(here)


def test_a_woken_agent_is_told_nothing_more(hook, repo, here, monkeypatch):
    resumed_elsewhere(repo).prompt(NEW_RULE).reply("Understood.")
    monkeypatch.setenv("EARMARK_WAKE", "1")
    assert not hook.start(here, "resume")
    assert not hook.prompt(here)


def test_a_held_threads_prompt_is_queued_and_comes_with_the_first_one_after_the_hold(
    hook, here, earmark, pass_time
):
    earmark("pause", "vat", "--for", "2h")
    assert "resume" in hook.prompt(here, "Then fix the café's invoice 🧾").blocked
    assert not hook.prompt(here, "/earmark-resume")
    pass_time(hours=2, minutes=1)
    assert "Then fix the café's invoice 🧾" in hook.prompt(here).model
    assert not hook.prompt(here, "And now?")


def test_a_long_queue_comes_in_parts_that_a_hook_can_carry(hook, here, earmark):
    messages = [f"Message {number}: {'so ' * 1000}end" for number in range(5)]
    for message in messages:
        earmark("send", "vat", message)
    parts = [hook.prompt(here).model for _ in range(3)]
    assert max(map(len, parts)) < 10_000
    assert ["".join(parts).count(message) for message in messages] == [1] * 5


def test_a_compaction_in_the_middle_of_a_queue_loses_and_repeats_nothing(hook, here, earmark):
    messages = [f"Message {number}: {'so ' * 1000}end" for number in range(5)]
    for message in [NEW_RULE, *messages]:
        earmark("send", "vat", message)
    first = hook.turn(here, "Go on.").model
    recalled = hook(here.compact("<state_snapshot>Work.</state_snapshot>"), hooking.COMPACTED).model
    assert messages[0] in first and messages[-1] not in first and NEW_RULE in recalled
    heard = "".join([first, *(hook.turn(here, "Go on.").model for _ in range(3))])
    assert re.findall(r"Message (\d): so", heard) == list("01234")
    assert "cut short" not in heard and earmark.json("queue", "vat")["messages"] == []


@pytest.mark.parametrize("agent", ["gemini"])
def test_geminis_resume_command_gets_through_a_hold_though_only_its_words_are_left(hook, here, earmark):
    earmark("pause", "vat", "--for", "2h")
    here.record("user", [{"functionResponse": {"response": '<activated_skill name="earmark-resume">'}}])
    assert not hook.prompt(here.write({"$set": {}}), "now").blocked
    assert hook.prompt(here.reply("Resumed."), "now").blocked


def test_the_other_sessions_notes_later_turns_and_files_are_told_but_no_covered_turn(hook, repo, here):
    other = resumed_elsewhere(repo).prompt("Look at the walrus.").edit("credit.py").reply("Done.")
    pause_with_full_notes(other, decisions=["Round half up"])
    other.prompt(NEW_RULE).reply("The linter is happy.")
    told = hook.prompt(here).model
    for update in ("Round half up", f"User: {NEW_RULE}", "The linter is happy.", "credit.py"):
        assert update in told
    assert "walrus" not in told


@pytest.mark.parametrize("agent", ["claude"])
@pytest.mark.parametrize(
    "sentence", ["Check invoice {} against the ledger.", "請求書{}を台帳と照合してください。"]
)
def test_a_long_conversation_elsewhere_fits_in_500_tokens_and_says_where_the_rest_is(
    hook, repo, here, sentence
):
    other = resumed_elsewhere(repo)
    for number in range(100):
        other.prompt(sentence.format(number)).reply(sentence.format(-number))
    told = hook.prompt(here).model
    assert sentence.format(99) in told and "`earmark brief vat " in told
    assert len(bpe_openai.get_encoding("o200k_base").encode(told)) <= 500


@pytest.mark.parametrize("agent", ["codex"])
def test_a_sessions_notes_cover_the_updates_that_it_was_told_whole(hook, repo, here, earmark):
    resumed_elsewhere(repo).prompt("Look at the walrus.").reply("Done.")
    hook.turn(here, "Go on.")
    pause_with_full_notes(here)
    assert earmark.json("brief", "vat")["uncovered"] == 0


@pytest.mark.parametrize("agent", ["codex"])
def test_a_small_update_does_not_let_notes_cover_an_earlier_one_that_was_cut(hook, repo, here, earmark):
    other = resumed_elsewhere(repo)
    for number in range(100):
        other.prompt(f"Check invoice {number} against the ledger.").reply("Done.")
    hook.turn(here, "Go on.")
    other.prompt(NEW_RULE).reply("Understood.")
    assert NEW_RULE in hook.turn(here, "Go on.").model
    pause_with_full_notes(here)
    assert "Check invoice 50 " in earmark.brief("vat")


def test_a_delivered_message_is_no_news_to_its_receiver(hook, here, earmark):
    earmark("send", "vat", NEW_RULE)
    assert NEW_RULE in hook.turn(here, "Go on.").model
    assert not hook.turn(here, "And now?")


def test_a_message_that_another_session_received_is_news(hook, repo, here, earmark):
    earmark("send", "vat", NEW_RULE)
    resumed_elsewhere(repo)
    assert f"User: {NEW_RULE}" in hook.prompt(here).model


@pytest.mark.parametrize("agent", ["codex"])
def test_the_receivers_full_notes_cover_a_delivered_message(hook, here, earmark):
    earmark("send", "vat", f"Look at the walrus. {NEW_RULE}")
    hook.turn(here, "Go on.")
    pause_with_full_notes(here, rules=[NEW_RULE])
    assert earmark.brief_has(["walrus", f'"{NEW_RULE}"', "not the user's"], "vat") == [f'"{NEW_RULE}"']


@pytest.mark.parametrize("agent", ["codex"])
def test_a_japanese_queue_comes_in_parts_that_fit_in_bytes(hook, here, earmark):
    messages = [f"{number}: {'請求書' * 400}" for number in range(4)]
    for message in messages:
        earmark("send", "vat", message)
    parts = [hook.prompt(here).model for _ in range(2)]
    assert max(len(part.encode()) for part in parts) < 10_000
    assert ["".join(parts).count(message) for message in messages] == [1] * 4
