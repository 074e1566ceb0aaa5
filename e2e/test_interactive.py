"""What only a client in a terminal does: clearing, and showing a line to the user."""

from e2e.rig.model import LIMIT, Say

RULE = "Never edit anything under migrations/."


def say(rig, terminal, prompt, *script):
    """Type a prompt, wait for the end of the turn, and return its last request."""
    closing = f"Reply number {len(rig.model.turns)}."
    rig.model.play(*script, Say(closing))
    terminal.enter(prompt)
    terminal.expect(closing)
    rig.settle()
    terminal.rest()
    return rig.model.turns[-1]


def clear(terminal):
    terminal.enter("/clear")
    terminal.expect_no("Reply number")
    terminal.rest()


def test_a_clear_brings_the_brief_only_straight_after_a_pause(rig, client):
    rig.earmark("install", client.name)
    terminal = client.open()
    say(rig, terminal, f"Round VAT per line. {RULE}")
    say(rig, terminal, "Let's stop here.", client.mcp("pause", thread="vat"))

    clear(terminal)
    assert say(rig, terminal, "Now the credit notes.").count(RULE) == 1

    clear(terminal)
    assert RULE not in say(rig, terminal, "Something else.")
    terminal.expect("earmark-resume vat")


def test_a_limit_in_claude_code_is_saved_and_shown_on_the_desktop(rig):
    rig.earmark("install", "claude")
    (notifier := rig.bin / "notify-send").write_text('#!/bin/sh\necho "$@" >> ~/desktop\n')
    notifier.chmod(0o755)
    rig.client("claude").ask(f"Round VAT per line. {RULE}", LIMIT, code=1)

    (notice,) = (rig.home / "desktop").read_text().splitlines()
    assert "usage limit until" in notice
    *_, name, flag, other = notice.split()
    assert (flag, other) == ("--in", "codex")
    assert RULE in rig.earmark("show", name).stdout


def test_a_limit_in_opencode_is_saved_and_shown_on_its_screen(rig):
    rig.earmark("install", "opencode")
    terminal = rig.client("opencode").open()
    rig.model.play(LIMIT)
    terminal.enter(f"Round VAT per line. {RULE}")
    terminal.expect("OpenCode is at its usage limit")
    assert RULE in rig.earmark("show").stdout
