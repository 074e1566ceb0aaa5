"""Search of what no snapshot holds: sessions that were never saved, and the ends of those that were."""

import shlex

import pytest

from earmark.agents.claude import reader
from earmark.project import Project
from earmark.search.search import answer, search
from earmark.sessions.save import save_session
from tests.search.conftest import indexes
from tests.support import contents, git, holding
from tests.transcripts import AGENTS, recognised, start

WALRUS = "Feed the walrus."
every_agent = pytest.mark.parametrize("agent", AGENTS)


@pytest.fixture
def session(repo):
    session = start("claude", repo).prompt("Round the VAT on each line.").reply("Done.")
    return session.prompt(WALRUS).reply("It has eaten.")


@every_agent
def test_a_session_that_was_never_paused_is_found_shown_and_resumed(repo, earmark, agent):
    start(agent, repo).prompt("Round VAT.").reply("Done.").prompt(WALRUS).reply("It has eaten.")
    before = contents(repo)
    (hit,) = earmark.json("search", "walrus")
    assert hit == hit | {"thread": None, "excerpt": WALRUS, "project": str(repo)}
    assert "It has eaten." in earmark("show", hit["id"]).stdout
    assert contents(repo) == before
    assert WALRUS in earmark(*shlex.split(hit["resume"])[1:]).stdout


@every_agent
def test_each_turn_is_one_hit_before_and_after_a_pause(repo, earmark, hits, agent):
    session = start(agent, repo).prompt(WALRUS).reply("Done.")
    assert hits("walrus") == [WALRUS]
    earmark("pause", "zoo", "--session", session.id)
    assert hits("walrus", key="thread") == ["zoo"]
    session.prompt("Wash the walrus.").reply("Done.")
    assert hits("walrus", key="resume") == ["earmark resume zoo"] * 2
    (unsaved,) = hits("wash", "--thread", "zoo", key="id")
    assert "Wash the walrus." in earmark("show", unsaved).stdout
    earmark("pause", "--session", session.id)
    assert sorted(hits("walrus")) == [WALRUS, "Wash the walrus."]
    assert "Wash the walrus." in earmark("show", unsaved).stdout


@every_agent
@pytest.mark.parametrize("is_saved", [False, True])
def test_a_rewound_turn_is_gone_at_once(repo, earmark, hits, agent, is_saved):
    session = (
        start(agent, repo).prompt("Round VAT.").reply("Done.").prompt(WALRUS).edit("walrus.py").reply("Ok.")
    )
    if is_saved:
        earmark("pause", "vat", "--session", session.id)
    assert hits("walrus")
    session.rewind().prompt("Feed the otter.").reply("Done.")
    assert (hits("walrus"), hits("otter")) == ([], ["Feed the otter."])


def test_a_hit_has_its_sessions_title(session, earmark, hits):
    assert hits("walrus", key="title") == ["Round the VAT on each line."]
    session.title("VAT rounding")
    assert earmark("search", "walrus").stdout.startswith("VAT rounding\n")


def test_one_talkative_session_does_not_crowd_out_the_others(session, repo, hits):
    for number in range(6):
        session.prompt(f"Walrus {number}.").reply("Done.")
    start("codex", repo).prompt("Plan the year.").reply(other := "Some day we must see to the walrus.")
    found = hits("walrus", "--limit", 5)
    assert len(found) == 5 and found[-1] == other


def test_only_what_is_new_in_a_transcript_is_read(session, repo, hits, monkeypatch):
    start("claude", repo).prompt("Plan the year.").reply("Done.")
    hits("walrus")
    size, offsets, read_events = session.path.stat().st_size, [], reader.read_events
    monkeypatch.setattr(
        reader,
        "read_events",
        lambda t, cursor, warn: offsets.append(cursor.offset) or read_events(t, cursor, warn),
    )
    hits("walrus")
    session.prompt("Wash the walrus.").reply("Done.")
    assert len(hits("walrus")) == 2
    assert offsets == [size]


def test_a_session_whose_transcript_is_gone_is_not_found(session, repo, hits):
    start("claude", repo).prompt("Plan the year.").reply("Done.")
    assert hits("walrus")
    session.path.unlink()
    assert hits("walrus") == []


@pytest.mark.parametrize("has_transcript", [True, False])
def test_a_session_that_only_a_hook_saved_is_resumed_by_its_hit(session, repo, earmark, has_transcript):
    save_session(Project(repo, explicit=False), recognised(session.path), "checkpoint")
    if not has_transcript:
        session.path.unlink()
    (hit,) = earmark.json("search", "walrus")
    assert hit["thread"] is None
    assert WALRUS in earmark(*shlex.split(hit["resume"])[1:]).stdout


def test_the_outcome_of_a_command_is_found_but_not_what_it_read(session, hits):
    session.run("git commit -a", "[main 3fa9c01] Feed the otter").run("cat zoo.log", "The otter: 3 passed")
    assert hits("otter") == ["[main 3fa9c01] Feed the otter"]


def test_an_unreadable_session_is_reported_and_the_others_are_found(session, repo, earmark, monkeypatch):
    start("codex", repo).prompt(other := "Wash the walrus.").reply("Done.")

    def refuse(*_):
        raise PermissionError("Permission denied")

    with monkeypatch.context() as patch:
        patch.setattr(reader, "read_events", refuse)
        printed = earmark("search", "walrus")
    assert other in printed.stdout and session.path.name in printed.stderr
    assert WALRUS in earmark("search", "walrus").stdout


