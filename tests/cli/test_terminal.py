"""What happens only on a terminal."""

import io
import os
import subprocess
import sys
from contextlib import suppress

import pytest

from earmark.cli.output import ask
from tests.support import git
from tests.transcripts import start

pty = pytest.importorskip("pty")


def on_a_terminal(*arguments, typed=""):
    """The exit code, and all that the terminal showed."""
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "earmark", *map(str, arguments)]
    with subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs) as process:
        os.close(theirs)
        os.write(ours, typed.encode())
        shown = b""
        with suppress(OSError):
            while chunk := os.read(ours, 65536):
                shown += chunk
    os.close(ours)
    return process.returncode, shown.decode()


def test_an_ambiguity_is_a_question_and_a_blank_answer_is_not_consent(repo, earmark):
    earmark("pause", "vat-orders", "-m", "At the orders.")
    earmark("pause", "vat-refunds", "-m", "At the refunds.")
    code, shown = on_a_terminal("resume", "vat", typed="\n2\n")
    assert code == 0 and shown.count("Which") == 2 and "At the orders." in shown


def test_a_question_shows_nothing_that_a_terminal_would_act_on(monkeypatch, capsys):
    monkeypatch.setattr(sys, "stdin", io.StringIO("y\n"))
    assert ask("No worktree has branch vat\x9b2J\u202e. Add one?")
    assert "branch vat2J. Add one?" in "".join(capsys.readouterr())


def test_a_first_push_asks(repo, earmark):
    earmark("pause", "vat", "-m", "Here.")
    git(repo, "init", "-q", "--bare", "../remote.git")
    assert on_a_terminal("sync", "../remote.git", typed="\n")[0] == 1
    assert not git(repo.with_name("remote.git"), "for-each-ref")
    assert on_a_terminal("sync", "../remote.git", "--yes")[0] == 0
    assert git(repo.with_name("remote.git"), "for-each-ref")


def test_a_long_read_shows_a_progress_bar_only_there(repo, earmark):
    session = start("claude", repo).prompt("Read the logs.")
    for _ in range(800):
        session.run("cat log", "x" * 50_000)
    assert not earmark("brief", "--transcript", session.path).stderr
    code, shown = on_a_terminal("pause")
    assert code == 0 and "Reading the session" in shown and "100%" in shown
