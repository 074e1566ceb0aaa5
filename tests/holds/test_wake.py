"""Wakes, with stand-ins for the agents."""

import json
import os
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path

import psutil
import pytest
import time_machine

from earmark import config
from earmark.holds import hold, restart, waiter, wake, wake_permissions
from earmark.holds.relay import RETRY_MINUTES
from earmark.holds.status import HoldStatus, badge, status_of
from earmark.holds.wake_permissions import WOKEN_VARIABLE, start_waiter
from earmark.pause import PauseRequest, pause
from earmark.project import Project
from earmark.system.files import locked
from tests import holding
from tests.desktop import desktop  # noqa: F401
from tests.holding import RULE
from tests.stand_in import until
from tests.support import git
from tests.transcripts import start

agents, vat = holding.agents, holding.vat
AWKWARD = ["--version", 'it\'s "quoted" $(touch pwned) `id` %PATH% é']


@pytest.fixture
def due(vat):
    vat.hold(length="1h", wake=True)
    vat.send(*AWKWARD)
    return vat.later(hours=1)


def test_a_wake_continues_the_session_with_the_queue_and_no_more_permissions(vat, agents):
    vat.hold(length="1h", wake=True)
    vat.send(*AWKWARD)
    assert vat.later(minutes=59).wake() == []
    assert vat.later(minutes=1).wake() == ["woke"]
    (run,) = agents.runs
    assert run["arguments"] == ["--print", "--resume", vat.session.id]
    assert run["prompt"].endswith("</earmark>\n\n" + "\n".join(AWKWARD))
    assert vat.status == HoldStatus()


def test_what_a_woken_agent_did_is_saved(due):
    due.wake()
    assert due.thread.snapshot_infos[-1].trigger == "wake"
    assert "credit.py" in due.brief


def test_a_woken_agents_output_is_logged_without_its_secrets(due):
    due.wake()
    (log,) = due.project.store.local.glob("wakes/*.log")
    assert log.read_text() == "Credit notes now round per line. DB_PASSWORD=[redacted]\n"


def test_a_wake_is_announced_on_the_desktop(due, desktop):  # noqa: F811
    due.wake()
    ((title, text),) = desktop.notices
    assert title == "earmark: vat"
    assert "carried on" in text


def test_another_agent_gets_the_brief_in_the_original_folder_even_with_no_queue(vat, agents, monkeypatch):
    (folder := vat.repo / "billing").mkdir()
    vat.session = start("claude", folder, at=vat.now).prompt("Now credit notes.").reply("Started.")
    config.user_file().parent.mkdir(parents=True)
    config.user_file().write_text('[holds.arguments]\ncodex = ["--sandbox", "workspace-write"]\n')
    vat.hold(length="1h", wake=True, agents=("codex",))
    monkeypatch.chdir(vat.repo.parent)
    monkeypatch.setenv("CLAUDECODE", "1")
    with monkeypatch.context() as cron:
        cron.setenv("PATH", "/nowhere")
        assert vat.later(hours=1).wake() == ["woke"]
    (run,) = agents.runs
    assert (run["folder"], run["arguments"][:3]) == (str(folder), ["exec", "--sandbox", "workspace-write"])
    assert RULE in run["prompt"]
    assert run["environment"][WOKEN_VARIABLE]
    assert "CLAUDECODE" not in run["environment"]


def test_a_hold_without_a_wake_starts_nothing(vat):
    vat.hold(length="1h")
    assert vat.later(hours=2).wake() == []


def test_a_copy_of_the_project_can_neither_use_nor_cancel_the_wake(due, tmp_path):
    copy = Project(shutil.copytree(due.repo, tmp_path / "copy"))
    assert status_of(copy, due.thread).wake is None
    hold.lift(copy, due.thread)
    assert due.status.wake


def test_nothing_is_woken_without_the_permission_in_the_users_home(due, agents, home):
    shutil.rmtree(home / ".local")
    assert due.wake() == []
    assert agents.runs == []


def test_sleeping_far_past_the_time_wakes_once(due, agents):
    assert due.later(days=3).wake() + due.wake() + due.later(days=1).wake() == ["woke"]
    assert len(agents.runs) == 1


def test_a_resume_cancels_the_wake(vat):
    vat.hold(length="1h", wake=True)
    vat.deliver()
    assert vat.later(hours=1).wake() == []


