import json

import pytest

from earmark.agents import hooking
from tests.transcripts import start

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


def test_the_text_stays_under_ten_thousand_characters_with_rules_kept(hook, repo, earmark):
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
