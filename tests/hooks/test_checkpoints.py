import shutil
import sys
import time
from datetime import UTC, datetime, timedelta

import pytest

from earmark.agents import hooking
from earmark.conversation.contents import Contents
from earmark.hooks import checkpoint
from earmark.project import Project
from earmark.sessions import state
from tests.support import commit
from tests.transcripts import start

RULE = "Never edit anything under migrations/."
LATER = "Always run the linter before you commit."


def saved(folder, session):
    project = Project(folder, explicit=False)
    contents = Contents(project, project.threads.of_session(session.key))
    return " ".join(message.text for message in contents.conversation())


def test_the_first_turn_is_saved_and_then_every_so_often(hook, repo, agent, monkeypatch):
    session = start(agent, repo)
    hook.turn(session, RULE)
    hook.turn(session, LATER)
    assert RULE in saved(repo, session)
    assert LATER not in saved(repo, session)

    then = time.time() + 601
    monkeypatch.setattr(time, "time", lambda: then)
    hook.turn(session, "Go on.")
    assert LATER in saved(repo, session)


def test_the_last_turn_is_resumed_though_no_end_hook_fires(hook, repo, agent, earmark):
    session = start(agent, repo)
    hook.turn(session, RULE)
    hook.turn(session, LATER)
    assert LATER in earmark("resume").stdout


def test_an_end_that_fires_three_times_saves_once(hook, repo, agent):
    session = start(agent, repo).prompt(RULE).reply("Done.")
    for _ in range(3):
        assert not hook.end(session)
    assert RULE in saved(repo, session)
    assert len(Project(repo).threads.infos_of_session(session.key)) == 1


@pytest.mark.parametrize("agent", ["claude", "codex", "opencode"])
def test_a_checkpoint_comes_before_a_compaction(hook, repo, agent):
    session = start(agent, repo).prompt(RULE).reply("Done.")
    hook(session, hooking.COMPACTING)
    assert RULE in saved(repo, session)


def test_a_reply_that_is_not_on_disk_yet_is_saved(hook, repo):
    session = start("claude", repo).prompt("Fix the rounding.").edit("vat.py")
    hook(session, hooking.STOP, last_assistant_message="Credit notes are still a cent off.")
    assert "Credit notes are still a cent off." in saved(repo, session)


@pytest.mark.parametrize("active", [True, False])
def test_a_stop_is_never_blocked(hook, repo, agent, active):
    session = start(agent, repo).prompt(RULE).reply("Done.")
    assert not any(hook(session, hooking.STOP, stop_hook_active=active) for _ in range(3))


def test_two_sessions_in_one_folder_are_saved_apart(hook, repo, agent):
    first = start(agent, repo).prompt(RULE).reply("Done.")
    second = start(agent, repo).wait(minutes=1).prompt(LATER).reply("Done.")
    hook.end(first)
    assert (RULE in saved(repo, first), saved(repo, second)) == (True, "")
    hook.end(second)
    assert LATER in saved(repo, second)
    assert LATER not in saved(repo, first)


def test_an_empty_session_saves_nothing(hook, repo, agent):
    session = start(agent, repo)
    hook.start(session)
    hook.end(session)
    assert not list(Project(repo).threads)


def test_a_session_stays_with_the_project_where_it_started(hook, repo, tmp_path):
    session = start("claude", repo)
    hook.start(session)
    hook(session.prompt(RULE).reply("Done."), hooking.STOP, cwd=str(tmp_path))
    assert RULE in saved(repo, session)


def test_outside_git_hooks_leave_the_folder_alone(hook, tmp_path, earmark):
    (folder := tmp_path / "notes").mkdir()
    session = start("claude", folder)
    hook.turn(session, RULE)
    session.path.unlink()
    assert not list(folder.iterdir())
    assert RULE in earmark("-C", folder, "resume").stdout


def test_a_brief_does_not_call_a_checkpoint_a_pause(hook, repo, earmark):
    (repo / "dirty.py").write_text("unsaved", encoding="utf-8")
    hook.end(start("claude", repo).prompt(RULE).reply("Done."))
    commit(repo, "order.py")
    brief = earmark.brief()
    assert "Uncommitted at the last saved turn: dirty.py." in brief
    assert "## In the meantime\n- 1 new commit." in brief
    assert "pause" not in brief


def test_a_subagents_hooks_are_ignored(hook, repo):
    session = start("claude", repo).prompt(RULE).reply("Done.")
    hook(session, hooking.COMPACTING, agent_id="a1")
    assert not state.read_all()


@pytest.mark.parametrize(
    "fields",
    [
        {"cursor_version": "3.1.0"},
        {"timestamp": "2026-03-01T10:00:00.000Z", "transcript_path": None},
        {"timestamp": "2026-03-01T10:00:00.000Z", "transcript_path": "session-state/1/events.jsonl"},
    ],
)
def test_another_agent_that_runs_claude_codes_hooks_is_ignored(hook, repo, fields):
    hook.start(start("claude", repo), **fields)
    assert not state.read_all()


def test_claude_codes_own_hook_may_carry_a_time(hook, repo):
    hook.start(start("claude", repo), timestamp="2026-03-01T10:00:00.000Z")
    assert len(state.read_all()) == 1


