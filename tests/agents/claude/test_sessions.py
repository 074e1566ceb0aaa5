"""Finding a session that is not where, or not what, its first record says."""

import pytest

from earmark.agents.claude import sessions
from earmark.agents.claude.hooks import HOOKS
from tests.support import ago, git
from tests.transcripts import start

RULE = "Never touch migrations/"
WARNING = "does not understand all that Claude Code has recorded"


def ids_under(folder):
    return [transcript.id for transcript in sessions.sessions_under([folder])]


def refile(session, name):
    path = sessions.home() / "projects" / name / session.path.name
    path.parent.mkdir(exist_ok=True)
    session.path = session.path.rename(path)
    return session


def move(session, folder):
    session.cwd = str(folder)
    return refile(session, sessions.folder_name(session.cwd))


@pytest.mark.parametrize("sign", ["relocated", "cwd"])
def test_a_session_that_moved_belongs_to_its_new_folder(tmp_path, sign):
    session = move(start("claude", tmp_path / "old").prompt(RULE), tmp_path / "new")
    if sign == "relocated":
        session.write({"type": "relocated", "relocatedCwd": session.cwd})
    else:
        session.prompt("Go on.")
    assert (ids_under(tmp_path / "old"), ids_under(tmp_path / "new")) == ([], [session.id])
    assert session.transcript.cwd == session.cwd


def test_a_session_whose_worktree_is_gone_belongs_where_it_began(repo):
    session = move(start("claude", repo).prompt(RULE), repo / ".claude" / "worktrees" / "cards")
    session.write({"type": "relocated", "relocatedCwd": session.cwd})
    assert (ids_under(repo), session.transcript.cwd) == ([session.id], str(repo))


def test_a_session_that_entered_a_worktree_is_found_there_though_its_file_stayed(earmark, repo, monkeypatch):
    tree = repo / ".claude" / "worktrees" / "cards"
    git(repo, "worktree", "add", "-q", str(tree))
    session = start("claude", repo).prompt(RULE)
    session.cwd = str(tree)
    session.reply("Done.")
    stub = start("claude", tree, id=session.id)
    stub.path.unlink()
    stub.write({"type": "worktree-state", "sessionId": session.id})
    monkeypatch.chdir(tree)
    earmark("pause")
    assert RULE in earmark.brief()


def test_a_file_with_only_a_title_is_no_session(tmp_path):
    session = start("claude", tmp_path)
    session.path.unlink()
    session.title("Cards")
    assert ids_under(tmp_path) == []


def test_a_title_left_in_the_old_place_does_not_hide_a_moved_session(tmp_path):
    session = start("claude", tmp_path / "old").prompt(RULE)
    old = session.path
    move(session, tmp_path / "new").prompt("Go on.")
    old.write_text(f'{{"type":"ai-title","aiTitle":"Cards","sessionId":"{session.id}"}}\n', encoding="utf-8")
    assert session.transcript.path == str(session.path)


def test_a_copy_that_was_set_aside_is_no_second_session(tmp_path):
    session = start("claude", tmp_path).prompt(RULE)
    session.path.with_suffix(".orphaned-17-ab.jsonl").write_bytes(session.path.read_bytes())
    assert ids_under(tmp_path) == [session.id]


def test_a_session_filed_under_a_chosen_name_is_found_by_its_records(tmp_path):
    session = refile(start("claude", tmp_path / "shop").prompt(RULE), "work")
    refile(start("claude", tmp_path / "blog").prompt(RULE), "work")
    assert ids_under(tmp_path / "shop") == [session.id]


def test_a_session_follows_a_renamed_project_once_it_is_filed_there(earmark, repo):
    refile(start("claude", repo.with_name("gone")).prompt(RULE), sessions.folder_name(str(repo)))
    assert RULE in earmark.brief()


@pytest.mark.parametrize("work", ["cd", "edit"])
def test_a_session_from_the_folder_above_is_found_where_it_works(earmark, repo, work):
    session = start("claude", repo.parent).prompt(RULE)
    if work == "cd":
        session.cwd = str(repo)
    else:
        session.edit("shop/vat.py").edit(str(sessions.home() / "plans" / "a.md"))
    session.reply("Done.")
    earmark("pause")
    session.prompt("Now add refunds.")
    assert earmark.brief_has([RULE, "refunds"]) == [RULE, "refunds"]


def test_a_session_above_that_only_read_here_or_went_on_elsewhere_is_not_found(repo):
    start("claude", repo.parent).prompt(RULE).tool("Read", {"file_path": str(repo / "vat.py")})
    start("claude", repo.parent).prompt(RULE).edit("shop/vat.py").edit("blog/post.md")
    assert ids_under(repo) == []


@pytest.mark.parametrize(
    ("first", "then", "headless"),
    [
        ({"entrypoint": "sdk-ts"}, lambda session: session, True),
        ({"entrypoint": "sdk-py"}, lambda session: session, True),
        ({"teamName": "cards", "agentName": "tester"}, lambda session: session, True),
        ({"entrypoint": "sdk-ts", "origin": {"kind": "human"}}, lambda session: session, False),
        ({"entrypoint": "sdk-ts"}, lambda session: session.edit("vat.py"), False),
        ({"entrypoint": "sdk-cli"}, lambda s: s.record("user", "Go on.", entrypoint="cli"), False),
        ({"entrypoint": "claude-vscode"}, lambda session: session, False),
    ],
)
def test_a_helper_program_is_told_from_a_persons_front_end(tmp_path, first, then, headless):
    session = start("claude", tmp_path, headless=True)
    session.path.unlink()
    assert then(session.record("user", RULE, **first)).transcript.headless is headless


@pytest.mark.parametrize("header", [{}, {"sessionId": "a", "cwd": "."}], ids=["no header", "known header"])
def test_a_stale_session_does_not_pass_for_the_newest_in_silence(earmark, repo, header):
    start("claude", repo, at=ago(days=2)).prompt(RULE).reply("Done.")
    newer = start("claude", repo)
    newer.path.unlink()
    newer.write({"type": "turn", "text": "Add refunds."} | (header and header | {"cwd": str(repo)}))
    assert earmark("brief").stderr.count(WARNING) == 1


def test_a_file_of_bookkeeping_alone_gives_no_warning(earmark, repo):
    start("claude", repo, at=ago(days=2)).prompt(RULE).reply("Done.")
    unused = start("claude", repo)
    unused.path.unlink()
    unused.write({"type": "summary", "summary": "Gift cards"}, {"type": "file-history-snapshot"})
    assert WARNING not in earmark("brief").stderr


def test_what_an_earlier_save_did_not_understand_is_said_at_a_resume(earmark, repo):
    start("claude", repo).prompt(RULE).write({"type": "turn", "text": "Add refunds."}).reply("Done.")
    earmark("pause")
    assert earmark("resume").stderr.count(WARNING) == 1


@pytest.mark.parametrize(
    ("cwd", "filed_under", "moved"),
    [
        ("/a/blog", "-a-blog", "/a/blog"),
        ("/a/blog/src", "-a-blog", "/a/blog"),
        ("/a/shop/trees/cards", "-a-shop-trees-cards", "/a/shop/trees/cards"),
        ("/a/shop/src", "-a-shop", ""),
        ("/a/blog", "-a-shop", ""),
        ("/a/shop", "-a", ""),
        ("", "", ""),
    ],
)
def test_a_hook_tells_a_move_from_a_cd_in_the_shell(cwd, filed_under, moved):
    assert HOOKS.moved_to("/a/shop", cwd, f"/projects/{filed_under}/1.jsonl") == moved
