"""What a purge reaches besides the records."""

import os
from datetime import datetime
from pathlib import Path

import pytest

from earmark.system import hook_log
from tests.support import git, holding, store_of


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
