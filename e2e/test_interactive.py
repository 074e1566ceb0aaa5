"""What the user meets: clearing, reopening, a usage limit, and a broken installation."""

import re

from e2e.rig.model import LIMIT, Say
from tests import desktop as desktops

desktop = desktops.desktop
RULE = "Never edit anything under migrations/."


def say(rig, terminal, prompt, *script, shows=""):
    """Type a prompt, wait for the end of the turn, and return its last request."""
    before = len(rig.model.turns)
    closing = f"Reply number {before}."
    rig.model.play(*script, Say(closing))
    screens = []

    def is_asked():
        screens.append(terminal.screen)  # A toast may be gone by the time that the model is asked.
        return len(rig.model.turns) > before

    terminal.enter(prompt, is_asked)
    if not any(shows in screen for screen in screens):
        terminal.expect(shows)
    terminal.expect(closing)
    rig.settle()
    terminal.rest()
    return rig.model.turns[-1]


def clear(client, terminal):
    terminal.enter(client.clear_command, lambda: "Reply number" not in terminal.screen)
    terminal.rest()


def test_a_clear_brings_the_brief_only_straight_after_a_pause(rig, client):
    rig.earmark("install", client.name)
    terminal = client.open()
    say(rig, terminal, f"Round VAT per line. {RULE}")
    say(rig, terminal, "Let's stop here.", client.mcp("pause", thread="vat"))

    clear(client, terminal)
    assert say(rig, terminal, "Now the credit notes.").count(RULE) == 1

    clear(client, terminal)
    way_back = "earmark-resume vat" if client.shows_hook_messages else ""
    assert RULE not in say(rig, terminal, "Something else.", shows=way_back)


def test_a_pause_after_a_clear_saves_the_new_session(rig, client):
    rig.earmark("install", client.name)
    terminal = client.open()
    say(rig, terminal, "Tidy the README.")
    clear(client, terminal)

    say(rig, terminal, f"Round VAT per line. {RULE}", client.mcp("pause", thread="vat"))

    brief = rig.brief("vat")["brief"]
    assert RULE in brief
    assert "Tidy the README." not in brief


def test_a_limit_in_claude_code_is_saved_and_shown_on_the_desktop(rig, desktop):
    rig.earmark("install", "claude")
    rig.environment["DBUS_SESSION_BUS_ADDRESS"] = desktop.address
    rig.client("claude").ask(f"Round VAT per line. {RULE}", LIMIT, code=1)

    ((_, notice),) = desktop.notices
    assert "usage limit until" in notice
    *_, name, flag, other = notice.split()
    assert (flag, other) == ("--in", "codex")
    assert RULE in rig.earmark("show", name).stdout


def test_a_limit_in_qwen_code_is_saved_and_shown_on_the_desktop(rig, desktop):
    rig.earmark("install", "qwen")
    rig.environment["DBUS_SESSION_BUS_ADDRESS"] = desktop.address
    terminal = rig.client("qwen").open()
    rig.model.play(LIMIT)
    terminal.enter(f"Round VAT per line. {RULE}")
    rig.wait_until(lambda: desktop.notices, lambda: terminal.screen)

    ((_, notice),) = desktop.notices
    assert "Qwen Code is at its usage limit" in notice
    assert RULE in rig.earmark("show").stdout


def test_a_limit_in_opencode_is_saved_and_shown_on_its_screen(rig):
    rig.earmark("install", "opencode")
    terminal = rig.client("opencode").open()
    rig.model.play(LIMIT)
    terminal.enter(f"Round VAT per line. {RULE}")
    terminal.expect("OpenCode is at its usage limit")
    assert RULE in rig.earmark("show").stdout


def test_reopening_a_session_and_leaving_at_once_uses_up_no_news(rig):
    rig.earmark("install", "claude")
    claude = rig.client("claude")
    session = claude.ask("Round VAT per line.", claude.mcp("pause", thread="vat")).session
    rig.earmark("note", "rule", RULE)
    terminal = claude.open("--resume", session)
    terminal.expect("what is new on vat")
    terminal.leave()
    assert claude.ask("What is left?", session=session).turns[-1].count(RULE) == 1


def test_opencode_works_on_when_the_plugins_program_is_gone(rig):
    rig.earmark("install", "opencode")
    plugin = rig.home / ".config/opencode/plugins/earmark.js"
    broken = re.sub(r"const EARMARK = .*", 'const EARMARK = ["/moved/earmark"]', plugin.read_text())
    assert "/moved/" in broken
    plugin.write_text(broken)
    assert "Still here." in rig.client("opencode").ask("Hello.", Say("Still here.")).output
