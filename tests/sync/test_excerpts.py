"""What a sync without `--events` carries of the conversation."""

import json

import pytest

from earmark.project import Project
from earmark.sessions.save import save_session
from tests.support import holding, store_of
from tests.sync.machines import check_out_history, sync_all
from tests.transcripts import start

RULE = "Never touch migrations/."
SECRET = "Walrus-Marmalade-Tuesday"
NOTES = json.dumps({"goal": "Round VAT.", "rules": [RULE], "stopped": "Halfway.", "next": ["Credit notes"]})


def checkpoint(machine, session):
    save_session(Project(machine.folder), session.transcript, "checkpoint")


def long_session(machine, first_prompt):
    """Return a session that is too long for its excerpt to hold whole."""
    session = start("claude", machine.folder).prompt(first_prompt).reply(f"Noted: {SECRET} it is.")
    for number in range(60):
        report = " ".join(
            f"Line {line} of invoice {number} now agrees with the ledger." for line in range(20)
        )
        session.prompt(f"Check invoice {number}.").edit(f"invoice_{number}.py").reply(report)
    return session


def excerpts_of(machine):
    records = (json.loads(path.read_bytes()) for path in store_of(machine.folder).glob("records/*/*.json"))
    return [record["excerpt"] for record in records if "excerpt" in record]


def assert_nowhere(text, origin, *machines):
    for folder in (check_out_history(origin), *(store_of(machine.folder) for machine in machines)):
        assert holding(folder, text) == []


def test_a_long_conversation_gives_the_other_machine_the_same_brief(pair):
    laptop, desktop = pair
    long_session(laptop, RULE)
    laptop("pause", "vat")
    sync_all(*pair)
    assert [excerpt["cut"] for excerpt in excerpts_of(desktop)] == ["replies"]
    assert desktop.brief("vat") == laptop.brief("vat") and RULE in desktop.brief("vat")


def test_notes_and_a_later_answer_give_the_other_machine_the_same_brief(pair):
    laptop, desktop = pair
    session = start("claude", laptop.folder).prompt(RULE).edit("vat.py").reply("Shall I drop the old column?")
    checkpoint(laptop, session)
    laptop("pause", "vat", "--notes", "-", stdin=NOTES)
    session.prompt("yes").reply("It is dropped.")
    laptop("pause", "vat")
    sync_all(*pair)
    assert desktop.brief("vat") == laptop.brief("vat")
    assert "Shall I drop the old column?\nUser: yes" in desktop.brief("vat")


def test_the_other_machine_finds_and_shows_the_words_of_an_excerpt(pair):
    laptop, desktop = pair
    start("claude", laptop.folder).prompt(RULE).reply("The otter table is fixed.")
    laptop("pause", "vat")
    sync_all(*pair)
    hits = [*desktop.json("search", "migrations"), *desktop.json("search", "otter")]
    assert [(hit["kind"], hit["source"]) for hit in hits] == [("prompt", "user"), ("reply", "agent")]
    assert RULE in desktop("show", hits[0]["id"]).stdout


@pytest.fixture(params=[False, True], ids=["one pause", "a checkpoint first"])
def covered(pair, request):
    """The laptop has paused with full notes, which cover the secret."""
    laptop, _ = pair
    session = start("claude", laptop.folder).prompt(RULE).reply("Understood.")
    session.prompt(f"Open the door with {SECRET}.").run("ls zebra-crossing").reply("The otter let me in.")
    if request.param:
        checkpoint(laptop, session)
    session.prompt("Go on.").edit("vat.py").reply("Done.")
    laptop("pause", "vat", "--notes", "-", stdin=NOTES)
    session.prompt("Feed the penguin.").reply("It is fed.")
    laptop("pause", "vat")
    sync_all(*pair)


@pytest.mark.parametrize("words", ["otter", "zebra-crossing"], ids=["conversation", "tool call"])
def test_covered_conversation_and_tool_calls_are_not_sent(pair, origin, covered, words):
    laptop, desktop = pair
    assert_nowhere(words, origin, desktop)
    assert laptop.json("search", words)


def test_the_other_machine_reads_a_thread_that_came_without_its_covered_turns(pair, covered):
    laptop, desktop = pair
    assert desktop.brief("vat") == laptop.brief("vat")
    assert "penguin" in desktop.brief("vat", "--full")
    assert all(desktop.texts("vat", "--all"))


def test_covered_conversation_follows_once_events_are_asked_for(pair, covered):
    laptop, desktop = pair
    laptop("sync", "--events")
    desktop("sync")
    assert desktop.brief("vat", "--full") == laptop.brief("vat", "--full")
    assert "otter" in desktop.brief("vat", "--full")


def test_a_history_that_a_purge_restarts_has_no_covered_conversation_either(pair, origin, covered):
    laptop, desktop = pair
    laptop("forget", "--match", "penguin", "--purge")
    sync_all(*pair)
    assert_nowhere("otter", origin, desktop)


@pytest.mark.parametrize("where", [0, 1], ids=["with the events", "without them"])
def test_words_that_either_machine_forgets_leave_both_briefs_and_searches(pair, where):
    start("claude", pair[0].folder).prompt(f"Feed the otter first. {RULE}").reply("Done.")
    pair[0]("pause", "vat")
    sync_all(*pair)
    pair[where]("forget", "--match", "Feed the otter")
    sync_all(*pair)
    for machine in pair:
        assert machine.brief_has(["otter", RULE], "vat") == [RULE]
        assert machine.json("search", "otter") == []


@pytest.mark.parametrize("where", [0, 1], ids=["with the events", "without them"])
def test_a_purge_on_either_machine_reaches_an_excerpt_that_was_cut(pair, origin, where):
    long_session(pair[0], f"Open the door with {SECRET}. {RULE}")
    pair[0]("pause", "vat")
    sync_all(*pair)
    pair[where]("forget", "--match", SECRET, "--purge")
    sync_all(*pair, *pair)
    assert_nowhere("Walrus", origin, *pair)
    assert pair[0].brief("vat") == pair[1].brief("vat") and RULE in pair[1].brief("vat")


def test_a_purge_reaches_an_excerpt_that_was_made_before_it_arrived(pair, origin):
    laptop, desktop = pair
    session = start("claude", laptop.folder).prompt(f"Open the door with {SECRET}.").reply("It is open.")
    laptop("pause", "vat")
    sync_all(*pair)
    session.prompt(f"Lock it with {SECRET} again.").reply("It is locked.")
    laptop("pause", "vat")
    desktop("forget", "--match", SECRET, "--purge")
    sync_all(desktop, laptop, desktop)
    assert_nowhere("Walrus", origin, *pair)
    assert "Lock it with" in desktop.brief("vat")


def test_a_purge_reaches_a_machine_that_never_saw_the_purged_record(pair, origin):
    laptop, desktop = pair
    laptop("pause", "vat", "-m", f"Try {SECRET}.")
    laptop("forget", "--match", SECRET, "--purge")
    desktop("pause", "door", "-m", f"The door takes {SECRET}.")
    sync_all(*pair)
    assert_nowhere("Walrus", origin, *pair)
    assert "The door takes" in desktop.brief("door")


def test_a_delivered_message_reaches_the_other_machine_and_a_waiting_one_does_not(pair, origin):
    laptop, desktop = pair
    laptop("pause", "vat", "-m", "Halfway.")
    laptop("send", "vat", RULE)
    laptop("resume", "vat")
    laptop("send", "vat", "Feed the otter.")
    sync_all(*pair)
    assert f"User: {RULE}" in desktop.brief("vat")
    assert_nowhere("otter", origin, desktop)
