"""Holds, queues and wakes: what the model gets, and when."""

import json
from pathlib import Path

from e2e.rig import dialects
from e2e.rig.model import LIMIT, Say
from earmark.system.files import write_atomic

RULE = "Never edit anything under migrations/."
MESSAGES = [
    "--help with the PDF first",
    '/then "quote" it\'s $(touch pwned) `id` @nobody',
    "Last, één changelog",
]


def state(rig):
    (thread,) = json.loads(rig.earmark("list", "--json").stdout)
    return thread["held"], thread["queued"]


def waiters(rig):
    return [line for line in rig.sandbox.processes().values() if "earmark.holds.waiter" in line]


def is_running(rig, client):
    lines = [line for line in rig.sandbox.processes().values() if "app-server" not in line]
    return any(Path(word).stem == client.name for line in lines for word in line[:2])


def expire(rig):
    """The clock cannot be moved, so the deadlines are."""
    holds = [
        (file, {"until": "2020-01-01T00:00:00Z"}) for file in rig.project.glob(".git/earmark/local/holds/*")
    ]
    wakes = [(file, {"due": 0}) for file in rig.home.glob(".local/share/earmark/wakes/*.json")]
    for file, change in holds + wakes:
        write_atomic(file, json.dumps(json.loads(file.read_text()) | change).encode())


def assert_once_and_in_order(request, messages):
    assert [request.count(message) for message in messages] == [1] * len(messages)
    assert sorted(messages, key=request.text.index) == messages


def test_after_a_limit_the_wake_continues_the_session_with_the_queue(rig, client):
    first = client.ask(f"Round VAT per line. {RULE}", Say("Orders are rounded now."))
    client.ask("Now the credit notes.", LIMIT, session=first.session, code=None)
    # The other two record no reset time for this model.
    when = ("--until", "reset") if client.name in ("claude", "codex") else ("--for", "1h")
    rig.earmark("pause", "vat", *when, "--wake")
    for message in MESSAGES:
        rig.earmark("send", "vat", "--", message)
    assert state(rig) == (True, 3)
    rig.model.play(Say("All three are handled."))
    before = len(rig.model.turns)

    expire(rig)
    rig.wait_until(lambda: not waiters(rig))

    (request,) = rig.model.turns[before:]
    assert_once_and_in_order(request, MESSAGES)
    assert "Orders are rounded now." in request
    assert "A record of earlier work" not in request
    assert state(rig) == (False, 0)
    assert "All three are handled." in rig.earmark("resume", "vat").stdout
    assert not (rig.project / "pwned").exists()


def test_a_wake_in_another_agent_brings_the_brief_and_keeps_the_queue_while_it_is_limited(rig, client):
    client.other().ask(f"Round VAT per line. {RULE}", Say("Orders are rounded now."))
    rig.earmark("pause", "vat")
    rig.earmark("send", "vat", "Then the changelog")
    rig.model.play(LIMIT)

    rig.earmark("pause", "vat", "--for", "1s", "--wake", "--in", client.name)
    rig.wait_until(lambda: "next try" in rig.earmark("status").stdout)

    assert RULE in rig.model.turns[-1]
    assert "usage limit" in rig.earmark("list").stdout
    assert state(rig) == (False, 1)
    rig.earmark("wake", "--cancel")
    rig.wait_until(lambda: not waiters(rig))


def test_a_prompt_into_a_held_session_is_queued_and_comes_with_the_first_after_the_hold(rig, client):
    rig.earmark("install", client.name)
    first = client.ask("Round VAT per line.", Say("Orders are rounded now."))
    rig.earmark("pause", "vat", "--for", "1h")
    assert client.ask("Fix the PDF", session=first.session, code=None).turns == []
    rig.earmark("send", "vat", "Then the changelog")
    assert state(rig) == (True, 2)

    expire(rig)

    assert_once_and_in_order(
        client.ask("I am back.", session=first.session).turns[-1], ["Fix the PDF", "Then the changelog"]
    )
    assert state(rig) == (False, 0)


def test_a_prompt_that_was_held_back_does_not_call_the_wake_off(rig, client):
    rig.earmark("install", client.name)
    first = client.ask("Round VAT per line.", Say("Orders are rounded now."))
    rig.earmark("pause", "vat", "--for", "1h", "--wake")
    client.ask("Fix the PDF", session=first.session, code=None)
    before = len(rig.model.turns)

    expire(rig)
    rig.wait_until(lambda: not waiters(rig))

    assert [request.count("Fix the PDF") for request in rig.model.turns[before:]] == [1]
    assert state(rig) == (False, 0)


def test_in_a_terminal_the_user_sees_how_to_lift_the_hold_and_the_resume_command_gets_through(rig, client):
    rig.earmark("install", client.name)
    terminal = client.open()
    rig.model.play(Say("Orders are rounded now."))
    terminal.enter("Round VAT per line.")
    rig.wait_for_transcript("Orders are rounded now.")
    terminal.rest()
    rig.earmark("pause", "vat", "--for", "1h", "--wake")
    before = len(rig.model.turns)

    terminal.enter("Fix the PDF", lambda: "vat is held" in terminal.screen)
    terminal.rest()
    assert len(rig.model.turns) == before

    rig.model.play(client.mcp("resume"), Say("On to the queue."))
    terminal.press("C-u")
    terminal.enter(f"{'$' if client.name == 'codex' else '/'}earmark-resume please")
    terminal.expect("On to the queue.")
    assert "Fix the PDF" in rig.model.turns[-1].text.partition("The user left 1 message")[2]
    assert state(rig) == (False, 0)
    rig.wait_until(lambda: not waiters(rig))


def test_a_wake_waits_for_an_open_session_and_continues_it_once_it_is_closed(rig, client):
    terminal = client.open()
    rig.model.play(Say("Orders are rounded now."))
    terminal.enter(f"Round VAT per line. {RULE}")
    rig.wait_for_transcript("Orders are rounded now.")
    terminal.rest()
    before = len(rig.model.turns)

    rig.earmark("pause", "vat", "--for", "1s", "--wake")
    rig.wait_until(lambda: "is still open" in rig.earmark("status").stdout)
    assert len(rig.model.turns) == before
    terminal.enter("/quit", lambda: len(rig.model.turns) > before or not is_running(rig, client))
    rig.wait_until(lambda: not waiters(rig), lambda: rig.earmark("status").stdout)

    (request,) = rig.model.turns[before:]
    assert RULE in request
    assert "A record of earlier work" not in request


def test_a_limit_holds_the_thread_and_the_wake_stands_down_when_claude_code_goes_on_itself(rig, monkeypatch):
    monkeypatch.setattr(dialects, "RESET_SECONDS", 30)
    rig.earmark("install", "claude")
    rig.configure("[holds]\nwake_at_limit = true\n")
    terminal = rig.client("claude").open()
    rig.model.play(LIMIT)
    terminal.enter("Round VAT per line.")
    rig.wait_until(lambda: "wakes Claude Code" in rig.earmark("status").stdout)
    (held,) = json.loads(rig.earmark("status", "--json").stdout)
    rig.earmark("send", held["thread"], "Then the changelog")
    rig.model.play(Say("Going on by myself."))
    before = len(rig.model.turns)

    terminal.expect("Going on by myself.")
    rig.wait_until(lambda: not waiters(rig))

    (request,) = rig.model.turns[before:]
    assert request.count("Then the changelog") == 1
    assert state(rig) == (False, 0)
