"""A wake with several agents, with stand-ins for them."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from pathlib import Path

import psutil
import pytest

from earmark import config
from earmark.holds import in_session, wake, wake_permissions
from earmark.holds.launch import Launch
from earmark.holds.status import HoldStatus, badge
from earmark.model.errors import EarmarkError
from earmark.project import Project
from earmark.sessions.find import transcript_by_key
from earmark.sessions.save import save_session
from earmark.system import processes
from earmark.threads.names import ensure_name
from tests import holding
from tests.holding import RULE
from tests.holds.test_wake import open_agent
from tests.stand_in import until
from tests.transcripts import start

agents, vat = holding.agents, holding.vat
BOTH = ("claude", "codex")
MESSAGE = "Then the changelog"
GOING_ON = "Your usage limit has reset. Continue the task you were working on when the limit was reached."


@pytest.fixture
def relay(vat):
    vat.hold(wake=True, agents=BOTH)
    vat.send(MESSAGE)
    return vat


def started(agents):
    return [run["agent"] for run in agents.runs]


def configure(settings):
    config.user_file().parent.mkdir(parents=True, exist_ok=True)
    config.user_file().write_text(f"[holds]\n{settings}\n")


def test_at_a_limit_the_next_agent_gets_the_brief_the_work_so_far_and_the_queue(relay, agents):
    agents.will("edit and limit for 3 hours", only="claude")
    assert relay.wake() == ["woke"]
    assert started(agents) == ["claude", "codex"]
    prompt = agents.runs[1]["prompt"]
    assert RULE in prompt and "claude.py" in prompt
    assert "cut short" in prompt and prompt.endswith(f"\n\n{MESSAGE}")
    assert relay.status == HoldStatus()


def test_the_brief_tells_who_did_what_until_work_goes_on(relay, agents):
    agents.will("edit and limit for 3 hours", only="claude")
    agents.will("ask", only="codex")
    assert relay.wake() == ["woke"]
    assert "Claude Code changed claude.py, then stopped at its usage limit." in relay.brief
    assert "Codex changed credit.py, then asked a question." in relay.brief
    later = start("codex", relay.repo, at=relay.later(hours=1).now).prompt("Yes, refunds.").reply("Done.")
    relay.pause(session=later)
    assert "Woken at" not in relay.brief


def test_a_message_that_was_given_to_each_agent_is_in_the_brief_once(relay, agents):
    agents.will("edit and limit for 3 hours", only="claude")
    assert relay.wake() == ["woke"]
    assert relay.brief.count(MESSAGE) == 1


def test_each_agent_gets_only_its_own_arguments(relay, agents):
    configure("arguments = { claude = ['--verbose'], codex = ['--sandbox', 'read-only'] }")
    agents.will("limit", only="claude")
    relay.wake()
    assert [run["arguments"] for run in agents.runs] == [
        ["--verbose", "--print", "--resume", relay.session.id],
        ["exec", "--sandbox", "read-only", "--skip-git-repo-check", "-"],
    ]


def test_an_agent_at_its_limit_in_another_project_is_passed_over(relay, agents, tmp_path):
    start("claude", tmp_path / "other", at=relay.now).prompt("Hi").limit(relay.now + timedelta(hours=3))
    assert relay.wake() == ["woke"]
    assert started(agents) == ["codex"]


def test_only_named_agents_that_are_installed_are_started(vat, agents):
    configure("relay = ['codex']")
    vat.hold(wake=True, agents=("gemini", "claude"))
    agents.will("limit for 3 hours")
    assert vat.wake() == ["postponed"]
    assert started(agents) == ["claude"]
    assert "Gemini CLI is not installed, so the relay will pass over it" in vat.warnings[0]


def test_when_all_are_limited_it_waits_for_the_earliest_reset(relay, agents):
    agents.will("limit for 5 hours", only="claude")
    agents.will("limit for 3 hours", only="codex")
    assert relay.wake() == ["postponed"]
    shown = badge(relay.status, relay.now)
    assert shown.startswith("wakes Codex in ") and "all its agents are at their limits" in shown
    assert relay.queued == [MESSAGE]
    agents.will("reply")
    assert relay.later(minutes=175).wake() == []
    assert relay.later(minutes=10).wake() == ["woke"]
    assert started(agents) == ["claude", "codex", "codex"]


def test_it_ends_after_the_most_handovers(relay, agents):
    configure("max_handovers = 2")
    agents.will("limit")
    assert relay.wake() + relay.later(minutes=65).wake() == ["postponed", "gave-up"]
    assert started(agents) == ["claude", "codex", "claude"]
    assert "Gave up at `max_handovers`, which is 2" in relay.brief
    assert (relay.queued, relay.status.wake) == ([MESSAGE], None)


@pytest.mark.parametrize(
    ("behaviour", "reason"), [("fail", "failed: Not logged in"), ("say nothing", "ended without an answer")]
)
def test_another_failure_ends_it_and_keeps_the_queue(relay, agents, behaviour, reason):
    agents.will(behaviour)
    assert relay.wake() == ["gave-up"]
    assert "codex" not in started(agents)
    assert f"Claude Code {reason}" in relay.brief
    assert (relay.queued, relay.status.wake) == ([MESSAGE], None)


def test_a_cancel_stops_the_second_agent(relay, agents):
    agents.will("limit", only="claude")
    agents.will("hang", only="codex")
    with ThreadPoolExecutor() as pool:
        running = pool.submit(relay.wake)
        until(lambda: len(agents.runs) == 2)
        assert "woke Codex" in badge(relay.status, relay.now)
        wake.cancel_wakes(relay.project, [relay.thread])
        assert running.result() == ["cancelled"]
    assert not psutil.pid_exists(agents.runs[1]["pid"])
    assert "Codex was stopped by `wake --cancel`" in relay.brief
    assert relay.queued == [MESSAGE]


def test_a_cancel_ends_the_wait_for_a_reset(relay, agents):
    agents.will("limit for 3 hours")
    relay.wake()
    wake.cancel_wakes(relay.project, [relay.thread])
    assert relay.later(hours=4).wake() == []
    assert "The wake was cancelled." in relay.brief


@pytest.fixture
def orphan(relay, agents):
    """Codex, at work as the second agent, after the process that ran the relay was killed."""
    agents.will("limit for 3 hours", only="claude")
    agents.will("edit and hang", only="codex")
    with subprocess.Popen([sys.executable, "-m", "earmark", "wake"]) as waker:
        until(lambda: "Codex changed codex.py" in relay.brief)
        waker.kill()
    process = psutil.Process(agents.runs[1]["pid"])
    yield process
    if processes.created(process.pid):
        process.kill()


def test_after_a_kill_it_waits_for_the_agent_and_then_goes_on_with_the_queue(relay, agents, orphan):
    assert relay.later(minutes=10).wake() == ["postponed"]
    assert "Codex is still working" in badge(relay.status, relay.now)
    orphan.kill()
    until(lambda: not processes.created(orphan.pid))
    agents.will("reply")
    assert relay.wake() == ["woke"]
    assert started(agents) == ["claude", "codex", "codex"]
    assert agents.runs[-1]["prompt"].endswith(MESSAGE)
    assert "Codex changed codex.py, then was cut short." in relay.brief


def test_after_a_kill_a_cancel_still_stops_the_agent(relay, orphan):
    wake.cancel_wakes(relay.project, [relay.thread])
    assert not processes.created(orphan.pid)
    assert relay.queued == [MESSAGE]


def test_a_wake_that_an_earlier_release_wrote_still_runs(vat, agents):
    vat.hold(length="1h", wake=True)
    file = wake_permissions.path(vat.status.wake.id)
    released = ["id", "thread", "agent", "folder", "due", "attempts", "started", "sessions", "environment"]
    stored = json.loads(file.read_text())
    file.write_text(json.dumps({name: stored[name] for name in released}))
    assert vat.later(hours=1).wake() == ["woke"]


def at_limit(vat, *, holds_prompts=True):
    vat.session.prompt("Now credit notes.").limit(vat.now + timedelta(hours=3))
    thread = vat.pause()
    return in_session.at_limit(vat.project, thread, thread.sessions[-1], holds_prompts=holds_prompts)


def test_wake_at_limit_hands_over_at_once_and_the_open_session_waits(vat, agents):
    configure("wake_at_limit = true\nrelay = ['claude', 'codex']")
    assert at_limit(vat).startswith("Codex carries on now.")
    agents.will("hang")
    in_claude = Project(vat.repo, caller=vat.session.transcript)
    with open_agent("claude", vat.repo), ThreadPoolExecutor() as pool:
        running = pool.submit(vat.wake)
        until(lambda: agents.runs)
        refusals = [in_session.intercept(in_claude, vat.thread, text) for text in (GOING_ON, MESSAGE)]
        wake.cancel_wakes(vat.project, [vat.thread])
        running.result()
    assert started(agents) == ["codex"]
    assert ["Codex is working on vat now" in refusal for refusal in refusals] == [True, True]
    assert vat.queued == [MESSAGE]


def test_a_relay_waits_for_an_open_session_whose_prompts_no_hook_holds(vat, agents):
    configure("wake_at_limit = true\nrelay = ['claude', 'codex']")
    at_limit(vat, holds_prompts=False)
    with open_agent("claude", vat.repo):
        assert vat.wake() == ["postponed"]
    assert agents.runs == []


@pytest.mark.parametrize("since", ["ordered", "cancelled", "run"])
def test_a_second_hook_for_one_limit_orders_no_new_wake(vat, since):
    configure("wake_at_limit = true\nrelay = ['claude', 'codex']")
    at_limit(vat)
    limited = vat.thread.sessions[-1]
    if since == "cancelled":
        wake.cancel_wakes(vat.project, [vat.thread])
    elif since == "run":
        vat.wake()
    before = vat.status
    assert in_session.at_limit(vat.project, vat.thread, limited) == ""
    assert vat.status == before


def test_a_project_cannot_name_the_agents_of_a_relay(vat):
    configure("wake_at_limit = true")
    (vat.repo / config.PROJECT_FILE).write_text("[holds]\nrelay = ['codex']\n")
    at_limit(vat)
    assert vat.status.wake.agents == ("claude",)


@pytest.mark.parametrize("setting", ["relay = ['cursor']", "relay = 'codex'", "max_handovers = 0"])
def test_a_bad_setting_is_refused_before_a_relay_is_ordered(vat, setting):
    configure(setting)
    with pytest.raises(EarmarkError, match=setting.partition(" ")[0]):
        vat.hold(wake=True, agents=BOTH)
    assert not vat.status.wake


def test_pause_starts_a_relay_now_or_after_the_hold(vat, earmark):
    printed = earmark("pause", "--wake", "--in", "Codex,claude,codex").stdout
    assert "Codex or Claude Code carries on with vat now." in printed and "at most 10 times" in printed
    earmark("pause", "--for", "1h", "--wake", "--in", "claude,codex")
    assert earmark("status").stdout == "⏸ vat 1h left, then wakes Claude Code or Codex\n"


def test_status_shows_who_is_limited_and_until_when(vat, earmark):
    resets = (vat.now + timedelta(hours=3)).replace(microsecond=0)
    vat.session.prompt("Now credit notes.").limit(resets)
    assert earmark("status").stdout.startswith("Claude Code is at its limit until ")
    (limit,) = earmark.json("status", "--limits")
    assert list(limit) == ["agent", "since", "resets", "until"]
    assert (limit["agent"], limit["resets"]) == ("claude", resets.isoformat().replace("+00:00", "Z"))


def test_a_session_that_its_own_hook_named_first_still_ends_up_on_the_thread(relay, agents, monkeypatch):
    join = Launch._join_thread

    def join_after_the_hook(launch, key):
        project = Project(Path.cwd())
        save_session(project, transcript_by_key(key), "checkpoint")
        with project.writing():
            ensure_name(project, project.threads.of_session(key))
        join(launch, key)

    monkeypatch.setattr(Launch, "_join_thread", join_after_the_hook)
    agents.will("limit for 3 hours", only="claude")
    assert relay.wake() == ["woke"]
    assert [thread.name for thread in Project(Path.cwd()).threads.named()] == ["vat"]