def test_secrets_never_reach_the_index(repo, hits):
    secret = "ghp_" + "a1B2c3D4e5F6" * 3
    start("claude", repo).prompt(f"Push with {secret}").run(f"curl -u me:{secret} walrus").reply("Done.")
    assert hits("push") == ["Push with [redacted]"]
    assert holding(indexes(), secret[4:]) == []


def test_text_that_was_purged_before_any_save_leaves_the_index_for_good(session, earmark, hits):
    assert hits("walrus")
    earmark("forget", "--match", "walrus", "--purge", "--yes")
    assert holding(indexes(), "walrus") == []
    session.prompt("The walrus again.").reply("Done.")
    assert hits("walrus") == [] and hits("again")
    assert holding(indexes(), "walrus") == []


def test_a_purge_after_a_move_reaches_the_index_of_the_old_place(session, repo, earmark, hits, monkeypatch):
    earmark("note", "discovery", "An otter", "--thread", earmark.json("pause")["thread"])
    assert hits("otter")
    monkeypatch.chdir(repo.rename(repo.with_name("moved")))
    earmark("forget", "--match", "otter", "--purge", "--yes")
    assert holding(indexes(), "otter") == []


def test_forgotten_words_do_not_come_back_from_the_transcript_or_a_fork(session, repo, earmark, hits):
    earmark("pause", "vat", "--session", session.id)
    earmark("forget", "--match", WALRUS)
    fork = start("claude", repo)
    fork.path.write_bytes(session.path.read_bytes())
    session.prompt("Go on.").reply("Done.")
    assert hits("walrus") == []
    assert hits("eaten") == ["It has eaten."]


def test_a_deleted_thread_leaves_the_index_and_is_never_found_again(session, repo, earmark, hits):
    earmark("pause", "vat", "--session", session.id)
    session.prompt("Wash the walrus.").reply("Done.")
    assert len(hits("walrus")) == 2
    earmark("delete", "vat", "--yes")
    assert holding(indexes(), "walrus") == []
    session.path.touch()
    assert hits("walrus") == hits("walrus", "--all-projects") == []
    assert holding(indexes(), "walrus") == []


def test_deleting_the_project_takes_its_index(session, earmark, hits):
    assert hits("walrus")
    earmark("delete", "--project", "--yes")
    assert holding(indexes(), "walrus") == []


def test_a_session_in_another_worktree_is_resumed_there(repo, earmark):
    git(repo, "worktree", "add", "-qb", "fix", other := repo.with_name("other tree"))
    session = start("codex", other).prompt(WALRUS).reply("Done.")
    (hit,) = earmark.json("search", "walrus")
    assert shlex.split(hit["resume"]) == ["earmark", "-C", str(other), "resume", session.id]
    assert WALRUS in earmark("show", hit["id"]).stdout
    assert WALRUS in earmark(*shlex.split(hit["resume"])[1:]).stdout


def test_a_session_in_a_folder_that_was_removed_is_found(repo, earmark):
    (folder := repo / "trees/fix").mkdir(parents=True)
    start("claude", folder).prompt(WALRUS).reply("Done.")
    folder.rmdir()
    (hit,) = earmark.json("search", "walrus")
    assert WALRUS in earmark(*shlex.split(hit["resume"])[1:]).stdout


def test_an_agent_does_not_find_its_own_search(session, repo):
    session.prompt("Look it up.").run("earmark search walrus")
    first, _ = answer(Project(repo), "walrus").splitlines()
    assert first.endswith(f" · session {session.id}): {WALRUS}")


def test_progress_runs_once_over_all_that_is_new(session, repo):
    other = start("codex", repo).prompt("Plan the year.").reply("Done.")
    project, told = Project(repo), []
    project.on_progress = lambda done, total: told.append((done, total))
    search(project, "walrus")
    search(project, "walrus")
    total = session.path.stat().st_size + other.path.stat().st_size
    assert told == sorted(told) and {of for _, of in told} == {total}
    assert [done for done, _ in told].index(total) == len(told) - 1


def test_resume_finds_the_session_where_the_words_were_said(session, repo, earmark):
    session.prompt("Go on.").reply("Done.")
    start("codex", repo).prompt("Plan the year.").run("ls walrus").reply("Done.")
    assert WALRUS in earmark.brief("feed walrus")
    resumed = earmark("resume", "walrus", "feed")
    assert WALRUS in resumed.stdout and f'it has those words, in "{WALRUS}"' in resumed.stderr


def test_resume_asks_when_several_sessions_have_the_words(session, repo, earmark):
    other = start("codex", repo).prompt("Plan the year ahead.").reply("The walrus comes first.")
    message = earmark("resume", "walrus", code=1).stderr
    assert session.id in message and f'{other.id}  "The walrus comes first."' in message
    assert earmark.threads() == []


def test_resume_does_not_take_the_callers_request_for_the_work(session, repo, earmark, monkeypatch):
    caller = start("claude", repo).prompt("Where were we with the walrus?")
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", caller.id)
    assert "It has eaten." in earmark("resume", "walrus").stdout
