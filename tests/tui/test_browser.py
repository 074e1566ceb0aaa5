"""What the browser shows."""

import asyncio
import json
import os
import select
import subprocess
import sys
from threading import Event

import pytest

from earmark.tui import panes
from scripts.screenshot import self_contained
from tests.holding import agents  # noqa: F401
from tests.transcripts import start
from tests.tui.conftest import RULE, browser_in, screen_after, screens_after, text_on

BROWSE = [sys.executable, "-m", "earmark", "browse"]
WIDE = (160, 40)


def test_outside_a_project_it_lists_every_project_with_what_waits_first(threads, garden, home):
    start("gemini", garden).prompt("Plant the tulips.").edit("beds.py").reply("Shall I water them?")
    screen = screen_after(browser_in(home))
    parts = ["Waiting for you", "Plant the tulips", "garden", "Asks: Shall I water them?", "Unfinished"]
    parts += ["* vat", "shop", "Held, 2h left (1 queued)", "Parked", "zoo"]
    positions = [screen.index(part) for part in parts]
    assert positions == sorted(positions)


def test_a_wide_screen_has_the_brief_with_its_tokens_beside_the_list(threads, browser, earmark):
    notes = {"goal": "Round VAT.", "rules": [RULE], "stopped": "Halfway.", "next": []}
    earmark("pause", "vat", "--notes", "-", stdin=json.dumps(notes))
    screen = screen_after(browser, size=WIDE)
    assert "zoo" in screen and screen.count("Rules") == 2 and "Orders are done." not in screen
    assert f"{earmark.json('brief', 'vat')['tokens']} tokens" in screen


def test_keys_open_their_view(threads, browser):
    tour = [
        ("enter", "tokens", "zoo"),
        ("2", "pause · Claude Code", "tokens"),
        ("enter", "· snapshot 20", "Search"),
        (["q", "3"], f"remark      {RULE}", "walrus"),
        ("enter", "The exchange that it came from", "Search"),
        ("escape", "Forget", "The exchange"),
        (["escape", "j", "2"], "pause · Codex", "pause · Claude Code"),
        ("1", "It is fed.", RULE),
        ("tab", "Unfinished", "tokens"),
        ("question_mark", "Delete for good", "Unfinished"),
        (["q", "slash", *"zeb"], "ls zebrafish", RULE),
        (["down", "f"], "ls zebrafish", "Forget"),
        ("enter", "It is fed.", "Search"),
        (["q", "slash", *"q1pd"], "q1pd", "Unfinished"),
        ("x", "No session or note", "zebrafish"),
        ("escape", "Unfinished", "No session"),
    ]
    screens = screens_after(browser, *(keys for keys, _, _ in tour))
    for screen, (keys, shown, hidden) in zip(screens[1:], tour, strict=True):
        assert shown in screen and hidden not in screen, (keys, screen)


def test_the_list_and_the_search_can_be_narrowed_to_one_project(threads, garden, browser):
    start("gemini", garden).prompt("Plant tulips for the walrus.").edit("beds.py").reply("How many?")
    screens = screens_after(browser, ["slash", *"walrus"], ["escape", "j", "o"], "slash", ["escape", "o"])
    assert ["tulips" in screen for screen in screens] == [True, True, False, False, True]
    assert all("Feed the walrus" in screen for screen in screens)


def test_a_projects_older_sessions_are_shown_only_with_that_project_alone(repo, browser):
    for number in range(6):
        start("codex", repo).wait(minutes=number).prompt(f"Fix invoice {number}.").edit("vat.py").reply(
            "Done."
        )
    first, alone = screens_after(browser, "o")
    assert "invoice 1" in first and "invoice 0" not in first and "1 older session" in first
    assert "invoice 0" in alone


@pytest.mark.parametrize("last_key", ["enter", "f"])
def test_stored_markup_and_escapes_are_only_text(repo, browser, earmark, last_key):
    earmark("pause", "odd", "-m", "[@click=app.quit]otter[/] [/x] \x1b[2J\x9b:smile: end")
    steps = ["3", last_key, ["escape", "slash", *"otter"]]
    for screen in screens_after(browser, *steps, size=WIDE):
        assert "[@click=app.quit]otter[/] [/x] :smile: end" in screen and "\x1b" not in screen


def test_looking_at_a_session_that_was_never_paused_saves_nothing(repo, browser):
    start("gemini", repo).prompt(f"Round VAT. {RULE}").reply("Done.")
    screen = screen_after(browser, "2", "3", "f", "1")
    assert RULE in screen and "tokens" in screen
    assert not (repo / ".git/earmark").exists()


def test_with_no_work_it_says_what_to_do(browser):
    screen = screen_after(browser, [*"rfpcmndyRuo123j", "enter", "tab"], ["slash", "a"], "escape")
    assert "No threads or sessions yet" in screen


def test_keys_work_while_the_sessions_are_read(browser, monkeypatch):
    may_finish, read_overview = Event(), panes.read_overview
    monkeypatch.setattr(panes, "read_overview", lambda here: may_finish.wait(60) and read_overview(here))

    async def drive():
        async with browser.run_test() as pilot:
            await pilot.pause()
            first = text_on(browser)
            await pilot.press("?")
            second = text_on(browser)
            may_finish.set()
            return first, second

    first, second = asyncio.run(drive())
    assert "Reading the sessions" in first and "Delete for good" in second


def test_work_that_is_paused_meanwhile_appears_without_moving_the_choice(threads, browser, earmark):
    steps = ["down", lambda: earmark("pause", "late", "-m", "Begun"), "ctrl+r"]
    screen = screen_after(browser, *steps, size=WIDE)
    assert "* late" in screen and "zoo · " in screen


def test_the_screenshot_refers_to_nothing_outside_itself(threads, browser):
    pictures = []
    screen_after(browser, lambda: pictures.append(self_contained(browser.export_screenshot())))
    assert pictures[0].count("://") == pictures[0].count('xmlns="http://www.w3.org/2000/svg"') == 1


def test_without_a_terminal_it_says_what_to_use(repo):
    done = subprocess.run(BROWSE, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (1, "")
    assert "needs a terminal" in done.stderr and done.stderr.count("\n") == 1


def test_on_a_terminal_the_chosen_agent_starts_with_the_brief_and_the_queue(threads, agents):  # noqa: F811
    ours, theirs = os.openpty()
    with subprocess.Popen(BROWSE, stdin=theirs, stdout=theirs, stderr=theirs) as process:
        try:
            for awaited, keys in [(b"queued", b"r"), (b"Cancel", b"\x1b[B\r"), (b"Starting Codex", b"")]:
                seen = b""
                while awaited not in seen:
                    assert select.select([ours], [], [], 60)[0], seen
                    seen += os.read(ours, 65536)
                os.write(ours, keys)
            assert process.wait(60) == 0
        finally:
            process.kill()
            os.close(ours)
            os.close(theirs)
    (run,) = agents.runs
    assert run["agent"] == "codex" and RULE in run["prompt"] and "Then credit notes" in run["prompt"]
