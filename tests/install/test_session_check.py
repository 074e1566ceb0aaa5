import json

import pytest

from tests.support import ago
from tests.transcripts import AGENTS, start

UNKNOWN = {"type": "voice-turn", "text": "Feed the quokka."}


def report(earmark, *arguments, code):
    return json.loads(earmark("doctor", "--sessions", "--json", *arguments, code=code).stdout)["agents"]


def test_the_sessions_of_every_agent_and_project_are_read(earmark, tmp_path):
    for agent in AGENTS:
        for project in ("shop", "blog"):
            start(agent, tmp_path / project).prompt("Round the totals.").reply("Done.")
    assert [agent for agent in report(earmark, code=0) if agent["sessions"]] == [
        {"agent": agent, "sessions": 2, "read": 2, "not_understood": []} for agent in AGENTS
    ]


def test_each_shape_is_counted_with_its_sessions(earmark, tmp_path):
    start("claude", tmp_path).write(UNKNOWN, UNKNOWN, b"junk\n" * 7)
    start("claude", tmp_path).write(UNKNOWN)
    start("claude", tmp_path, at=ago(days=40)).write(UNKNOWN)
    assert report(earmark, "claude", code=1)[0]["not_understood"] == [
        {"shape": "damaged record", "count": 7, "sessions": 1},
        {"shape": "record type voice-turn", "count": 3, "sessions": 2},
    ]


@pytest.mark.parametrize("flags", [(), ("--json",)])
def test_the_report_has_no_text_path_or_id(earmark, tmp_path, flags):
    session = start("claude", tmp_path / "quokka").write(
        UNKNOWN, b"quokka\n", {"type": "a quokka", "text": "a"}
    )
    session.prompt("<side-note>Feed the quokka.</side-note>")
    output = earmark("doctor", "--sessions", *flags, code=1).output
    assert "prompt in tag side-note" in output
    assert [private for private in ("quokka", session.id, tmp_path.name) if private in output] == []


def test_sessions_that_cannot_be_listed_are_reported_without_their_path(earmark, tmp_path):
    start("opencode", tmp_path).path.write_bytes(b"SQLite format 3\0" + b"junk" * 500)
    output = earmark("doctor", "--sessions", "opencode", code=1).output
    assert "sessions that cannot be listed" in output
    assert tmp_path.name not in output
