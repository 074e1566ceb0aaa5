"""What was saved outlives damage to the transcript, and is neither lost nor doubled."""

import json
import re
import shutil

import pytest

from tests.support import holding, store_of
from tests.transcripts import AGENTS, start

SAID = ["Add gift cards.", "Cards are in.", "Now the tests.", "Tests pass.", "Now the docs.", "Half done."]
MORE = ["Now the blog.", "Blog is up."]
DAMAGE = {
    "start trimmed": lambda lines, first: lines[:first] + lines[first + 2 :],
    "header trimmed": lambda lines, first: lines[first + 2 :],
    "older copy restored": lambda lines, first: lines[: line_of(SAID[2], lines)],
    "record zeroed": lambda lines, first: [
        b"\0" * (len(line) - 1) + b"\n" if number == first else line for number, line in enumerate(lines)
    ],
}


def line_of(text, lines):
    return next(number for number, line in enumerate(lines) if text.encode() in line)


def talk(session, texts):
    for prompt, reply in zip(texts[::2], texts[1::2], strict=True):
        session.prompt(prompt).reply(reply)
    return session


def damage(session, how):
    lines = session.path.read_bytes().splitlines(keepends=True)
    session.path.write_bytes(b"".join(DAMAGE[how](lines, line_of(SAID[0], lines))))


def said(earmark):
    earmark("resume", "gift")
    return [text for text in earmark.texts("gift", "--all") if text in SAID + MORE]


@pytest.mark.sample(8)
@pytest.mark.parametrize("saved_between", [False, True])
@pytest.mark.parametrize("how", DAMAGE)
@pytest.mark.parametrize("agent", ["claude", "codex", "gemini"])
def test_each_turn_is_there_once_after_damage_and_more_work(repo, earmark, agent, how, saved_between):
    session = talk(start(agent, repo).edit("vat.py"), SAID)
    earmark("pause", "gift")
    damage(session, how)
    if saved_between:
        assert said(earmark) == SAID
    talk(session, MORE)
    assert said(earmark) == SAID + MORE
    shutil.rmtree(store_of(repo) / "cache")
    session.path.touch()
    assert said(earmark) == SAID + MORE
    assert earmark.brief_has([*SAID, *MORE, "vat.py"], "gift") == [*SAID, *MORE, "vat.py"]


@pytest.mark.parametrize("how", DAMAGE)
def test_records_with_neither_ids_nor_times_are_told_apart_by_their_text(repo, earmark, how):
    def drop_times():
        stamp = '"timestamp":"2026-01-01T10:00:00.000Z"'
        session.path.write_text(re.sub(r'"timestamp": ?"[^"]*"', stamp, session.path.read_text()))

    session = talk(start("codex", repo), SAID)
    drop_times()
    earmark("pause", "gift")
    damage(session, how)
    talk(session, MORE)
    drop_times()
    assert said(earmark) == SAID + MORE


def test_a_trimmed_transcript_does_not_bring_purged_text_back(repo, earmark):
    session = talk(start("codex", repo), SAID).prompt("Log in as hunter2xyz now.").reply("In.")
    earmark("pause", "gift")
    earmark("forget", "--match", "hunter2xyz", "--purge")
    damage(session, "start trimmed")
    assert said(earmark) == SAID
    assert not holding(store_of(repo), "hunter2xyz")


def test_messages_lost_from_the_start_of_a_database_stay(repo, earmark):
    session = talk(start("opencode", repo), SAID)
    earmark("pause", "gift")
    session.sql("DELETE FROM message WHERE id = (SELECT min(id) FROM message)")
    talk(session, MORE)
    earmark("resume", "gift")
    assert earmark.brief_has(SAID + MORE, "gift") == SAID + MORE


@pytest.mark.parametrize("agent", AGENTS)
def test_a_rewind_leaves_the_brief_but_stays_in_show_all(repo, earmark, agent):
    session = talk(start(agent, repo), SAID)
    earmark("pause", "gift")
    talk(session.rewind(), MORE)
    earmark("resume", "gift")
    assert earmark.brief_has(SAID + MORE, "gift") == SAID[:4] + MORE
    items = json.loads(earmark("show", "gift", "--all", "--json").stdout)["items"]
    assert [item["text"] for item in items if item.get("status") == "rewound"] == SAID[4:]
    assert "rewound" in earmark("show", "gift", "--all").stdout


def test_a_rewind_after_a_trim_takes_back_the_right_turn(repo, earmark):
    session = talk(start("codex", repo), SAID)
    earmark("pause", "gift")
    damage(session, "start trimmed")
    earmark("resume", "gift")
    talk(session.rewind(), MORE)
    earmark("resume", "gift")
    assert earmark.brief_has(SAID + MORE, "gift") == SAID[:4] + MORE
