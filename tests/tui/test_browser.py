import asyncio
import json
import os
import select
import shutil
import subprocess
import sys

import pytest

from earmark.project import Project
from earmark.resume_in import ResumeInRequest
from earmark.tui.browser import Browser
from scripts.screenshot import self_contained
from tests.holding import agents  # noqa: F401
from tests.transcripts import start

RULE = "Never touch the migrations folder."
BROWSE = [sys.executable, "-m", "earmark", "browse"]


@pytest.fixture
def threads(repo, earmark):
    old = start("codex", repo).prompt("Feed the walrus.").run("ls zebrafish").reply("It is fed.")
    earmark("pause", "zoo", "--session", old.id, "--status", "parked")
    new = start("claude", repo).wait(minutes=1).prompt(RULE).reply("Orders are done.")
    earmark("pause", "vat", "--session", new.id, "--for", "2h")
    earmark("send", "vat", "Then credit notes")


@pytest.fixture
def browser(repo):
    return Browser(lambda warn: Project(repo, warn=warn))


def screen_after(browser, *steps, size=(80, 24)):
    """Return the screen's text after the steps, each a key or a function to call."""

    async def settle(pilot):
        await pilot.pause()
        while any(worker.group != "default" or len(browser.screen_stack) == 1 for worker in browser.workers):
            await pilot.pause(0.01)
        await pilot.pause()

    async def drive():
        async with browser.run_test(size=size, notifications=True) as pilot:
            await settle(pilot)
            for step in steps:
                await settle(pilot)
                step() if callable(step) else await pilot.press(step)
                if browser.return_value:
                    return ""
                await settle(pilot)
            await settle(pilot)
            strips = browser.screen._compositor.render_strips()
            return "\n".join(strip.text for strip in strips).replace("\u00a0", " ")

    return asyncio.run(drive())


@pytest.mark.parametrize("size", [(80, 24), (160, 40)])
def test_it_opens_on_the_threads_and_the_newest_brief_with_its_tokens(threads, browser, earmark, size):
    screen = screen_after(browser, size=size)
    for part in ["* vat", "held, 2h left (1 queued)", "parked", RULE, "Resume in"]:
        assert part in screen
    assert f"{earmark.json('brief', 'vat')['tokens']} tokens" in screen
    assert screen.count("Conversation") == 2 and "Rules" not in screen


def test_a_written_brief_shows_its_notes_and_no_conversation(threads, browser, earmark):
    notes = {"goal": "Round VAT.", "rules": [RULE], "stopped": "Halfway.", "next": []}
    earmark("pause", "vat", "--notes", "-", stdin=json.dumps(notes))
    screen = screen_after(browser, size=(160, 40))
    assert screen.count("Rules") == 2 and RULE in screen
    assert "Conversation" not in screen and "Orders are done." not in screen


@pytest.mark.parametrize(
    ("keys", "shown", "hidden"),
    [
        (["down"], "It is fed.", RULE),
        (["2"], "pause · Claude Code", RULE),
        (["2", "escape", "j"], "pause · Codex", "pause · Claude Code"),
        (["2", "enter"], "· snapshot 20", "Search"),
        (["3"], f"remark    {RULE}", "walrus"),
        (["3", "enter"], "The exchange that it came from", "Search"),
        (["3", "enter", "q"], "Forget", "The exchange"),
        (["/", *"zeb"], "ls zebrafish", RULE),
        (["/", *"zebx"], "No session or note", "zebrafish"),
        (["/", *"q1/r"], "q1/r", "Brief"),
        (["/", *"zeb", "down", "enter"], "It is fed.", "Search"),
        (["/", *"zeb", "down", "f"], "ls zebrafish", "Forget"),
        (["/", *"zeb", "escape"], RULE, "zebrafish"),
    ],
)
def test_keys_open_their_view(threads, browser, keys, shown, hidden):
    screen = screen_after(browser, *keys)
    assert shown in screen and hidden not in screen


@pytest.mark.parametrize("way", [["3"], ["/", *"migr", "down"]])
@pytest.mark.parametrize(
    ("answer", "kept"), [(["down", "enter"], False), (["enter"], True), (["escape"], True)]
)
def test_a_message_is_forgotten_only_when_that_is_confirmed(threads, browser, earmark, way, answer, kept):
    assert (RULE in screen_after(browser, *way, "f", *answer)) == kept
    assert (RULE in earmark("brief", "vat").stdout) == kept


@pytest.mark.parametrize(("way", "thread"), [([], "vat"), (["/", *"zeb", "down"], "zoo")])
def test_resuming_offers_the_installed_agents(threads, browser, agents, way, thread):  # noqa: F811
    screen_after(browser, *way, "r", "down", "enter")
    assert browser.return_value == ResumeInRequest(agent="codex", thread=thread)


@pytest.mark.parametrize("keys", [[], ["3"], ["3", "enter"], ["3", "f"], ["/", *"otter"]])
def test_stored_markup_and_escapes_are_only_text(repo, browser, earmark, keys):
    earmark("pause", "odd", "-m", "[@click=app.quit]otter[/] [/x] \x1b[2J\x9b:smile: end")
    screen = screen_after(browser, *keys, size=(160, 30))
    at = "@" if keys else "\\@"  # A brief escapes it.
    assert f"[{at}click=app.quit]otter[/] [/x] :smile: end" in screen and "\x1b" not in screen


def test_a_session_that_was_never_paused_is_shown_and_nothing_is_saved(repo, browser):
    start("gemini", repo).prompt(f"Round VAT. {RULE}").reply("Done.")
    screen = screen_after(browser, "2", "3", "f", "1", size=(160, 30))
    assert "not paused" in screen and RULE in screen
    assert not (repo / ".git/earmark").exists()


def test_an_empty_project_says_what_to_do(browser):
    assert "No threads or sessions here yet" in screen_after(browser, "r", "f", "enter", "/", "a", "escape")


def test_work_that_is_paused_meanwhile_appears_without_moving_the_choice(threads, browser, earmark):
    screen = screen_after(browser, "down", lambda: earmark("pause", "late", "-m", "Begun"), browser.reload)
    assert "* late" in screen and "It is fed." in screen


def test_an_error_is_shown_and_the_browser_goes_on(threads, repo, browser):
    def remove_the_store():
        shutil.rmtree(repo / ".git/earmark")

    screen = screen_after(browser, "3", "f", remove_the_store, "down", "enter")
    assert "Nothing has been saved here" in screen and "Quit" in screen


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
            for awaited, keys in [(b"tokens", b"r"), (b"Cancel", b"\x1b[B\r"), (b"Starting Codex", b"")]:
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
