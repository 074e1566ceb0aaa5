"""The package in the manual is built and installed, and adds its agent."""

import os
import re
import subprocess
import sys
from datetime import UTC, datetime
from pathlib import Path

import pytest

from earmark.agents import added, agents_with

MANUAL = Path(__file__).parents[2] / "docs" / "other-agents.md"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    source, site = tmp_path_factory.mktemp("source"), tmp_path_factory.mktemp("site")
    for name, text in re.findall(r"(?s)```\w+\n# (\S+)\n(.*?)```", MANUAL.read_text(encoding="utf-8")):
        (source / name).parent.mkdir(exist_ok=True)
        (source / name).write_text(text, encoding="utf-8")
    offline = ["--no-index", "--no-build-isolation", "--no-cache-dir", "--disable-pip-version-check"]
    subprocess.run([sys.executable, "-m", "pip", "install", *offline, "--target", site, source], check=True)
    return site


def run(site, *arguments, stdin=""):
    done = subprocess.run(
        [sys.executable, "-m", "earmark", *arguments],
        env=os.environ | {"PYTHONPATH": str(site)},
        input=stdin,
        capture_output=True,
        encoding="utf-8",
    )
    assert done.returncode == 0, done.stderr
    return done


def jot(repo, speaker, text):
    (repo / ".jot").mkdir(exist_ok=True)
    with (repo / ".jot" / "monday.log").open("a", encoding="utf-8") as file:
        print(datetime.now(UTC).isoformat(), speaker, text, file=file)


def broken_package(folder, code):
    (folder / "broken-1.dist-info").mkdir()
    (folder / "broken-1.dist-info/entry_points.txt").write_text("[earmark.agents]\nbroken = broken_agent\n")
    (folder / "broken_agent.py").write_text(code)
    return folder


def test_an_added_agents_session_is_found_paused_and_read_on(site, repo):
    jot(repo, "user", "Round VAT per line.")
    jot(repo, "agent", "Done.")
    run(site, "pause", "vat")
    jot(repo, "user", "Never touch the lock file.")

    brief = run(site, "resume", "vat").stdout

    assert "Jot" in brief
    assert brief.count("Round VAT per line.") == 1
    assert "User: Never touch the lock file." in brief


def test_a_thread_outlives_the_package_that_read_it(site, repo, earmark):
    jot(repo, "user", "Round VAT per line.")
    run(site, "pause", "vat")
    assert "User: Round VAT per line." in earmark("resume", "vat").stdout


def test_a_package_that_fails_to_load_is_named_and_stops_nothing(tmp_path, repo):
    done = run(broken_package(tmp_path, "raise RuntimeError('no licence')"), "pause", "vat", "-m", "Half way")
    assert "'broken' is left out" in done.stderr
    assert "no licence" in done.stderr


def test_an_idle_hook_does_not_load_an_added_agent(tmp_path, repo):
    site = broken_package(tmp_path, f"open({str(tmp_path / 'loaded')!r}, 'w')")
    run(site, "hook", "claude", "Stop", stdin="{}")
    assert not (tmp_path / "loaded").exists()
    run(site, "list")
    assert (tmp_path / "loaded").exists()


def test_an_added_agent_is_asked_about_a_file_before_the_chat_reader(monkeypatch):
    monkeypatch.setattr(added, "packages", lambda: {"jot": "jot"})
    monkeypatch.setattr(added, "has", lambda agent, part: True)
    assert agents_with("sessions")[-2:] == ["jot", "chat"]
