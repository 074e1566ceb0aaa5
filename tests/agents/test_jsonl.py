"""Transcripts with a record a line: long, torn, damaged and rewritten."""

import pytest

from earmark import agents
from earmark.agents import jsonl
from earmark.model.events import Prompt
from earmark.model.limits import MIB
from earmark.model.sessions import Cursor
from tests.transcripts import start


@pytest.fixture(params=["claude", "codex", "gemini"])
def session(request, tmp_path):
    return start(request.param, tmp_path).prompt("Before.")


def prompts(events):
    return [event.text for event in events if isinstance(event, Prompt)]


def test_a_record_of_many_megabytes_is_read_and_so_are_later_ones(session):
    events = session.prompt("x" * 3 * MIB).prompt("After.").events()
    assert list(map(len, prompts(events))) == [7, 3 * MIB, 6]


def test_a_record_over_the_limit_is_skipped_with_a_warning(session, monkeypatch):
    monkeypatch.setattr(jsonl, "RECORD_BYTES", 2 * MIB)
    events = session.prompt("x" * 3 * MIB).prompt("After.").events(warnings=(warnings := []))
    assert prompts(events) == ["Before.", "After."]
    assert warnings == [f"Skipped a record over the limit of 2 MiB in {session.path}"]


@pytest.mark.parametrize(
    "damage", [b'{"type":"user","mess', b"\0" * 50, b'{"a":' + b"[" * 50_000, b"\xff\xfe"]
)
def test_a_damaged_record_is_skipped_with_one_warning(session, damage):
    offset = session.path.stat().st_size
    events = session.write(damage + b"\n").prompt("After.").events(warnings=(warnings := []))
    assert prompts(events) == ["Before.", "After."]
    assert warnings == [f"Skipped a damaged record at byte {offset:,} of {session.path}"]


def test_much_damage_is_summed_up(session):
    session.write(b"junk\n" * 1000).events(warnings=(warnings := []))
    assert len(warnings) == 4
    assert "1,000 damaged records" in warnings[-1]


def test_a_torn_last_line_is_read_once_it_is_complete(session):
    size = session.path.stat().st_size
    whole = session.prompt("After.").path.read_bytes()
    session.path.write_bytes(whole[: size + 30])
    assert prompts(session.events(cursor := Cursor())) == ["Before."]
    assert prompts(session.write(whole[size + 30 :]).events(cursor)) == ["After."]


@pytest.mark.parametrize("rewrite", [lambda data: data[:-9], lambda data: data.replace(b"Before", b"Behind")])
def test_a_rewritten_file_does_not_continue(session, rewrite):
    session.events(cursor := Cursor())
    session.path.write_bytes(rewrite(session.path.read_bytes()))
    assert not agents.reader(session.agent).continues(session.transcript, cursor)
