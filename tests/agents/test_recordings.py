"""Sessions that the real clients wrote, whole, cut and damaged."""

import json
import sqlite3
from contextlib import closing

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from earmark import agents
from earmark.model.errors import EarmarkError
from earmark.model.events import Call, Compaction, Limit, Plan, Prompt, Reply, Result
from earmark.model.sessions import Cursor
from tests.support import SHARED, needs_shared
from tests.transcripts import AGENTS, FIXTURES, read, recognised

LINES = ["claude.jsonl", "codex.jsonl", "gemini.jsonl", "copilot.jsonl", "qwen.jsonl", "pi.jsonl"]
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["text", "id", "type"]), inner)
    ),
    max_leaves=3,
)


def database(folder):
    with closing(sqlite3.connect(path := folder / "opencode.db")) as connection:
        connection.executescript("PRAGMA synchronous = OFF;" + (FIXTURES / "opencode.sql").read_text("utf-8"))
    return path


def read_while_growing(source, copy, cuts):
    data, cursor, events = source.read_bytes(), Cursor(), []
    transcript = msgspec.structs.replace(recognised(source), path=str(copy))
    for cut in [*sorted(cuts), len(data)]:
        copy.write_bytes(data[:cut])
        assert agents.reader(transcript.agent).continues(transcript, cursor)
        events += read(transcript, cursor)
        cursor = msgspec.json.decode(msgspec.json.encode(cursor), type=Cursor)
    return events


def read_whatever(path):
    """Only a refusal that names its cause may be raised."""
    try:
        for agent in agents.agents_with("reader"):
            for transcript in agents.finder(agent).sessions_in_file(path):
                cursor = Cursor()
                read(transcript, cursor, [])
                assert agents.reader(agent).continues(transcript, cursor)
                assert read(transcript, cursor, []) == []
    except EarmarkError as error:
        assert str(path) in error.cause


def spoil(value, data):
    """Put any JSON in the place of one value, at any depth."""
    keys = list(value) if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    if not keys or data.draw(st.integers(0, 5)) == 5:
        return data.draw(JSON)
    key = data.draw(st.sampled_from(keys))
    value[key] = spoil(value[key], data)
    return value


@pytest.mark.parametrize("name", [*LINES, "opencode.json", "opencode.db"])
def test_each_client_tells_the_same_story(name, tmp_path):
    transcript = recognised(database(tmp_path) if name == "opencode.db" else FIXTURES / name)
    events = read(transcript)
    results = {event.call: event for event in events if isinstance(event, Result)}
    calls = [event for event in events if isinstance(event, Call)]
    tests = [results[call.id] for call in calls if "unittest" in call.target]

    assert name.startswith(transcript.agent)
    assert [event.text[:20] for event in events if isinstance(event, Prompt)] == [
        "The departures board",
        "Good. Only use the s",
        "Now fix the calendar",
    ]
    assert [(result.outcome, result.exit_code or 0) for result in tests] == [
        ("failed", 1),
        ("failed", 1),
        ("ok", 0),
    ]
    assert tests[-1].text.strip().endswith("OK")
    assert [call.action for call in calls if call.target.endswith("times.py")].count("edit") == 3
    assert sum(isinstance(event, Reply) and "both tests pass" in event.text for event in events) == 1
    assert not any(isinstance(event, Reply) and "tests twice" in event.text for event in events)
    assert sum(isinstance(event, Compaction) for event in events) == 1
    assert "done" in {step.status for event in events if isinstance(event, Plan) for step in event.steps}
    assert isinstance(events[-1], Limit)
    assert len({event.id for event in events}) == len(events)


def test_opencodes_export_reads_as_its_database_does(tmp_path):
    assert read(recognised(FIXTURES / "opencode.json")) == read(recognised(database(tmp_path)))


@pytest.mark.parametrize("name", LINES)
def test_a_cut_around_every_line_end_changes_nothing(name, tmp_path):
    source = FIXTURES / name
    ends = [place for place, byte in enumerate(source.read_bytes()) if byte == ord("\n")]
    cuts = [end + step for end in ends for step in (-1, 0, 1)]
    assert read_while_growing(source, tmp_path / name, cuts) == read(recognised(source))


@pytest.mark.parametrize("name", LINES)
@given(shares=st.lists(st.floats(0, 1), max_size=6))
def test_any_cuts_change_nothing(name, tmp_path, shares):
    source = FIXTURES / name
    cuts = [int(share * source.stat().st_size) for share in shares]
    assert read_while_growing(source, tmp_path / name, cuts) == read(recognised(source))


