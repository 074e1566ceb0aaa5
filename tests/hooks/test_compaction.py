import json
import re

import pytest

from earmark.agents import hooking
from tests.hooks.notes import pause_with_full_notes
from tests.transcripts import start

pytestmark = pytest.mark.sample(4)

RULE = "Never edit anything under migrations/."


def compact(hook, session):
    return hook(session.compact("<state_snapshot>Work on the shop.</state_snapshot>"), hooking.COMPACTED)


def test_a_rule_is_back_word_for_word_after_each_compaction(hook, repo, agent):
    session = start(agent, repo)
    hook.turn(session, f"Round VAT per line. {RULE}")
    for _ in range(3):
        assert compact(hook, session).model.count(RULE) == 1
        assert not hook.turn(session, "Go on.")


def test_each_of_two_sessions_gets_only_its_own_rule(hook, repo, agent):
    tabs, spaces = start(agent, repo), start(agent, repo)
    hook.turn(tabs, "Always indent with tabs.")
    hook.turn(spaces, "Always indent with spaces.")
    told = compact(hook, tabs).model
    assert "with tabs" in told
    assert "spaces" not in told


def test_gemini_gets_the_rules_at_the_next_prompt_if_no_tool_ran(hook, repo):
    session = start("gemini", repo)
    hook.turn(session, RULE)
    assert not hook(session, hooking.AFTER_TOOL)
    hook(session.compact("<state_snapshot>Work.</state_snapshot>").reply("Done."), hooking.STOP)
    hook.end(session)
    assert not hook.start(session, "resume").model
    assert RULE in hook.prompt(session).model
    assert not hook.prompt(session, "And now?")


def test_a_hook_that_fails_leaves_the_rules_pending_for_the_next_prompt(hook, repo, tmp_path, logged):
    hook.turn(session := start("claude", repo), RULE)
    repo.rename(tmp_path / "away")
    assert not compact(hook, session)
    assert "no folder" in logged()
    (tmp_path / "away").rename(repo)
    assert RULE in hook.prompt(session).model


def test_a_noted_decision_is_back_after_a_compaction(hook, repo, agent, earmark):
    hook.turn(session := start(agent, repo), RULE)
    decision = "Store invoices as PDF/A"
    earmark("pause", "--notes", "-", stdin=json.dumps({"decisions": [decision]}))
    assert decision in compact(hook, session).model


@pytest.mark.parametrize("compacted_before", [False, True])
def test_geminis_mark_without_a_new_summary_is_no_compaction(hook, repo, compacted_before):
    hook.turn(session := start("gemini", repo), RULE)
    if compacted_before:
        assert RULE in compact(hook, session).model
    with session.path.open("a", encoding="utf-8") as transcript:
        transcript.write('{"$patch":{"removeIds":[]}}\n')
    assert not hook(session, hooking.AFTER_TOOL)


def test_a_running_turn_is_not_called_cut_off(hook, repo):
    session = start("claude", repo).prompt(f"Round VAT per line. {RULE}").edit("vat.py").run("pytest", None)
    told = hook(session, hooking.COMPACTED).model
    assert RULE in told
    assert "stopped" not in told
    assert "paused" not in told


def test_many_notes_do_not_crowd_out_the_users_words(hook, repo, earmark):
    session = start("claude", repo)
    hook.turn(session, RULE)
    decisions = [f"Choice {number}: {'internationalization ' * 40}{number}" for number in range(60)]
    earmark("pause", "--notes", "-", stdin=json.dumps({"decisions": decisions}))
    told = hook(session, hooking.COMPACTED).model
    assert RULE in told
    assert 3000 < len(told) < 10_000


@pytest.mark.parametrize(("setting", "is_told"), [("after_compaction", False), ("checkpoints", True)])
def test_only_its_own_setting_turns_the_text_off(hook, repo, agent, configure, setting, is_told):
    configure(f"[hooks]\n{setting} = false")
    hook.turn(session := start(agent, repo), RULE)
    assert (RULE in compact(hook, session).model) == is_told


def test_only_codex_is_told_of_the_skills_and_again_after_a_compaction(hook, repo, agent):
    session = start(agent, repo)
    told = [
        hook.start(session),
        hook.turn(session, RULE),
        hook.start(session, "resume"),
        compact(hook, session),
    ]
    expected = [True, False, False, True] if agent == "codex" else [False] * 4
    assert ["earmark-pause" in answer.model for answer in told] == expected


def test_the_notes_and_the_users_later_words_are_back_but_no_covered_turn(hook, repo, agent):
    hook.turn(session := start(agent, repo), f"Look at the walrus first. {RULE}")
    pause_with_full_notes(session, rules=[RULE])
    hook.turn(session, "Credit notes need the same.", reply="The otter table was wrong. It is fixed.")
    hook.turn(
        session, "Now the totals of the invoices, which are a cent off on the last page, must be put right."
    )
    told = compact(hook, session).model
    assert f'"{RULE}"' in told and "Round VAT per line." in told
    assert "User: Credit notes need the same." in told and "User: Now the totals" in told
    assert "walrus" not in told and "otter" not in told


def test_a_bare_yes_comes_back_with_its_question(hook, repo):
    hook.turn(session := start("claude", repo), "Round VAT per line.", reply="Shall I drop the old column?")
    hook.turn(session, "yes")
    assert "Shall I drop the old column?\nUser: yes" in compact(hook, session).model


def test_notes_cover_the_session_at_once_when_its_words_are_back(hook, repo, agent):
    hook.turn(session := start(agent, repo), RULE)
    compact(hook, session)
    assert "The notes cover the whole thread" in pause_with_full_notes(session, rules=[RULE])


def test_a_long_japanese_session_is_fitted_in_bytes_and_told_where_the_rest_is(hook, repo, earmark):
    session = start("codex", repo)
    prompts = [
        f"請求書{number}の端数処理を行ごとに直して、合計が合うことを確かめてください。"
        for number in range(150)
    ]
    for prompt in prompts:
        session.prompt(prompt).reply("直しました。")
    told = compact(hook, session).model
    assert 4000 < len(told.encode()) < 10_000
    command = re.search(r"`earmark (brief [^`]+)`", told)[1]
    rest = earmark(*command.split()).stdout
    assert [prompt for prompt in prompts if prompt not in rest] == []
