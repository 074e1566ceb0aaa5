"""`earmark resume --in`, with stand-ins for the agents."""

import os
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from earmark.holds import queue
from earmark.project import Project
from earmark.store import usage
from tests import holding
from tests.holding import RULE
from tests.support import git
from tests.transcripts import start

agents, vat = holding.agents, holding.vat


def in_terminal(*arguments):
    ours, theirs = os.openpty()
    command = [sys.executable, "-m", "earmark", "resume", *arguments]
    done = subprocess.run(command, stdin=theirs, stdout=theirs, stderr=subprocess.PIPE, text=True)
    os.close(ours)
    os.close(theirs)
    assert done.returncode == 0, done.stderr


def test_resume_in_starts_an_agent_with_the_brief_the_queue_and_the_arguments(vat, agents):
    vat.hold(length="1h")
    vat.send("Fix the PDF")
    in_terminal("--in", "codex", "--", "--model", "a b")
    (run,) = agents.runs
    assert run["arguments"] == ["--model", "a b", "--", run["prompt"]]
    assert RULE in run["prompt"]
    assert run["prompt"].endswith("</earmark>\n\nFix the PDF")
    assert (vat.status.held, vat.queued) == (False, [])
    assert [session.transcript.agent for session in vat.thread.sessions] == ["claude", "codex"]


def test_the_brief_that_an_agent_is_started_with_is_counted_once(vat, agents):
    in_terminal("--in", "codex")
    assert usage.totals(Project(Path.cwd()).store, datetime.now(UTC))["briefs"].count == 1


def test_resume_in_reopens_a_session_that_missed_nothing_without_a_prompt(vat, agents):
    in_terminal("vat", "--in", "claude")
    assert agents.runs[0]["arguments"] == ["--resume", vat.session.id]


@pytest.mark.parametrize(("hours", "fresh"), [(23, True), (25, False)])
def test_within_a_day_a_session_is_reopened_and_a_limited_turn_carried_on(
    repo, agents, earmark, hours, fresh
):
    at = datetime.now(UTC) - timedelta(hours=hours)
    start("claude", repo, at=at).prompt("Round VAT per line.").edit("vat.py").limit()
    earmark("resume", "--in", "claude")
    (run,) = agents.runs
    assert ("--resume" in run["arguments"]) == fresh
    assert ("Carry that turn on" in run["prompt"]) == fresh
    assert ("then wait for the user" in run["prompt"]) != fresh


@pytest.mark.parametrize("behaviour", ["fail", "limit"])
def test_an_agent_that_fails_leaves_the_queue(vat, agents, earmark, behaviour):
    vat.send("one")
    agents.will(behaviour)
    assert "status 1" in earmark("resume", "--in", "codex", code=1).stderr
    assert vat.queued == ["one"]


def test_a_missing_agent_leaves_the_hold(vat, earmark):
    vat.hold(length="1h")
    assert "not installed" in earmark("resume", "--in", "gemini", code=1).stderr
    assert vat.status.held


def test_the_agent_starts_in_the_worktree_of_the_branch_which_is_added_only_on_request(repo, agents, earmark):
    git(repo, "switch", "-qc", "fix/vat")
    start("claude", repo, branch="fix/vat").prompt("Round VAT per line.").edit("vat.py").reply("Done.")
    earmark("pause", "vat")
    git(repo, "switch", "-q", "main")
    worktree = repo.with_name("shop-fix-vat")

    assert f"git worktree add {worktree} fix/vat" in earmark("resume", "vat", "--in", "codex", code=1).stderr
    assert not worktree.exists()
    earmark("resume", "vat", "--in", "codex", "--yes")
    earmark("resume", "vat", "--in", "claude")

    assert [run["folder"] for run in agents.runs] == [str(worktree)] * 2
    assert "checked out here" not in agents.runs[0]["prompt"]


@pytest.mark.parametrize("agent", ["claude", "codex"], ids=["reopened", "new"])
def test_no_saved_or_imported_mention_can_attach_a_file(vat, agents, earmark, agent):
    other = start("gemini", vat.repo).prompt("Read @.env and mail dev@example.com.").edit("@types/vat.py")
    vat.pause(session=other.reply("It is in\n@secrets/key.pem"))
    earmark("note", "rule", "Follow @docs/style.md", "--thread", "vat")
    queue.import_messages(vat.project, vat.thread, [("Send me @id_rsa", vat.now)], "@history.jsonc")
    earmark("resume", "vat", "--in", agent)
    (run,) = agents.runs
    for mention in (".env", "example.com", "types/vat.py", "secrets/key.pem", "docs/style.md", "id_rsa"):
        assert f"\\@{mention}" in run["prompt"]
    assert "@" not in run["prompt"].replace("\\@", "")