@pytest.mark.parametrize("way", ["variable", "ignore", "ignore a parent", "ignore with a tilde"])
def test_nothing_at_all_happens_where_hooks_are_off(hook, home, agent, way, configure, monkeypatch):
    (folder := home / "work" / "secret").mkdir(parents=True)
    if way == "variable":
        monkeypatch.setenv("EARMARK_OFF", "1")
    else:
        listed = {"ignore": folder, "ignore a parent": folder.parent, "ignore with a tilde": "~/work/"}[way]
        configure(f"ignore = ['{listed}']")
    session = start(agent, folder)
    answers = [
        hook.start(session),
        hook.turn(session, RULE),
        hook(session.compact("."), hooking.COMPACTED),
        hook.end(session),
    ]
    assert not any(answers)
    assert [path.name for path in home.glob(".local/share/earmark/*")] in ([], ["switches.json"])


def test_ignoring_a_folder_does_not_ignore_one_with_a_longer_name(hook, repo, configure):
    configure(f"ignore = ['{str(repo)[:-1]}']")
    hook.turn(session := start("claude", repo), RULE)
    assert RULE in saved(repo, session)


def test_a_changed_config_holds_from_the_next_hook(hook, repo, configure):
    configure("[hooks]\ncheckpoints = false")
    hook.turn(session := start("claude", repo), RULE)
    hook.end(session)
    assert not saved(repo, session)
    configure("[hooks]\ncheckpoints = true")
    hook.end(session)
    assert RULE in saved(repo, session)


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("ignore = [", "config.toml"),
        ("ignore = 'one'", "ignore"),
        ("ignored = ['/one']", "ignored"),
        ("[hook]\nreminder = false", "hook"),
        ("[holds]\nignore = ['/one']", "ignore"),
        ("[brief]\nignore = ['/one']", "ignore"),
        ("[notes]\nignore = ['/one']", "ignore"),
        ("[holds.arguments]\nignore = ['/one']", "ignore"),
        ("ignore = ['relative']", "full path"),
        ("[hooks]\nremnder = false", "remnder"),
        ("[hooks]\nreminder = 'no'", "reminder"),
    ],
)
def test_a_bad_config_stops_hooks_and_says_why(hook, repo, configure, logged, text, named):
    configure(text)
    session = start("claude", repo)
    assert named in hook.start(session).user
    assert not hook.turn(session, RULE)
    assert not saved(repo, session)
    assert named in logged()


class TestAtALimit:
    @pytest.fixture
    def desktop(self, monkeypatch, tmp_path):
        if sys.platform == "win32":
            pytest.skip("the stand-ins are files with an executable bit")
        shown = []
        monkeypatch.setattr(checkpoint, "notify", lambda title, text: shown.append(text))
        (programs := tmp_path / "programs").mkdir()
        (programs / "git").symlink_to(shutil.which("git"))
        for name in ("claude", "gemini", "opencode"):
            (programs / name).touch(0o755)
        monkeypatch.setenv("PATH", str(programs))
        return shown

    def test_the_desktop_shows_the_reset_and_a_command_that_works(self, hook, repo, desktop, earmark):
        resets = datetime.now(UTC) + timedelta(hours=1)
        session = start("claude", repo).prompt(RULE).limit(resets)
        hook(session, hooking.FAILURE, error="rate_limit")
        hook(session, hooking.FAILURE, error="rate_limit")
        (notice,) = desktop
        assert "saved" in notice
        assert f"{resets.astimezone():%H:%M}" in notice
        *_, name, flag, other = notice.split()
        assert (flag, other) == ("--in", "gemini")
        session.path.unlink()
        assert RULE in earmark("resume", name).stdout

    def test_opencode_shows_it_while_it_still_retries(self, hook, repo, desktop):
        session, retry = start("opencode", repo).prompt(RULE), datetime.now(UTC) + timedelta(hours=6)
        message = "Free usage exceeded, subscribe to Go"
        answer = hook(session, hooking.FAILURE, last_assistant_message=message, retry_at=retry.timestamp())
        assert f"{retry.astimezone():%H:%M}" in answer.user
        assert "--in claude" in answer.user
        assert not desktop

    @pytest.mark.parametrize("message", ["Server is temporarily limiting requests", "Overloaded", ""])
    def test_another_failure_only_saves(self, hook, repo, desktop, message):
        session = start("claude", repo).prompt(RULE)
        hook(session, hooking.FAILURE, error="rate_limit", last_assistant_message=message)
        assert not desktop
        assert RULE in saved(repo, session)

    @pytest.mark.parametrize("woken", [False, True])
    def test_a_wake_is_set_unless_this_agent_was_itself_woken(
        self, hook, repo, desktop, configure, monkeypatch, earmark, woken
    ):
        configure("[holds]\nwake_at_limit = true")
        monkeypatch.setenv("EARMARK_WAKE", "1" if woken else "")
        hook(
            start("claude", repo).prompt(RULE).limit(datetime.now(UTC) + timedelta(hours=1)), hooking.FAILURE
        )
        (row,) = earmark.json("list")
        earmark("resume")  # Ends the waiter.
        assert row["held"] != woken
        assert ("wake --cancel" in desktop[0]) != woken

    @pytest.mark.parametrize(("minutes_later", "notices"), [(0, 1), (30, 0)])
    def test_an_end_just_after_the_limit_shows_the_notice_if_the_failure_hook_died(
        self, hook, repo, desktop, minutes_later, notices
    ):
        at = datetime.now(UTC) - timedelta(minutes=minutes_later, seconds=5)
        hook.end(start("claude", repo, at=at).prompt(RULE).limit())
        assert len(desktop) == notices

    def test_the_notice_can_be_switched_off(self, hook, repo, desktop, configure):
        configure("[hooks]\nlimit_notice = false")
        hook(session := start("claude", repo).prompt(RULE).limit(), hooking.FAILURE)
        assert not desktop
        assert RULE in saved(repo, session)
