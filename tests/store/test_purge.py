"""What a purge reaches besides the records."""

import json
import os
from datetime import datetime
from pathlib import Path

import pytest

from earmark.system import hook_log
from tests.support import git, holding, store_of
from tests.transcripts import start


@pytest.mark.parametrize("word", ["supercodex", f"{datetime.now().astimezone():%Y}"])
def test_purging_a_word_of_the_local_state_damages_no_hold_and_no_ledger(repo, earmark, word):
    earmark("pause", "vat", "-m", "Halfway.", "--for", "2m", "--layout", "supercodex")
    held = earmark.json("status")
    earmark("forget", "--match", word, "--purge")
    assert earmark.json("status") == held
    assert "is current" in earmark("export", "vat", "--layout", "supercodex").stdout


def test_the_hooks_log_is_purged_too(repo, home, earmark):
    earmark("pause", "vat", "-m", "Try walrus9.")
    hook_log.append("claude", "Stop", "Dropped from vat: Try walrus9.")
    earmark("forget", "--match", "walrus9", "--purge")
    assert not holding(home, "walrus9")


def test_the_mirror_goes_where_a_read_only_file_cannot_be_deleted(repo, earmark, monkeypatch):
    def as_on_windows(path, *, dir_fd=None, unlink=os.unlink):
        if not os.stat(path, dir_fd=dir_fd).st_mode & 0o200:
            raise PermissionError(13, "Access is denied", path)
        unlink(path, dir_fd=dir_fd)

    git(repo, "init", "-q", "--bare", "../remote.git")
    earmark("pause", "vat", "-m", "Try walrus9.")
    earmark("sync", Path("../remote.git"))
    monkeypatch.setattr(os, "unlink", as_on_windows)
    earmark("forget", "--match", "walrus9", "--purge")
    earmark("sync")
    assert not (store_of(repo) / "cache/sync.git").exists()


def test_a_text_that_is_nowhere_is_not_said_to_be_erased(repo, earmark):
    earmark("pause", "vat", "-m", "Halfway.")
    assert (
        earmark("forget", "--match", "walrus9", "--purge").output == "Nothing that is saved has that text.\n"
    )


@pytest.mark.parametrize("has_store", [True, False])
@pytest.mark.parametrize(
    ("purged", "said"),
    [
        ("walrus9", "admin/WALRUS9!"),
        ("walrus goes  home", "the **walrus** goes\nhome now"),
        ("walrus9", "İİ `walrus9`"),
        ("海象 walrus", "は海象 walrusです"),
    ],
)
def test_a_session_that_is_saved_after_a_purge_lacks_the_text(repo, earmark, has_store, purged, said):
    if has_store:
        earmark("pause", "other", "-m", "Halfway.")
    start("claude", repo).prompt(f"Log in with {said} and list the tables.").reply("Done.")
    earmark("forget", "--match", purged, "--purge")
    earmark("pause", "vat")
    assert not holding(store_of(repo), "walrus")
    assert earmark.brief_has(["Log in with", "and list the tables."]) == [
        "Log in with",
        "and list the tables.",
    ]


def test_a_purge_that_an_agent_runs_does_not_bring_the_text_back(repo, earmark):
    session = start("claude", repo).prompt("Log in with walrus9.").reply("Done.")
    earmark("pause", "vat")
    session.prompt("Purge walrus9, please.")
    earmark("forget", "--match", "walrus9", "--purge")
    session.run("earmark forget --match walrus9 --purge").reply("I purged walrus9.").title("Purge walrus9")
    git(repo, "commit", "-q", "--allow-empty", "-m", "Drop walrus9")
    earmark("pause", "vat", "-m", "We got rid of walrus9.")
    assert not holding(store_of(repo), "walrus9")
    assert "We got rid of" in earmark.brief()


def test_a_purge_names_the_exported_files_that_have_the_text(repo, earmark, tmp_path):
    earmark("pause", "other", "-m", "Halfway.", "--layout", "context")
    earmark("pause", "vat", "-m", "Try walrus9.", "--layout", "onebrain")
    earmark("export", "vat", "--path", tmp_path / "handover.md")
    result = earmark("forget", "--match", "walrus9", "--purge", "--json")
    copies = [str(file) for file in holding(tmp_path, "walrus9")]
    assert len(copies) == 2 and sorted(json.loads(result.stdout)["exported"]) == sorted(copies)
    assert all(copy in result.stderr for copy in copies)