@pytest.mark.sample(0)
@needs_shared
def test_real_sessions_read_without_a_warning_in_any_split(tmp_path):
    for source in [*SHARED.glob("handoff/transcripts/*"), *SHARED.glob("clients/recorded/*/*")]:
        events = read(recognised(source))
        assert any(isinstance(event, Reply) for event in events)
        assert len({event.id for event in events}) == len(events)
        if source.suffix == ".jsonl":
            size = source.stat().st_size
            assert read_while_growing(source, tmp_path / "copy", range(0, size, size // 12)) == events


@pytest.mark.parametrize("name", LINES)
@pytest.mark.parametrize(
    "saved",
    [
        pytest.param(lambda data: b"\xef\xbb\xbf" + data, id="BOM"),
        pytest.param(lambda data: data.replace(b"\n", b"\r\n"), id="CRLF"),
        pytest.param(lambda data: data.replace(b"\n", b"\n\n"), id="blank lines"),
        pytest.param(lambda data: data.rstrip(), id="no last line end"),
        pytest.param(
            lambda data: data + b'{"type":"from-the-future","message":7,"id":[]}\n', id="unknown type"
        ),
    ],
)
def test_a_file_as_it_may_be_saved_reads_as_a_clean_one(name, saved, tmp_path):
    (copy := tmp_path / "copy.txt").write_bytes(saved((FIXTURES / name).read_bytes()))
    clean, found = read(recognised(FIXTURES / name)), read(recognised(copy))
    assert [(type(e), getattr(e, "text", "")) for e in found] == [
        (type(e), getattr(e, "text", "")) for e in clean
    ]


@pytest.mark.parametrize("name", LINES)
@given(data=st.data())
def test_no_value_in_a_record_gives_a_traceback(name, tmp_path, data):
    records = list(map(json.loads, (FIXTURES / name).read_bytes().splitlines()))
    for number in data.draw(st.lists(st.integers(0, len(records) - 1), min_size=10, max_size=30)):
        records[number] = spoil(records[number], data)
    (path := tmp_path / name).write_text("".join(json.dumps(record) + "\n" for record in records))
    read_whatever(path)


@given(data=st.data())
def test_no_value_in_an_export_gives_a_traceback(tmp_path, data):
    export = json.loads((FIXTURES / "opencode.json").read_bytes())
    for message in export["messages"]:
        message["parts"] = [spoil(part, data) for part in message["parts"]]
        message["info"] |= {"time": spoil(message["info"]["time"], data)} if data.draw(st.booleans()) else {}
    (path := tmp_path / "export.json").write_text(json.dumps(export))
    read_whatever(path)


@pytest.mark.parametrize("name", [*LINES, "opencode.json", "opencode.db"])
@given(
    changes=st.lists(st.tuples(st.floats(0, 1), st.binary(min_size=1, max_size=8)), min_size=1, max_size=20)
)
def test_no_bytes_give_a_traceback(name, tmp_path_factory, changes):
    folder = tmp_path_factory.mktemp("bytes")
    data = bytearray((database(folder) if name == "opencode.db" else FIXTURES / name).read_bytes())
    for share, junk in changes:
        data[(start := int(share * len(data))) : start + len(junk)] = junk
    (path := folder / "spoilt").write_bytes(data)
    read_whatever(path)


def test_a_message_that_a_damaged_index_has_lost_is_skipped(tmp_path):
    with closing(sqlite3.connect(path := database(tmp_path))) as connection, connection:
        connection.execute("UPDATE message SET id = CAST(id AS BLOB) WHERE rowid = 2")
    assert isinstance(read(recognised(path), warnings=(warnings := []))[-1], Limit)
    assert len(warnings) == 1


@pytest.mark.parametrize(
    "content",
    [
        b"",
        b"# Notes\n",
        b'{"type": "user"}\n',
        b"[1, 2]\n",
        b"[" * 100_000,
        b"\x28\xb5\x2f\xfdjunk",
        bytes(range(256)),
    ],
    ids=["empty", "prose", "other JSON", "a list", "deep", "false compression", "binary"],
)
def test_another_file_is_no_agents(content, tmp_path):
    (path := tmp_path / "file.jsonl").write_bytes(content)
    assert [agents.finder(agent).sessions_in_file(path) for agent in AGENTS] == [[]] * len(AGENTS)
