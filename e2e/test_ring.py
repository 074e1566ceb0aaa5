"""One piece of work goes round the seven agents, and one of them writes it up. CI runs this file."""

import json
from itertools import pairwise

import pytest

from e2e.rig.clients import CLIENTS
from e2e.rig.model import Say

RING = list(CLIENTS)
RULES = {
    "claude": "Never edit anything under migrations/.",
    "codex": "Always run the linter before you commit.",
    "gemini": "Keep amounts in whole cents.",
    "opencode": "Ask me before you add a dependency.",
    "copilot": "Write the dates as ISO 8601.",
    "pi": "Leave the old invoices as they are.",
    "qwen": "Do not push to main.",
}
LAST_REPORT = "The refunds are half done."


def notes_of(name):
    return {
        "goal": "Round VAT per line",
        "rules": [{"text": RULES[name]}],
        "stopped": f"The part for {name} is done.",
        "next": [f"Check what {name} did."],
    }


@pytest.fixture(scope="module")
def ring(new_rig):
    """Each agent resumes, and pauses with notes. The last one is then asked more, and does not pause."""
    rig = new_rig()
    rig.earmark("install")
    runs = {}
    for name in RING:
        client = rig.client(name)
        resume = [client.mcp("resume")] if runs else []
        pause = client.mcp("pause", thread="vat", notes=notes_of(name))
        runs[name] = client.ask(f"Round VAT per line. {RULES[name]}", *resume, pause, Say("Saved."))
    client.ask("Now the refunds.", Say(LAST_REPORT), session=runs[name].session)
    first = rig.client(RING[0])
    runs["again"] = first.ask("Where were we?", first.mcp("resume"))
    yield rig, runs
    rig.close()


@pytest.mark.parametrize(("giver", "taker"), list(pairwise(RING)))
def test_the_notes_of_one_agent_reach_the_model_of_the_next(ring, giver, taker):
    _, runs = ring
    before, after, _ = runs[taker].turns
    assert RULES[giver] not in before
    assert f'"{RULES[giver]}"' in after
    assert f"Check what {giver} did." in after


def test_every_rule_comes_back_to_the_first_agent_as_the_users(ring):
    _, runs = ring
    told = runs["again"].turns[-1]
    assert [rule for rule in RULES.values() if f'"{rule}"' not in told] == []


def test_a_turn_after_the_last_notes_comes_with_them(ring):
    _, runs = ring
    told = runs["again"].turns[-1]
    assert "User: Now the refunds." in told
    assert f"Agent: {LAST_REPORT}" in told
    assert "User: Round VAT per line." not in told


def test_summarize_puts_notes_in_place_of_that_turn(ring):
    rig, _ = ring
    rig.model.tools_mark_turns = False
    rig.model.play(Say(json.dumps(notes_of("codex") | {"stopped": "Refunds are under way."})))

    rig.earmark("summarize", "vat", "--in", "codex")

    assert LAST_REPORT in rig.model.turns[-1]
    after = rig.brief("vat")
    assert after["uncovered"] == 0
    assert "Refunds are under way." in after["brief"]
    assert LAST_REPORT not in after["brief"]
