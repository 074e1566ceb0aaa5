import asyncio

import pytest

from earmark.project import Project
from earmark.tui.browser import Browser
from tests.support import commit, git
from tests.transcripts import start

RULE = "Never touch the migrations folder."


@pytest.fixture
def threads(repo, earmark):
    old = start("codex", repo).prompt("Feed the walrus.").run("ls zebrafish").reply("It is fed.")
    earmark("pause", "zoo", "--session", old.id, "--status", "parked")
    new = start("claude", repo).wait(minutes=1).prompt(RULE).reply("Orders are done.")
    earmark("pause", "vat", "--session", new.id, "--for", "2h")
    earmark("send", "vat", "Then credit notes")


@pytest.fixture
def garden(repo):
    """A second project."""
    folder = repo.with_name("garden")
    folder.mkdir()
    git(folder, "init", "-q")
    commit(folder, "beds.py")
    return folder


@pytest.fixture
def browser(repo):
    return browser_in(repo)


def browser_in(folder):
    return Browser(lambda warn: Project(folder, warn=warn))


def text_on(browser):
    strips = browser.screen._compositor.render_strips()
    return "\n".join(strip.text for strip in strips).replace("\u00a0", " ")


def screens_after(browser, *steps, size=(80, 24)):
    """Return the screen's text at first and after each step.

    A step is a key, a list of keys that arrive at once, or a function to call.
    """

    def is_busy():
        is_asking = len(browser.screen_stack) > 1
        return any(not (is_asking and worker.group == "ask") for worker in browser.workers)

    async def settled(pilot):
        await pilot.pause(0)
        while True:
            await pilot.pause(0.01)
            if not is_busy():
                await pilot.pause(0.01)
                if not is_busy():
                    return text_on(browser)

    async def drive():
        async with browser.run_test(size=size, notifications=True) as pilot:
            screens = [await settled(pilot)]
            for step in steps:
                if callable(step):
                    step()
                else:
                    for key in [step] if isinstance(step, str) else step:
                        browser.simulate_key(key)
                screens.append(await settled(pilot))
                if browser.return_value:
                    break
            return screens

    return asyncio.run(drive())


def screen_after(browser, *steps, size=(80, 24)):
    return screens_after(browser, *steps, size=size)[-1]