def test_cancelling_a_wake_leaves_the_hold_and_the_queue(vat, agents):
    vat.hold(length="1h", wake=True)
    vat.send("one")
    assert wake.cancel_wakes(vat.project, [vat.thread])
    assert (vat.status.held, vat.queued) == (True, ["one"])
    assert vat.later(hours=1).wake() == []
    assert agents.runs == []


@pytest.mark.parametrize(
    ("limited", "step", "outcome"),
    [
        pytest.param(True, lambda session: session.reply("Going on."), "stood-down", id="by itself"),
        pytest.param(
            False, lambda session: session.prompt("Go on.").reply("Done."), "stood-down", id="by the user"
        ),
        pytest.param(True, lambda session: session.prompt("Again?").limit(None), "woke", id="refused again"),
        pytest.param(
            False, lambda session: session.run("git status").reply("Held."), "woke", id="the pausing turn"
        ),
    ],
)
def test_a_wake_stands_down_if_the_session_has_gone_on(vat, agents, limited, step, outcome):
    if limited:
        vat.session.prompt("Now credit notes.").limit(vat.now + timedelta(hours=1))
    vat.hold(length="1h", wake=True)
    vat.send("one")
    step(vat.session)
    assert vat.later(hours=1).wake() == [outcome]
    if outcome == "stood-down":
        assert (agents.runs, vat.queued) == ([], ["one"])
        assert "gone on by itself" in badge(vat.status, vat.now)


def test_a_thread_that_is_done_is_not_woken(due, agents):
    pause(due.project, PauseRequest(thread="vat", status="done"))
    assert due.wake() == ["stood-down"]


@contextmanager
def open_agent(name, folder):
    """It waits for a prompt on its standard input, as an idle client does."""
    with subprocess.Popen([name, "--print"], stdin=subprocess.PIPE, cwd=folder) as idle:
        try:
            yield idle
        finally:
            idle.kill()


@pytest.mark.parametrize(("name", "shown"), [("claude", "Claude Code"), ("codex", "Codex")])
def test_a_wake_waits_until_no_agent_is_open_in_the_worktree(due, agents, name, shown):
    with open_agent(name, due.repo):
        assert [due.later(hours=1).wake() for _ in range(12)] == [["postponed"]] * 12
        assert f"a session of {shown} is still open" in badge(due.status, due.now)
    assert due.wake() == ["woke"]
    (run,) = agents.runs
    assert run["arguments"] == ["--print", "--resume", due.session.id]


def test_an_agent_in_another_project_keeps_no_wake_waiting(due, tmp_path):
    with open_agent("claude", tmp_path):
        assert due.wake() == ["woke"]


def test_a_wake_waits_for_a_process_that_claude_code_lists_for_the_session(due, home, tmp_path):
    with open_agent("claude", tmp_path) as elsewhere:
        (file := home / ".claude/sessions" / f"{elsewhere.pid}.json").parent.mkdir()
        file.write_text(json.dumps({"sessionId": due.session.id}))
        assert due.wake() == ["postponed"]
    assert due.wake() == ["woke"]


def test_a_wake_waits_while_codex_has_the_sessions_lock(vat, home):
    vat.session = start("codex", vat.repo, at=vat.now).prompt("Now credit notes.").reply("Started.")
    vat.hold(length="1h", wake=True)
    with locked(home / ".codex/thread-writer-locks" / f"{vat.session.id}.lock"):
        assert vat.later(hours=1).wake() == ["postponed"]
    assert vat.wake() == ["woke"]


def test_a_session_that_cannot_be_reopened_gives_way_to_a_new_one(due, agents):
    agents.will("refuse to reopen")
    assert due.wake() == ["woke"]
    assert agents.runs[-1]["arguments"] == ["--print"]
    assert RULE in agents.runs[-1]["prompt"] and "cut short" not in agents.runs[-1]["prompt"]


@pytest.mark.parametrize("away", [("-c", "other"), ("--detach",)], ids=["another branch", "detached"])
def test_a_wake_waits_until_the_threads_branch_is_checked_out(due, agents, away):
    git(due.repo, "switch", "-q", *away)
    assert due.wake() == ["postponed"]
    assert "waits to wake Claude Code: branch main is not checked out" in badge(due.status, due.now)
    assert agents.runs == []
    git(due.repo, "switch", "-q", "main")
    assert due.wake() == ["woke"]


