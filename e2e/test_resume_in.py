"""`earmark resume --in AGENT`, in a terminal, with no hooks installed."""

import json

from e2e.rig.model import Say

RULE = "Never edit anything under migrations/."
LATER_RULE = "Always ask me before you add a dependency."


def test_a_new_session_gets_the_brief_and_the_queue_and_joins_the_thread(rig, client):
    client.other().ask(f"Round VAT per line. {RULE}", Say("Orders are rounded now."))
    rig.earmark("pause", "vat", "--for", "1h")
    rig.earmark("send", "vat", "--", f'-x "$(id)". {LATER_RULE}')

    request = client.resume_in("vat")

    assert (request.count(RULE), request.count(f'-x "$(id)". {LATER_RULE}')) == (1, 1)
    rig.wait_until(lambda: json.loads(rig.earmark("list", "--json").stdout)[0]["queued"] == 0)
    brief = rig.earmark("brief", "vat").stdout
    assert (brief.count(RULE), brief.count(LATER_RULE)) == (1, 1)


def test_the_agents_own_session_is_reopened_with_what_it_missed(rig, client):
    client.ask(f"Round VAT per line. {RULE}", Say("Orders are rounded now."))
    rig.earmark("pause", "vat")
    later = client.other().ask(f"Now credit notes. {LATER_RULE}", Say("Credit notes are done."))
    rig.earmark("pause", "vat", "--session", later.session)

    request = client.resume_in("vat")

    assert (request.count(RULE), request.count(LATER_RULE)) == (1, 1)
    assert "Orders are rounded now." in request


def test_arguments_reach_the_agent(rig):
    rig.earmark("pause", "vat", "-m", "Orders are rounded.")
    request = rig.client("claude").resume_in(
        "vat", "--append-system-prompt", "Be brief.", "--allowedTools", "Bash"
    )
    assert "Be brief." in request
    assert "Orders are rounded." in request
