import os
import sys

import pytest

from earmark.git.run import ask_git, asking_git


def test_answers_can_be_fetched_in_any_order(repo):
    with (
        asking_git(repo, "branch", "--show-current") as branch,
        asking_git(repo, "rev-parse", "--verify", "absent") as absent,
    ):
        assert (absent(), branch()) == (None, "main")


@pytest.mark.skipif(sys.platform == "win32", reason="needs a named pipe")
def test_an_answer_that_is_not_wanted_is_not_waited_for(repo, tmp_path):
    os.mkfifo(never_written := tmp_path / "config")
    with asking_git(repo, "config", "--file", str(never_written), "--list"):
        pass
    with pytest.raises(OSError, match=r"No such device|not configured"):  # Nobody is left to read it.
        os.open(never_written, os.O_WRONLY | os.O_NONBLOCK)


def test_without_git_there_is_no_answer(repo, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert ask_git(repo, "branch", "--show-current") is None