def test_a_wake_follows_the_branch_to_another_worktree(due, agents, tmp_path):
    git(due.repo, "switch", "-qc", "other")
    git(due.repo, "worktree", "add", "-q", str(tmp_path / "moved"), "main")
    assert due.wake() == ["woke"]
    assert [run["folder"] for run in agents.runs] == [str(tmp_path / "moved")]
    assert due.status == HoldStatus()


@pytest.mark.sample(0)
def test_a_waiter_runs_a_wake_once_the_way_is_clear(vat, agents):
    vat.later(hours=-1).hold(length="1m", wake=True)
    git(vat.repo, "switch", "-qc", "other")
    start_waiter(vat.status.wake.id)
    until(lambda: vat.status.wake.obstacle)
    git(vat.repo, "switch", "-q", "main")
    until(lambda: not vat.status.wake)
    assert len(agents.runs) == 1


@pytest.mark.parametrize("command", [["status"], ["hook", "claude", "Stop"]], ids=["a command", "a hook"])
def test_after_a_reboot_any_run_of_earmark_restarts_the_waiter(vat, agents, command, tmp_path):
    vat.later(hours=-1).hold(length="1m", wake=True)
    payload = json.dumps({"session_id": "another", "cwd": str(tmp_path)}).encode()
    subprocess.run([sys.executable, "-m", "earmark", *command], input=payload, cwd=tmp_path, check=True)
    until(lambda: not vat.status.wake)
    assert len(agents.runs) == 1


def test_a_wake_that_has_its_waiter_gets_no_second(due, monkeypatch):
    started = []
    monkeypatch.setattr(restart, "start_waiter", started.append)
    file = str(wake_permissions.path(due.status.wake.id))
    with locked(Path(restart.lock_of(file))):
        restart.restart_waiters()
    assert started == []
    restart.restart_waiters()
    assert started == [file]


def test_no_wake_is_promised_in_an_agent_that_is_not_installed(vat):
    vat.hold(length="1h", wake=True, agents=("gemini",))
    assert badge(vat.status, vat.now) == "1h left, cannot wake Gemini CLI: it is not installed"


@pytest.mark.sample(1)
@pytest.mark.parametrize(
    ("fault", "shown"),
    [("limit", "at its usage limit"), ("fail", "Not logged in"), ("missing", "not installed")],
)
def test_retries_back_off_and_end_with_the_queue_intact(vat, agents, fault, shown):
    texts = [f"message {number}" for number in range(10)]
    vat.hold(length="1h", wake=True)
    vat.send(*texts)
    agents.will(fault)
    if fault == "missing":
        (agents.folder / "claude").unlink()
    vat.later(hours=1)
    for minutes in RETRY_MINUTES:
        assert vat.wake() == ["retrying"]
        assert shown in badge(vat.status, vat.now)
        assert vat.later(minutes=minutes, seconds=-1).wake() == []
        vat.later(seconds=1)
    assert vat.wake() + vat.later(days=9).wake() == ["gave-up"]
    assert shown in badge(vat.status, vat.now)
    assert vat.queued == texts
    assert ("cut short" in vat.deliver()) == (fault == "limit")


def test_a_limit_that_names_its_reset_is_waited_out(due, agents):
    agents.will("limit for 3 hours")
    assert due.wake() == ["retrying"]
    agents.will("reply")
    assert due.later(minutes=110).wake() == []
    assert due.later(minutes=20).wake() == ["woke"]
    assert "cut short" in agents.runs[-1]["prompt"]
    assert due.queued == []


def test_two_wakers_start_one_agent_and_a_cancel_stops_it(due, agents):
    agents.will("hang")
    with ThreadPoolExecutor() as pool:
        first = pool.submit(due.wake)
        until(lambda: agents.runs)
        assert due.later(hours=1).wake() == ["running"]
        assert due.deliver() == ""
        assert "woke Claude Code" in badge(due.status, due.now)
        wake.cancel_wakes(due.project, [due.thread])
        assert first.result() == ["cancelled"]
    (run,) = agents.runs
    assert not psutil.pid_exists(run["pid"])
    assert due.queued == AWKWARD