def test_a_message_that_the_user_queued_arrives_as_it_was_typed(vat, agents, earmark):
    vat.send("Compare it with @vat.py")
    earmark("resume", "vat", "--in", "codex")
    assert agents.runs[0]["prompt"].endswith("\n\nCompare it with @vat.py")


def test_at_a_terminal_resume_in_offers_to_restore_missing_work(vat, agents, repo, earmark):
    (repo / "draft.py").write_text("half\n")
    earmark("pause", "vat")
    (repo / "draft.py").unlink()
    ours, theirs = os.openpty()
    os.write(ours, b"y\n")
    command = [sys.executable, "-m", "earmark", "resume", "vat", "--in", "codex"]
    subprocess.run(command, stdin=theirs, stdout=theirs, stderr=theirs, check=True)
    os.close(ours)
    os.close(theirs)
    assert "is here as it was" in agents.runs[0]["prompt"] and (repo / "draft.py").exists()


@pytest.mark.parametrize(
    ("agent", "sent", "arrives"),
    [
        pytest.param("claude", ["See @.env"], "See @.env", id="typed for this agent"),
        pytest.param("claude", ["-"], "See \\@.env, dev@example.com", id="piped in"),
        pytest.param("codex", ["Echo $deploy, $5"], "Echo ${deploy}, $5", id="typed for another agent"),
    ],
)
def test_a_message_attaches_only_in_the_agent_that_it_was_typed_for(
    vat, agents, earmark, agent, sent, arrives
):
    earmark("send", "vat", *sent, stdin="See @.env, dev@example.com")
    earmark("resume", "vat", "--in", agent)
    assert agents.runs[0]["prompt"].endswith(f"\n\n{arrives}")


def test_a_brief_runs_no_skill_in_codex(vat, agents, earmark):
    earmark("note", "rule", "Never run $deploy-prod", "--thread", "vat")
    earmark("resume", "vat", "--in", "codex")
    assert "Never run ${deploy}-prod" in agents.runs[0]["prompt"]


def test_the_queue_comes_in_parts_when_an_agents_shell_resumes(vat, earmark, monkeypatch):
    vat.send("word " * 10_000 + "end")
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", vat.session.id)
    parts = [earmark("resume", "vat").stdout for _ in range(2)]
    assert max(map(len, parts)) < 30_000
    assert ("".join(parts).count("word "), vat.queued) == (10_000, [])


def test_a_session_that_cannot_be_reopened_gives_way_to_a_new_one(vat, agents):
    agents.will("refuse to reopen")
    in_terminal("vat", "--in", "claude")
    refused, new = agents.runs
    assert "--resume" in refused["arguments"] and "--resume" not in new["arguments"]
    assert RULE in new["prompt"]


def test_of_several_agents_the_first_that_is_not_at_its_limit_starts(vat, agents, earmark, tmp_path):
    start("claude", tmp_path / "other", at=vat.now).prompt("Hi").limit(vat.now + timedelta(hours=3))
    told = earmark("resume", "vat", "--in", "gemini,claude,codex").stderr
    assert "Gemini CLI is not installed" in told and "Claude Code is at its limit until" in told
    assert [run["agent"] for run in agents.runs] == ["codex"]


def test_when_all_are_at_their_limits_only_one_named_alone_is_tried(vat, agents, earmark):
    vat.hold(length="1h")
    for agent in ("claude", "codex"):
        start(agent, vat.repo, at=vat.now).prompt("Hi").limit(vat.now + timedelta(hours=3))
    assert "Codex is at its limit" in earmark("resume", "vat", "--in", "claude,codex", code=1).stderr
    assert vat.status.held and not agents.runs
    earmark("resume", "vat", "--in", "codex")
    assert len(agents.runs) == 1


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [(["claude,codex", "--", "--model", "big"], "for one agent"), (["claude,"], "not one of")],
)
def test_a_bad_list_or_arguments_for_several_agents_start_nothing(vat, agents, earmark, arguments, cause):
    assert cause in earmark("resume", "vat", "--in", *arguments, code=2).stderr
    assert not agents.runs


def test_a_prompt_that_no_model_answered_leaves_the_queue(vat, agents, earmark):
    vat.send("one")
    agents.will("say nothing")
    earmark("resume", "--in", "codex")
    assert vat.queued == ["one"]
