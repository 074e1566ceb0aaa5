"""The count of tokens that `doctor` totals."""

from datetime import UTC, datetime, timedelta

import pytest

import earmark as package
from earmark.project import Project
from earmark.store import usage
from earmark.store.usage import Usage
from tests.dialogue import tool, worked
from tests.support import store_of

NOW = datetime(2026, 3, 31, 12, tzinfo=UTC)


@pytest.fixture
def store(repo, earmark):
    earmark("pause", "vat", "-m", "Credit notes are a cent off")
    return Project(repo).store


def test_a_resume_by_any_entry_point_is_counted_and_a_preview_is_not(earmark, repo, store):
    earmark("brief", "vat")
    tokens = earmark.json("resume", "vat")["tokens"] + package.Project(repo).resume("vat").tokens
    assert usage.totals(store, datetime.now(UTC))["briefs"] == Usage(2, tokens)
    tool(worked(repo), "resume", thread="vat")
    briefs = earmark.json("doctor")["usage"]["briefs"]
    assert briefs["count"] == 3 and briefs["tokens"] > tokens


def test_doctor_totals_them_and_says_which_are_estimates(earmark, store):
    now = datetime.now(UTC)
    for kind, tokens in (("briefs", 1000), ("briefs", 500), ("hooks", 40), ("writers", 9000)):
        usage.record(store, kind, tokens, now)
    assert (
        "Tokens for this project in the last 30 days: about 10,540\n"
        "  Briefs: 1,500 in 2 resumes (estimated)\n"
        "  Hooks: 40 in 1 message (estimated)\n"
        "  Writing notes: 9,000 in 1 call (as the agent reported)\n"
    ) in earmark("doctor").stdout


def test_only_the_last_30_days_count(store):
    for days in (30, 29, 0):
        usage.record(store, "hooks", 10, NOW - timedelta(days=days))
    assert usage.totals(store, NOW)["hooks"] == Usage(2, 20)


def test_the_file_stays_small_and_loses_no_count(store):
    for number in range(3000):
        usage.record(store, "briefs", 1000, NOW + timedelta(minutes=number))
    assert (store.local / "usage.log").stat().st_size <= 16_000
    assert usage.totals(store, NOW + timedelta(days=3))["briefs"] == Usage(3000, 3_000_000)


def test_a_damaged_line_is_skipped(store):
    (store.local / "usage.log").write_bytes(b"\xff\x00\n2026-03-31 briefs 1 x\n2026-03-31 other 1 5\n")
    usage.record(store, "briefs", 7, NOW)
    assert sum(used.tokens for used in usage.totals(store, NOW).values()) == 7


def test_a_count_that_cannot_be_written_does_not_break_a_resume(earmark, store):
    (store.local / "usage.log").mkdir()
    assert "a cent off" in earmark("resume", "vat").stdout


def test_counting_creates_no_store(repo):
    usage.record(Project(repo).store, "hooks", 10, NOW)
    assert not store_of(repo).exists()
