"""Messages that Gemini CLI writes as a whole history, and records that are not known."""

import pytest

from earmark.agents.reading import MAX_REMEMBERED
from earmark.model.sessions import Cursor
from tests.transcripts import start, told


@pytest.fixture
def session(tmp_path):
    return start("gemini", tmp_path)


def message(session, id, kind, text):
    stamp = session.wait(seconds=1).at.isoformat()
    return {"id": id, "timestamp": stamp, "type": kind, "content": [{"text": text}]}


def batch(*messages):
    return {"$set": {"messages": messages}}


def test_messages_that_lie_only_in_a_batch_are_read_once(session):
    said = [message(session, "1", "user", "One."), message(session, "2", "gemini", "Done.")]
    events = session.write(batch(*said)).events(cursor := Cursor())
    events += session.write(batch(*said, message(session, "3", "user", "Two."))).events(cursor)
    assert told(events) == [("Prompt", "One."), ("Reply", "Done."), ("Prompt", "Two.")]


def test_a_prompt_that_is_repeated_in_a_batch_is_new(session):
    first, second = (message(session, id, "user", "Go on.") for id in "12")
    assert told(session.write(batch(first), batch(first, second)).events()) == [("Prompt", "Go on.")] * 2


def test_a_batch_of_more_messages_than_are_remembered_repeats_none(session):
    said = [message(session, str(n), "user", f"Step {n}.") for n in range(MAX_REMEMBERED + 50)]
    session.write(*said[:-1], batch(*said))
    assert told(session.events()) == [("Prompt", f"Step {n}.") for n in range(len(said))]


def test_the_turns_that_a_compaction_keeps_in_a_batch_are_not_new(session):
    summary = "<state_snapshot>Rounded.</state_snapshot>"
    said = [("user", summary), ("gemini", "Got it."), ("user", "One."), ("gemini", "Done.")]
    session.prompt("One.").reply("Done.")
    copies = batch(*(message(session, f"c{n}", kind, text) for n, (kind, text) in enumerate(said)))
    assert told(session.write(copies, copies).events()) == [
        ("Prompt", "One."),
        ("Reply", "Done."),
        ("Compaction", summary),
    ]


def test_a_thought_in_a_batch_is_no_reply(session):
    content = [{"text": "Hmm.", "thought": True}, {"text": "Done."}]
    session.write(batch({"id": "1", "type": "gemini", "content": content}))
    assert told(session.events()) == [("Reply", "Done.")]


def test_a_prompt_in_a_loaded_history_is_kept_if_it_was_never_read(session):
    said = [("user", "One."), ("gemini", "Done."), ("user", "Never push.")]
    session.write(*(message(session, str(n), kind, text) for n, (kind, text) in enumerate(said)))
    assert told(session.events()) == [("Prompt", "One."), ("Prompt", "Never push.")]


def test_the_title_in_a_header_is_read(session):
    session.write({"sessionId": session.id, "startTime": session.at.isoformat(), "summary": "Fix VAT"})
    assert session.events()[-1].title == "Fix VAT"


@pytest.mark.parametrize(
    ("record", "shapes"),
    [
        ({"id": "1", "type": "voice", "content": "Never push."}, ["message of type voice"]),
        ({"id": 7, "type": "voice", "content": "Never push."}, ["record with content"]),
        ({"$set": {"messages": {"1": "Never push."}}}, ["record with $set"]),
        ({"$append": {"text": "Never push."}}, ["record with $append"]),
        (batch({"id": 7, "content": "Never push."}), ["message in $set.messages"]),
        ({"id": "1", "type": "message_update", "tokens": {}}, []),
        ({"$set": {"directories": []}}, []),
        ({"$patch": {"orderIds": []}}, []),
    ],
)
def test_only_a_record_that_may_hold_conversation_is_reported(session, record, shapes):
    session.write(record).events(warnings=(warnings := []))
    assert [warning.shape for warning in warnings] == shapes
