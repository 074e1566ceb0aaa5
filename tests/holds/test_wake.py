"""Wakes, with stand-ins for the agents."""

import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import psutil
import pytest

from earmark import config
from earmark.holds import hold, waiter, wake, wake_permissions
from earmark.holds.hold import start_waiter
from earmark.holds.wake_attempt import RETRY_MINUTES
from earmark.pause import Request, pause
from earmark.project import Project
from earmark.resume import resume
from tests import holding
from tests.holding import RULE
from tests.stand_in import until
from tests.transcripts import start

agents, desk = holding.agents, holding.desk
AWKWARD = ["--version", 'it\'s "quoted" $(touch pwned) `id` %PATH% é']


@pytest.fixture
def due(desk):
    desk.hold(length="1h", wake=True)
    desk.send(*AWKWARD)
    return desk.later(hours=1)


def test_a_wake_continues_the_session_with_the_queue_and_no_more_permissions(desk, agents):
    desk.hold(length="1h", wake=True)
    desk.send(*AWKWARD)
    assert desk.later(minutes=59).wake() == []
    assert desk.later(minutes=1).wake() == ["woke"]
    (run,) = agents.runs
    assert run["arguments"] == ["--print", "--resume", desk.session.id]
    assert run["prompt"].endswith("</earmark>\n\n" + "\n".join(AWKWARD))
    assert desk.waiting == hold.Waiting()


def test_what_a_woken_agent_did_is_saved_logged_and_announced(due, agents):
    due.wake()
    assert due.thread.heads[-1].trigger == "wake"
    assert "credit.py" in resume(due.project, "vat").brief.text
    (log,) = due.project.store.local.glob("wakes/*.log")
    assert log.read_text() == "Credit notes now round per line. DB_PASSWORD=[redacted]\n"
    assert sys.platform != "linux" or "carried on" in agents.notices[0]


def test_another_agent_gets_the_brief_in_the_original_folder_even_with_no_queue(desk, agents, monkeypatch):
    (folder := desk.repo / "billing").mkdir()
    desk.session = start("claude", folder, at=desk.now).prompt("Now credit notes.").reply("Started.")
    config.user_file().parent.mkdir(parents=True)
    config.user_file().write_text('[holds.arguments]\ncodex = ["--sandbox", "workspace-write"]\n')
    desk.hold(length="1h", wake=True, agent="codex")
    monkeypatch.chdir(desk.repo.parent)
    monkeypatch.setenv("CLAUDECODE", "1")
    with monkeypatch.context() as cron:
        cron.setenv("PATH", "/nowhere")
        assert [woken.outcome for woken in wake.wake_due(now=lambda: desk.now + timedelta(hours=1))] == [
            "woke"
        ]
    (run,) = agents.runs
    assert (run["folder"], run["arguments"][:3]) == (str(folder), ["exec", "--sandbox", "workspace-write"])
    assert RULE in run["prompt"]
    assert run["environment"][hold.WOKEN]
    assert "CLAUDECODE" not in run["environment"]


def test_nothing_is_woken_without_this_users_consent(desk, agents, home, tmp_path):
    desk.hold(length="1h")
    assert desk.later(hours=2).wake() == []
    desk.hold(length="1h", wake=True)
    copy = Project(shutil.copytree(desk.repo, tmp_path / "copy"))
    assert hold.waiting(copy, desk.thread).wake is None
    hold.lift(copy, desk.thread)
    assert desk.waiting.wake
    shutil.rmtree(home / ".local")
    assert desk.later(hours=2).wake() == []
    assert agents.runs == []


def test_sleeping_far_past_the_time_wakes_once(due, agents):
    assert due.later(days=3).wake() + due.wake() + due.later(days=1).wake() == ["woke"]
    assert len(agents.runs) == 1


def test_a_resume_or_a_cancel_calls_the_wake_off(desk, agents):
    desk.hold(length="1h", wake=True)
    desk.take_up()
    assert desk.later(hours=1).wake() == []
    desk.hold(length="1h", wake=True)
    desk.send("one")
    assert wake.cancel(desk.project, [desk.thread])
    assert (desk.waiting.held, desk.queued) == (True, ["one"])
    assert desk.later(hours=1).wake() == []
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
def test_a_wake_stands_down_if_the_session_has_gone_on(desk, agents, limited, step, outcome):
    if limited:
        desk.session.prompt("Now credit notes.").limit(desk.now + timedelta(hours=1))
    desk.hold(length="1h", wake=True)
    desk.send("one")
    step(desk.session)
    assert desk.later(hours=1).wake() == [outcome]
    if outcome == "stood-down":
        assert (agents.runs, desk.queued) == ([], ["one"])
        assert "gone on by itself" in hold.badge(desk.waiting, desk.now)


