import os
import re
import time

import pytest

from earmark.hooks import handlers
from earmark.project import Project
from earmark.sessions import state
from tests.support import git
from tests.transcripts import start

RULE = "Never edit anything under migrations/."


def clear(hook, old):
    """Return the new session, and what its start and first prompt tell the model and the user."""
    new = start(old.agent, old.cwd)
    if old.agent in ("claude", "gemini", "pi", "qwen"):
        hook.end(old, "clear")
    first = hook.start(new, "clear", **({"cleared_session_id": old.id} if old.agent == "opencode" else {}))
    return new, first.model + hook.prompt(new).model, first.user


class TestAfterAClear:
    def test_a_pause_just_before_it_brings_the_brief(self, hook, repo, agent, earmark):
        hook.turn(old := start(agent, repo), RULE)
        earmark("pause", "vat")
        new, model, user = clear(hook, old)
        assert model.count(RULE) == 1
        assert "vat" in user
        assert Project(repo).threads.of_session(new.key).name == "vat"

    def test_a_japanese_brief_is_fitted_in_bytes_and_says_where_the_rest_is(self, hook, repo, earmark):
        hook.start(old := start("claude", repo))
        for number in range(60):
            old.prompt(f"請求書{number}を直してください。").reply("端数処理を行ごとに直しました。" * 10)
        hook.turn(old, RULE)
        earmark("pause", "vat")
        _, model, _ = clear(hook, old)
        assert 4000 < len(model.encode()) < 10_000
        assert RULE in model
        rest = earmark(*re.search(r"`earmark (brief vat [^`]+)`", model)[1].split()).stdout
        assert all(f"請求書{number}を直してください。" in rest for number in range(60))

    @pytest.mark.parametrize("paused_earlier", [True, False])
    def test_otherwise_a_new_thread_begins_and_the_way_back_is_shown(
        self, hook, repo, agent, earmark, paused_earlier
    ):
        hook.turn(old := start(agent, repo), RULE)
        if paused_earlier:
            earmark("pause", "vat")
        hook.turn(old, "Now the credit notes.")
        new, model, user = clear(hook, old)
        assert RULE not in model
        assert not Project(repo).threads.of_session(new.key).snapshot_infos
        assert RULE in earmark("resume", user.split()[-1]).stdout

    def test_a_neighbours_pause_is_not_taken_for_this_sessions(self, hook, repo, agent, earmark):
        hook.turn(old := start(agent, repo), "Tidy the README.")
        hook.turn(neighbour := start(agent, repo), RULE)
        earmark("pause", "vat", "--session", neighbour.id)
        assert RULE not in clear(hook, old)[1]

    def test_a_session_that_was_reopened_can_be_cleared_again(self, hook, repo, earmark):
        hook.turn(old := start("claude", repo), RULE)
        hook.end(clear(hook, old)[0])
        hook.start(old, "resume")
        earmark("pause", "vat")
        assert RULE in clear(hook, old)[1]

    def test_a_codex_session_long_silent_is_offered_but_not_resumed(self, hook, repo, earmark):
        hook.turn(old := start("codex", repo), RULE)
        earmark("pause", "vat")
        os.utime(state.path(old.key), (time.time() - 86_400,) * 2)
        _, model, user = clear(hook, old)
        assert RULE not in model
        assert user.endswith("$earmark-resume vat")

    def test_an_empty_session_gets_no_line(self, hook, repo, agent):
        hook.start(old := start(agent, repo))
        assert not clear(hook, old)[2]

    def test_it_can_be_switched_off(self, hook, repo, earmark, configure):
        configure("[hooks]\nafter_clear = false")
        hook.turn(old := start("claude", repo), RULE)
        earmark("pause", "vat")
        assert clear(hook, old)[1:] == ("", "")


class TestAtAFreshStart:
    @pytest.fixture
    def paused(self, hook, repo, earmark):
        git(repo, "switch", "-qc", "rounding")
        hook.turn(session := start("codex", repo, branch="rounding"), RULE)
        earmark("pause", "vat")
        hook.end(session)
        return session

    def test_the_user_gets_one_line_a_day_and_the_model_nothing(self, hook, repo, paused, pass_time):
        first = hook.start(start("claude", repo))
        assert first.user.endswith("/earmark-resume vat")
        assert not first.model
        assert not hook.start(start("gemini", repo))
        pass_time(days=1, minutes=1)
        assert hook.start(start("codex", repo)).user.endswith("$earmark-resume vat")

    def test_work_that_was_never_paused_is_offered_too(self, hook, repo, earmark):
        hook.turn(session := start("codex", repo), RULE)
        hook.end(session)
        assert RULE in earmark("resume", hook.start(start("claude", repo)).user.split()[-1]).stdout

    def test_a_headless_session_neither_uses_it_up_nor_replaces_it(self, hook, repo, paused):
        passing = start("codex", repo, headless=True).wait(minutes=4)
        assert not hook.start(passing).user
        hook.turn(passing, "Summarise the diff.")
        hook.end(passing)
        assert hook.start(start("claude", repo)).user.endswith(" vat")

    @pytest.mark.parametrize(
        "why", ["merged", "idle", "open elsewhere", "done", "another worktree", "switched off"]
    )
    def test_work_that_does_not_wait_here_gets_no_reminder(
        self, hook, repo, paused, why, pass_time, configure, earmark
    ):
        if why == "merged":
            git(repo, "commit", "-qm", "Round", "--allow-empty")
            git(repo, "branch", "-f", "main")
        elif why == "idle":
            pass_time(days=14)
        elif why == "open elsewhere":
            hook.start(paused, "resume")
        elif why == "done":
            earmark("pause", "vat", "--status", "done")
        elif why == "another worktree":
            git(repo, "worktree", "add", "-q", repo := repo.with_name("other"))
        else:
            configure("[hooks]\nreminder = false")
        assert not hook.start(start("claude", repo))


def test_a_prompt_that_overtakes_its_start_waits_for_it(hook, repo, earmark, monkeypatch):
    old = start("copilot", repo)
    hook.start(old)
    hook.turn(old, RULE)
    earmark("pause", "vat")
    new = start("copilot", repo)
    monkeypatch.setattr(handlers, "_START_SECONDS", 60)
    monkeypatch.setattr(handlers.time, "sleep", lambda _: hook.start(new, "clear", cleared_session_id=old.id))
    assert RULE in hook.prompt(new).model
