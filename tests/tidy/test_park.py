import shlex

import pytest

import earmark as package
from earmark.holds import restart
from tests.support import contents, store_of
from tests.transcripts import start


@pytest.fixture
def threads(repo, earmark):
    for name in ("vat", "invoices", "docs"):
        earmark("pause", name, "-m", f"Halfway through {name}.")


def statuses(earmark):
    return {row["thread"]: row["status"] for row in earmark.json("list", "--all")}


def test_parked_threads_leave_the_list(threads, earmark):
    assert "Parked vat, docs." in earmark("park", "vat", "docs").stdout
    assert earmark.threads() == ["invoices"]


def test_a_mistyped_name_parks_nothing(threads, repo, earmark):
    before = contents(store_of(repo) / "records")
    assert "No thread is named 'dosc'" in earmark("park", "vat", "dosc", code=1).stderr
    assert contents(store_of(repo) / "records") == before


def test_parking_reads_no_session(repo, earmark):
    session = start("claude", repo).prompt("Round VAT.").reply("Done.")
    earmark("pause", "vat")
    session.prompt("Now the zebras.").reply("Done.")
    earmark("park", "vat")
    assert len(list(store_of(repo).glob("records/*/*.events.gz"))) == 1


def test_the_printed_commands_give_each_thread_its_status_back(threads, earmark):
    earmark("park", "docs", "--status", "done")
    before = statuses(earmark)
    for line in earmark("park", "vat", "invoices", "docs").stderr.splitlines():
        if line.startswith("Undo: "):
            earmark(*shlex.split(line)[2:])
    assert statuses(earmark) == before == {"vat": "active", "invoices": "active", "docs": "done"}


def test_a_session_that_was_never_paused_is_parked_by_its_id(repo, earmark):
    start("claude", repo).prompt("Round VAT.").edit("vat.py").reply("Done.")
    newer = start("codex", repo).wait(minutes=1).prompt("Count zebras.").edit("zoo.py").reply("Done.")
    earmark("park", newer.id[-8:])
    assert "Round VAT." in earmark.brief()
    assert "zebras" not in earmark("list").stdout and "zebras" in earmark("list", "--all").stdout


def test_the_api_parks(threads, repo, earmark):
    assert package.Project(repo).park("vat", "docs", status="done") == ["vat", "docs"]
    assert earmark.threads() == ["invoices"]


def test_parking_says_that_a_wake_still_stands(repo, earmark, monkeypatch):
    monkeypatch.setattr(restart, "start_waiter", lambda file: None)
    start("claude", repo).prompt("Round the VAT.").reply("Done.")
    earmark("pause", "vat", "--for", "2h", "--wake")
    assert "earmark wake --cancel vat" in earmark("park", "vat").stderr