def test_a_thread_that_is_done_is_not_woken(due, agents):
    pause(due.project, Request(thread="vat", status="done"))
    assert due.wake() == ["stood-down"]


def test_an_open_session_gets_time_to_go_on_and_never_a_second_writer(desk, agents):
    desk.session.prompt("Now credit notes.").limit(desk.now + timedelta(hours=1))
    desk.hold(until="reset", wake=True)
    # It waits for a prompt on its standard input, as an idle client does.
    with subprocess.Popen(["claude", "--print"], stdin=subprocess.PIPE, cwd=desk.repo) as idle:
        assert desk.later(hours=1).wake() == ["postponed"]
        assert desk.later(minutes=3).wake() == ["woke"]
        idle.kill()
    (run,) = agents.runs
    assert run["arguments"] == ["--print"]
    assert RULE in run["prompt"]


@pytest.mark.parametrize(
    ("fault", "shown"),
    [("limit", "at its usage limit"), ("fail", "Not logged in"), ("missing", "not installed")],
)
def test_retries_back_off_and_end_with_the_queue_intact(desk, agents, fault, shown):
    texts = [f"message {number}" for number in range(10)]
    desk.hold(length="1h", wake=True)
    desk.send(*texts)
    agents.will(fault)
    if fault == "missing":
        (agents.folder / "claude").unlink()
    desk.later(hours=1)
    for minutes in RETRY_MINUTES:
        assert desk.wake() == ["retrying"]
        assert shown in hold.badge(desk.waiting, desk.now)
        assert desk.later(minutes=minutes, seconds=-1).wake() == []
        desk.later(seconds=1)
    assert desk.wake() + desk.later(days=9).wake() == ["gave-up"]
    assert shown in hold.badge(desk.waiting, desk.now)
    assert desk.queued == texts
    assert ("cut short" in desk.take_up()) == (fault == "limit")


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
        assert due.take_up() == ""
        assert "woke Claude Code" in hold.badge(due.waiting, due.now)
        wake.cancel(due.project, [due.thread])
        assert first.result() == ["cancelled"]
    (run,) = agents.runs
    assert not psutil.pid_exists(run["pid"])
    assert due.queued == AWKWARD


def test_a_waker_that_is_killed_loses_nothing_and_the_repeat_says_so(desk, agents):
    desk.later(hours=-1).hold(length="1m", wake=True)
    desk.send("one", "two")
    agents.will("hang")
    with subprocess.Popen([sys.executable, "-m", "earmark", "wake"]) as waker:
        until(lambda: agents.runs)
        waker.kill()
    psutil.Process(agents.runs[0]["pid"]).kill()
    assert desk.queued == ["one", "two"]
    assert "first 2 was cut short" in desk.take_up()


def test_a_project_that_is_gone_is_given_up_on_and_not_made_again(due):
    os.chdir(due.repo.parent)
    shutil.rmtree(due.repo)
    outcomes = [outcome for _ in range(12) for outcome in due.later(hours=3).wake()]
    assert outcomes == ["retrying"] * len(RETRY_MINUTES) + ["gave-up"]
    assert not due.repo.exists()


def test_the_waiter_goes_by_the_wall_clock_and_never_probes_a_process(tmp_path, monkeypatch):
    monkeypatch.delattr(os, "kill")
    consent = tmp_path / "consent.json"
    consent.write_text(json.dumps({"due": 7200}))
    readings, naps = iter([0, 1, 90_000]), []

    def nap(seconds):
        naps.append(seconds)
        assert not waiter.wait(consent), "a second waiter must leave"

    assert waiter.wait(consent, lambda: next(readings), nap)
    assert naps == [1, 1]
    assert not waiter.wait(consent, lambda: 0, lambda _: consent.unlink())


def test_a_detached_waiter_runs_the_wake_and_ends(desk, agents):
    desk.hold(length="1s", wake=True)
    desk.send("one")
    consent = wake_permissions.path(desk.waiting.wake.id)
    start_waiter(desk.waiting.wake.id)
    until(lambda: not consent.exists())
    assert agents.runs[0]["prompt"].endswith("\none")
    until(lambda: not [child for child in psutil.Process().children() if child.status() != "zombie"])


def test_a_scheduler_with_a_bare_environment_wakes_as_the_user_would(desk, agents, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "settings"))
    config.user_file().parent.mkdir(parents=True)
    config.user_file().write_text("[holds.arguments]\nclaude = ['--verbose']")
    desk.hold(length="1h", wake=True)
    for name in ("PATH", "XDG_CONFIG_HOME"):
        monkeypatch.delenv(name)
    assert desk.later(hours=1).wake() == ["woke"]
    (run,) = agents.runs
    assert run["environment"]["PATH"] == str(agents.folder) and "--verbose" in run["arguments"]
