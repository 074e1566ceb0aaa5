"""`earmark resume --in AGENT`, in a terminal, with no hooks installed."""

import json

from e2e.rig.machine import EARMARK
from e2e.rig.model import Say

RULE = "Never edit anything under migrations/."
LATER_RULE = "Always ask me before you add a dependency."


def another(rig, client):
    return rig.client("codex" if client.name == "claude" else "claude")


def resume_in(rig, client, *arguments):
    """The first request of the agent that it starts."""
    before = len(rig.model.turns)
    rig.model.play(Say("I have read it."))
    client.trust_project()
    terminal = rig.terminal(EARMARK, "resume", "vat", "--in", client.name, "--", *arguments)
    terminal.expect("I have read it.")
    return rig.model.turns[before]


def test_a_new_session_gets_the_brief_and_the_queue_and_joins_the_thread(rig, client):
    another(rig, client).ask(f"Round VAT per line. {RULE}", Say("Orders are rounded now."))
    rig.earmark("pause", "vat", "--for", "1h")
    rig.earmark("send", "vat", "--", f'-x "$(id)". {LATER_RULE}')

    request = resume_in(rig, client)

    assert (request.count(RULE), request.count(f'-x "$(id)". {LATER_RULE}')) == (1, 1)
    rig.wait_until(lambda: json.loads(rig.earmark("list", "--json").stdout)[0]["queued"] == 0)
    brief = rig.earmark("brief", "vat").stdout
    assert (brief.count(RULE), brief.count(LATER_RULE)) == (1, 1)


def test_the_agents_own_session_is_reopened_with_what_it_missed(rig, client):
    client.ask(f"Round VAT per line. {RULE}", Say("Orders are rounded now."))
    rig.earmark("pause", "vat")
    later = another(rig, client).ask(f"Now credit notes. {LATER_RULE}", Say("Credit notes are done."))
    rig.earmark("pause", "vat", "--session", later.session)

    request = resume_in(rig, client)

    assert (request.count(RULE), request.count(LATER_RULE)) == (1, 1)
    assert "Orders are rounded now." in request


def test_arguments_reach_the_agent(rig):
    rig.earmark("pause", "vat", "-m", "Orders are rounded.")
    request = resume_in(
        rig, rig.client("claude"), "--append-system-prompt", "Be brief.", "--allowedTools", "Bash"
    )
    assert "Be brief." in request
    assert "Orders are rounded." in request
