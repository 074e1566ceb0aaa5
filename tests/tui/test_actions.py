"""What the browser changes."""

import shutil
import sys

import pytest
from textual.events import Paste

from tests.holding import agents  # noqa: F401
from tests.support import contents, git, store_of
from tests.transcripts import start
from tests.tui.conftest import RULE, browser_in, screen_after, screens_after

YES = ["down", "enter"]


def statuses(earmark, folder):
    return {row["thread"]: row["status"] for row in earmark.json("-C", folder, "list", "--all")}


@pytest.mark.parametrize(("key", "status", "said"), [("p", "parked", "Parked"), ("c", "done", "Closed")])
def test_a_status_changes_in_the_rows_own_project_and_can_be_undone(
    repo, garden, browser, earmark, key, status, said
):
    earmark("-C", repo, "pause", "vat", "-m", "In the shop")
    earmark("-C", garden, "pause", "vat", "-m", "In the garden")
    seen = []

    def look():
        seen.append((statuses(earmark, repo)["vat"], statuses(earmark, garden)["vat"]))

    screens = screens_after(browser, key, look, "u", look)
    assert seen == [("active", status), ("active", "active")]
    assert f"{said} vat. Press u to undo." in screens[1] and "Reopened vat." in screens[3]


def test_after_parking_the_next_row_is_chosen(repo, browser, earmark):
    for name in ("one", "two", "three"):
        earmark("pause", name, "-m", "Begun")
    screen_after(browser, "p", "c")
    assert statuses(earmark, repo) == {"three": "parked", "two": "done", "one": "active"}


def test_keys_that_arrive_at_once_act_in_their_order(threads, repo, browser, earmark):
    screen_after(browser, ["down", "p", "up", "n", *"pcd", "enter"])
    assert statuses(earmark, repo) == {"vat": "active", "zoo": "active"}
    assert earmark.texts("vat", kind="next") == ["pcd"]


def test_a_refused_name_is_kept_for_another_try_and_a_rename_can_be_undone(threads, browser, earmark):
    steps = [["m", *"zoo", "enter"], ["s", "enter"], "u"]
    _, refused, renamed, undone = screens_after(browser, *steps)
    assert "A thread is, or was, named 'zoo'" in refused
    assert "Renamed vat to zoos." in renamed and "Renamed zoos to vat." in undone
    assert earmark.threads() == ["vat"]


def test_a_session_is_saved_only_once_its_name_is_accepted(repo, browser, earmark):
    start("codex", repo).prompt(RULE).reply("Done.")
    seen = []
    steps = [["m", "enter"], lambda: seen.append(store_of(repo).exists()), [*"vat", "enter"]]
    screen_after(browser, *steps)
    assert seen == [False] and RULE in earmark.brief("vat")


def test_a_note_of_the_chosen_kind_is_added_and_can_be_undone(repo, browser, earmark):
    start("codex", repo).prompt("Round VAT.").reply("Done.")
    seen = []

    def paste():
        browser.post_message(Paste("Ask [b]first\nand wait"))

    def look():
        seen.append(earmark.texts(earmark.threads()[0], kind="rule"))

    screens = screens_after(browser, "n", paste, ["tab", "enter"], look, "u", look)
    assert seen == [["Ask [b]first and wait"], []] and 'rule "Ask [b]first and wait"' in screens[3]


def test_a_plain_note_that_was_forgotten_can_be_brought_back(repo, browser, earmark):
    earmark("note", "rule", "Ask first.", "--thread", "vat")
    screens = screens_after(browser, "3", "f", YES, "u")
    assert "rule        Ask first." not in screens[3]
    assert earmark.texts("vat", kind="rule") == ["Ask first."]


@pytest.mark.parametrize("way", [["3"], ["slash", *"migr", "down"]])
def test_a_message_is_forgotten_only_when_that_is_confirmed(threads, browser, earmark, way):
    seen = []
    steps = [way, "f", "enter", "f", "escape", lambda: seen.append(earmark.brief("vat")), "f", YES]
    assert "That cannot be undone." in screen_after(browser, *steps)
    assert RULE in seen[0] and RULE not in earmark.brief("vat")


def test_delete_says_what_it_frees_and_keeps_the_thread_by_default(threads, browser, earmark):
    screens = screens_after(browser, "d", "enter", "d", YES)
    assert "1 queued message" in screens[1] and "This erases" in screens[1]
    assert "* vat" in screens[2]
    assert "Deleted vat for good, which freed" in screens[4] and "Undo" not in screens[4]
    assert earmark.threads("--all") == ["zoo"]


def test_a_thread_that_took_the_name_meanwhile_is_not_deleted(threads, browser, earmark):
    def merge():
        earmark("move", "vat", "zoo", "--merge")

    assert "another thread" in screen_after(browser, "d", merge, YES)
    assert earmark.threads("--all") == ["zoo"]


def test_copying_the_brief_leaves_the_hold_and_the_queue(threads, repo, browser, earmark, agents):  # noqa: F811
    before = contents(store_of(repo) / "records")
    assert "Asked the terminal to copy" in screen_after(browser, "y")
    assert browser.clipboard == earmark.brief("vat")
    (row,) = earmark.json("list")
    assert (row["held"], row["queued"]) == (True, 1) and contents(store_of(repo) / "records") == before


def test_the_systems_clipboard_gets_the_brief_if_there_is_one(threads, browser, agents):  # noqa: F811
    program, copied = agents.folder / "pbcopy", agents.folder / "copied"
    program.write_text(f"#!{sys.executable}\nopen({str(copied)!r}, 'wb').write(open(0, 'rb').read())\n")
    program.chmod(0o755)
    assert "Copied the brief of vat" in screen_after(browser, "y")
    assert RULE in copied.read_text(encoding="utf-8")


def test_restore_shows_the_changes_first_and_makes_them_in_the_rows_worktree(repo, home, earmark):
    worktree = repo.with_name("shop-vat")
    git(repo, "worktree", "add", "-q", "-b", "vat", worktree)
    (worktree / "vat.py").write_text("RATE = 19\n")
    earmark("-C", worktree, "pause", "vat", "-m", "Halfway")
    git(worktree, "checkout", "vat.py")
    seen = []
    steps = ["R", "enter", lambda: seen.append((worktree / "vat.py").read_text()), "R", YES]
    screens = screens_after(browser_in(home), *steps)
    assert "+RATE = 19" in screens[1] and "Restored 1 changed file" in screens[-1]
    assert seen == ["RATE = 21\n"] == [(repo / "vat.py").read_text()]
    assert (worktree / "vat.py").read_text() == "RATE = 19\n"


@pytest.mark.parametrize(
    ("way", "thread", "agent"), [(["j"], "zoo", "codex"), (["slash", *"migr", "down"], "vat", "claude")]
)
def test_resuming_offers_the_agent_that_worked_last(threads, repo, home, agents, way, thread, agent):  # noqa: F811
    browser = browser_in(home)
    screen_after(browser, way, "r", "enter")
    chosen = browser.return_value
    assert (chosen.target.folder, chosen.target.argument, chosen.agent) == (repo, thread, agent)


def test_an_error_is_shown_and_the_browser_goes_on(threads, repo, garden, earmark):
    screen = screen_after(browser_in(garden), lambda: shutil.rmtree(repo), "p")
    assert "There is no folder" in screen and "Quit" in screen