def test_a_waker_that_is_killed_loses_nothing_and_the_repeat_says_so(vat, agents):
    vat.later(hours=-1).hold(length="1m", wake=True)
    vat.send("one", "two")
    agents.will("hang")
    with subprocess.Popen([sys.executable, "-m", "earmark", "wake"]) as waker:
        until(lambda: agents.runs)
        waker.kill()
    psutil.Process(agents.runs[0]["pid"]).kill()
    assert vat.queued == ["one", "two"]
    assert "first 2 was cut short" in vat.deliver()


def test_a_project_that_is_gone_is_given_up_on_and_not_made_again(due):
    os.chdir(due.repo.parent)
    shutil.rmtree(due.repo)
    outcomes = [outcome for _ in range(12) for outcome in due.later(hours=3).wake()]
    assert outcomes == ["retrying"] * len(RETRY_MINUTES) + ["gave-up"]
    assert not due.repo.exists()


@pytest.fixture
def permission_file(tmp_path):
    """A wake that is due in two hours, on a clock that stands still."""
    with time_machine.travel(0, tick=False):
        file = tmp_path / "permission.json"
        file.write_text(json.dumps({"due": 7200}))
        yield file


def test_the_waiter_counts_the_time_that_the_machine_was_suspended(tmp_path, monkeypatch):
    file = tmp_path / "permission.json"
    file.write_text(json.dumps({"due": 7200}))
    sleeps = []
    with time_machine.travel(0, tick=False) as clock:

        def sleep_for_an_hour(seconds):
            sleeps.append(seconds)
            clock.shift(3600)

        monkeypatch.setattr(time, "sleep", sleep_for_an_hour)
        assert waiter.sleep_until_due(file)
    assert sleeps == [1, 1]


def test_the_waiter_ends_when_the_wake_is_cancelled(permission_file, monkeypatch):
    monkeypatch.setattr(time, "sleep", lambda seconds: permission_file.unlink())
    assert not waiter.sleep_until_due(permission_file)


def test_a_second_waiter_ends_at_once(permission_file, monkeypatch):
    woken = []
    monkeypatch.setattr(wake, "wake_due", lambda only: woken.append(only))
    with locked(Path(restart.lock_of(str(permission_file)))), time_machine.travel(7200):
        waiter.run(permission_file)
    assert woken == []


def test_a_waiter_from_before_an_upgrade_does_not_keep_a_new_one_out(permission_file, monkeypatch):
    monkeypatch.setattr(wake, "wake_due", lambda only: permission_file.unlink())
    with locked(permission_file.with_suffix(".lock")), time_machine.travel(7200):
        waiter.run(permission_file)
    assert not permission_file.exists()


def test_a_detached_waiter_runs_the_wake_and_ends(vat, agents):
    vat.hold(length="1s", wake=True)
    vat.send("one")
    permission = wake_permissions.path(vat.status.wake.id)
    start_waiter(vat.status.wake.id)
    until(lambda: not permission.exists())
    assert agents.runs[0]["prompt"].endswith("\none")
    until(lambda: not [child for child in psutil.Process().children() if child.status() != "zombie"])


def test_a_scheduler_with_a_bare_environment_wakes_as_the_user_would(vat, agents, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "settings"))
    config.user_file().parent.mkdir(parents=True)
    config.user_file().write_text("[holds.arguments]\nclaude = ['--verbose']")
    vat.hold(length="1h", wake=True)
    for name in ("PATH", "XDG_CONFIG_HOME"):
        monkeypatch.delenv(name)
    assert vat.later(hours=1).wake() == ["woke"]
    (run,) = agents.runs
    assert run["environment"]["PATH"] == str(agents.folder) and "--verbose" in run["arguments"]


def test_a_wake_in_another_agent_brings_the_brief(vat, agents):
    vat.hold(length="1h", wake=True, agents=("codex",))
    assert vat.later(hours=1).wake() == ["woke"]
    (run,) = agents.runs
    assert f"User: Round VAT per line. {RULE}" in run["prompt"] and "Orders are done." in run["prompt"]


@pytest.mark.parametrize("message", ["Then fix the credit notes.", "revert"])
def test_a_message_that_a_wake_delivered_is_in_the_next_brief_once(vat, message):
    vat.hold(length="1h", wake=True, agents=("codex",))
    vat.send(message)
    vat.later(hours=1).wake()
    assert vat.brief.count(f"User: {message}") == 1
    assert vat.brief.count(RULE) == 1
