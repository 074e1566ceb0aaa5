"""Which agents are at a usage limit."""

import json
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from earmark import agents, config
from earmark.holds.limits import ASSUMED_LENGTH, limited_agents
from earmark.system import paths
from tests.transcripts import start


@pytest.fixture
def now():
    return datetime.now(UTC).replace(second=0, microsecond=0)


def limited(agent, folder, now, resets):
    return start(agent, folder, at=now - timedelta(minutes=20)).prompt("Round VAT.").limit(resets)


@pytest.mark.parametrize("agent", ["claude", "codex"])
def test_a_limit_in_any_project_counts_until_its_reset(tmp_path, now, agent):
    resets = now + timedelta(hours=3)
    limited(agent, tmp_path / "elsewhere", now, resets)
    assert {name: limit.resets for name, limit in limited_agents(now).items()} == {agent: resets}
    assert limited_agents(resets) == {}


def test_a_limit_that_names_no_reset_counts_for_an_hour(repo, now):
    limited("codex", repo, now, None)
    limit = limited_agents(now)["codex"]
    assert limit.describe(now).startswith("Codex hit its limit at ")
    assert limited_agents(limit.since + ASSUMED_LENGTH - timedelta(seconds=1))
    assert not limited_agents(limit.since + ASSUMED_LENGTH)


@pytest.mark.parametrize("where", ["the same session", "another project"])
def test_a_later_reply_ends_the_limit(repo, tmp_path, now, where):
    session = limited("claude", repo, now, now + timedelta(hours=3))
    assert limited_agents(now)
    if where == "another project":
        session = start("claude", tmp_path / "elsewhere", at=now - timedelta(minutes=10))
    session.prompt("Again?")
    assert limited_agents(now)
    session.reply("Yes.")
    assert not limited_agents(now)


def test_an_earlier_reply_in_a_file_that_was_written_later_ends_nothing(repo, now):
    limited("claude", repo, now, now + timedelta(hours=3))
    start("claude", repo, at=now - timedelta(hours=2)).prompt("Hello").reply("Hello.")
    assert list(limited_agents(now)) == ["claude"]


def test_a_session_in_an_ignored_folder_is_not_read(repo, now):
    limited("claude", repo, now, now + timedelta(hours=3))
    config.user_file().parent.mkdir(parents=True)
    config.user_file().write_text(f"ignore = [{json.dumps(str(repo))}]")
    assert limited_agents(now) == {}


def test_asking_again_neither_lists_nor_reads_sessions(repo, now, monkeypatch):
    limited("claude", repo, now, now + timedelta(hours=3))
    first = limited_agents(now)
    monkeypatch.delattr(agents.finder("claude"), "sessions_under")
    monkeypatch.delattr(agents.reader("claude"), "read_events")
    assert limited_agents(now) == first != {}


def test_the_cache_holds_no_words_and_may_be_damaged(repo, now):
    limited("claude", repo, now, now + timedelta(hours=3))
    first = limited_agents(now)
    cache = Path(paths.data_folder(), "limits.json")
    assert "VAT" not in cache.read_text()
    cache.write_text('{"claude": 3')
    assert limited_agents(now) == first != {}
