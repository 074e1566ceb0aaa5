"""What stays on the machine: sessions that were never paused, and retracted text."""

import json

import pytest

from earmark.project import Project
from earmark.sessions.save import save_session
from tests.support import holding
from tests.sync.machines import check_out_history, sync_all
from tests.transcripts import start

LETTER = "Draft my resignation letter."
RULE = "Never touch migrations/."


def checkpointed(machine, prompt):
    session = start("claude", machine.folder).prompt(prompt).reply("Here is what you asked for.")
    save_session(Project(machine.folder), session.transcript, "checkpoint")
    return session


@pytest.mark.parametrize("events", ["--events", "--no-events"])
@pytest.mark.parametrize("command", ["list", "resume", "wrapup"])
def test_a_session_that_was_never_paused_stays_here(pair, origin, events, command):
    laptop, _ = pair
    laptop("pause", "vat", "-m", "Halfway.")
    checkpointed(laptop, LETTER)
    laptop("list" if command == "list" else "resume")
    if command == "wrapup":
        laptop("wrapup", "--yes")
    start("codex", laptop.folder).prompt(LETTER).reply("Here it is.")
    assert laptop.json("sync", "origin", events)["threads"] == ["vat"]
    assert holding(check_out_history(origin), "resignation") == []
    assert "not pushed" not in laptop("list").stdout


def test_a_pause_sends_a_session_that_hooks_had_saved_whole(pair):
    laptop, desktop = pair
    checkpointed(laptop, f"Round VAT. {RULE}")
    laptop("sync", "origin")
    laptop("pause")
    sync_all(*pair)
    assert RULE in desktop("resume").stdout


def test_a_session_that_is_moved_to_a_named_thread_is_sent(pair):
    laptop, desktop = pair
    session = checkpointed(laptop, f"Round VAT. {RULE}")
    laptop("move", laptop.json("resume")["thread"], "vat", "--session", session.transcript.id)
    sync_all(*pair)
    assert RULE in desktop.brief("vat")


def test_the_question_and_a_dry_run_show_titles(pair):
    laptop, _ = pair
    start("claude", laptop.folder).prompt("Round VAT on every invoice.").reply("Done.")
    laptop("pause", "vat")
    assert "vat: Round VAT on every invoice." in laptop("sync", "origin", "--dry-run").stdout
    assert "vat: Round VAT on every invoice." in laptop("sync", "origin").stderr


@pytest.mark.sample(6)
@pytest.mark.parametrize("events", ["--events", "--no-events"])
@pytest.mark.parametrize("word", ["otter", "heron", "badger", "walrus", "ferret", "gecko"])
def test_retracted_text_is_not_sent(pair, origin, events, word):
    laptop, desktop = pair
    session = start("claude", laptop.folder).prompt(f"Feed the otter first. {RULE}").edit("heron.py")
    session.todos({"Wash the badger": "pending"}).reply("It is fed. The walrus is next.")
    laptop("pause", "vat", "--notes", "-", stdin=json.dumps({"decisions": [{"text": "Keep the ferret"}]}))
    session.prompt("Go on. Mind the gecko.").reply("Done.")
    laptop("pause", "vat")
    laptop("forget", "--match", word)
    laptop("sync", "origin", events)
    desktop("sync", "origin")
    assert holding(check_out_history(origin), word) == []
    assert desktop.brief("vat") == laptop.brief("vat") and RULE in desktop.brief("vat")


def test_a_name_that_was_made_from_retracted_words_is_not_sent(pair, origin):
    laptop, desktop = pair
    start("claude", laptop.folder).prompt(f"{LETTER} {RULE}").reply("Done.")
    assert "resignation" in laptop.json("pause")["thread"]
    laptop("forget", "--match", LETTER)
    sync_all(*pair)
    assert holding(check_out_history(origin), "resignation") == []
    assert RULE in desktop.brief(*desktop.threads())


def test_a_note_that_was_retracted_and_made_again_is_sent(pair):
    laptop, desktop = pair
    laptop("note", "rule", RULE, "--thread", "vat")
    laptop("forget", "--match", RULE)
    laptop("note", "rule", RULE)
    sync_all(*pair)
    assert desktop.texts("vat") == [RULE]
