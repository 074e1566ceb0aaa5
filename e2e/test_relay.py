"""One agent takes over from another at a usage limit."""

import json

import pytest

from e2e.rig import dialects
from e2e.rig.model import HANG, LIMIT, Say
from e2e.test_holds import RULE, state, waiters
from earmark.agents import agent_title

MESSAGE = "Then write the changelog"


def refuse_until_handed_over(times):
    """Return a script that refuses all requests, retries too, until that many agents have stopped."""

    def step(request):
        return Say("All is handled.") if request.count("at its usage limit.") >= times else LIMIT

    return [step] * 50


@pytest.mark.parametrize(
    "names", ["claude,codex,copilot", "gemini,opencode,claude", "copilot,pi,codex", "qwen,codex,claude"]
)
def test_a_rule_and_a_queued_message_reach_the_third_agent(rig, names):
    first, second, third = names.split(",")
    rig.earmark("install", first, second, third)
    rig.client(first).ask(f"Round VAT per line. {RULE}", Say("Orders are rounded now."))
    rig.earmark("pause", "vat")
    rig.earmark("send", "vat", MESSAGE)
    rig.model.play(*refuse_until_handed_over(2))

    rig.earmark("pause", "vat", "--wake", "--in", names)
    for agent in (second, third):
        woken = f", {agent_title(agent)} "
        rig.wait_until(lambda woken=woken: woken in rig.brief("vat")["brief"], lambda: rig.brief("vat"))
    rig.wait_until(lambda: not waiters(rig), lambda: rig.earmark("status").stdout)

    request = rig.model.turns[-1]
    assert RULE in request
    assert MESSAGE in request.text.partition("The user left 1 message")[2]
    assert state(rig) == (False, 0)
    limited = {limit["agent"] for limit in json.loads(rig.earmark("status", "--limits", "--json").stdout)}
    assert limited == {first, second} - {"gemini"}  # Headless, it records no cause.
    brief = rig.earmark("resume", "vat").stdout
    assert f"{agent_title(second)} stopped at its usage limit." in brief
    assert f"{agent_title(third)} finished its turn." in brief
    assert "All is handled." in brief


def test_resume_in_passes_over_an_agent_at_its_limit(rig):
    rig.client("claude").ask(f"Round VAT per line. {RULE}", LIMIT, code=None)
    rig.model.play(Say("Codex here."))

    done = rig.earmark("resume", "--in", "claude,codex")

    assert "Claude Code is at its limit until" in done.stderr and "Starting Codex" in done.stderr
    assert RULE in rig.model.turns[-1]


def test_an_open_claude_code_does_not_go_on_by_itself_beside_the_relay(rig, monkeypatch):
    monkeypatch.setattr(dialects, "RESET_SECONDS", 45)
    rig.earmark("install", "claude")
    rig.configure('[holds]\nwake_at_limit = true\nrelay = ["claude", "codex"]\n')
    terminal = rig.client("claude").open()
    rig.model.play(*[lambda request: HANG if "is away" in request else LIMIT] * 50)
    terminal.enter(f"Round VAT per line. {RULE}")
    rig.wait_until(lambda: rig.model.turns and "is away" in rig.model.turns[-1], lambda: terminal.screen)
    assert RULE in rig.model.turns[-1]
    before = len(rig.model.turns)

    terminal.expect("Codex is working on")

    assert len(rig.model.turns) == before
    assert state(rig) == (False, 0)
    rig.earmark("wake", "--cancel")
    rig.wait_until(lambda: not waiters(rig))
