"""Threads outlive the repository: the store and its second copy restore each other."""

import shutil

import pytest

from earmark.project import Project
from earmark.sync import remote
from tests.support import backups, commit, contents, git, holding, store_of
from tests.transcripts import start


@pytest.fixture
def origin(repo, tmp_path, monkeypatch):
    git(repo, "clone", "-q", "--bare", ".", tmp_path / "origin.git")
    git(repo, "remote", "add", "origin", tmp_path / "origin.git")
    monkeypatch.chdir(tmp_path)
    return tmp_path / "origin.git"


def clone(origin, folder):
    shutil.rmtree(folder, ignore_errors=True)
    git(origin.parent, "clone", "-q", origin, folder)
    return folder


def threads_in(earmark, folder):
    return sorted(row["thread"] for row in earmark.json("-C", folder, "list"))


@pytest.mark.parametrize("where", ["shop", "elsewhere"])
def test_a_fresh_clone_has_the_notes_corrections_queue_hold_and_remote(repo, origin, earmark, where):
    start("claude", repo).prompt("Add gift cards. Never touch the till.").reply("Done.")
    for command in (
        ["pause", "gift", "--for", "2h"],
        ["note", "rule", "Ask me first."],
        ["forget", "--match", "Never touch the till"],
        ["send", "gift", "Dropped message"],
        ["send", "gift", "Update the fixture"],
        ["queue", "gift", "--drop", "1"],
        ["sync", "origin", "--yes"],
    ):
        earmark("-C", repo, *command)
    settings = remote.load(Project(repo).store)
    shutil.rmtree(repo)
    fresh = clone(origin, repo.with_name(where))
    assert "left" in earmark("-C", fresh, "list").stdout
    assert settings and remote.load(Project(fresh).store) == settings
    brief = earmark("-C", fresh, "resume", "gift").stdout
    assert "Ask me first." in brief and "Update the fixture" in brief
    assert "the till" not in brief and "Dropped message" not in brief
    assert len(list(backups().iterdir())) == 1


def test_a_store_begun_before_git_init_outlives_git_clean(tmp_path, earmark):
    (folder := tmp_path / "essay").mkdir()
    earmark("-C", folder, "pause", "draft", "-m", "Halfway.")
    git(folder, "init", "-q")
    commit(folder, "essay.md")
    git(folder, "clean", "-fdxq")
    assert "Halfway." in earmark("-C", folder, "resume", "draft").stdout
    assert store_of(folder).is_dir()


def test_the_store_restores_a_lost_second_copy(repo, origin, earmark):
    earmark("-C", repo, "pause", "gift", "-m", "Halfway.")
    shutil.rmtree(backups().parent)
    earmark("-C", repo, "list")
    assert threads_in(earmark, clone(origin, repo)) == ["gift"]


@pytest.mark.parametrize("files", ["*.json", "*.gz"])
@pytest.mark.parametrize("harm", [lambda file: file.unlink(), lambda file: file.write_bytes(b"\0")])
def test_lost_or_damaged_records_come_back(repo, earmark, files, harm):
    start("claude", repo).prompt("Add gift cards.").reply("Done.")
    earmark("pause", "gift")
    before = contents(store_of(repo) / "records")
    for file in store_of(repo).glob(f"records/*/{files}"):
        harm(file)
    earmark("doctor")
    assert contents(store_of(repo) / "records") == before


def test_doctor_mends_damage_in_the_second_copy(repo, earmark):
    earmark("pause", "gift", "-m", "Halfway.")
    before = contents(backups())
    for file in backups().glob("*/records/*/*"):
        file.write_bytes(b"\0")
    earmark("doctor")
    assert contents(backups()) == before


def test_where_there_can_be_no_second_copy_a_pause_works_and_doctor_says_so(repo, earmark):
    backups().parent.mkdir(parents=True)
    backups().write_text("in the way")
    earmark("pause", "gift", "-m", "Halfway.")
    assert "no second copy" in earmark("doctor", code=1).stdout


def test_a_purge_reaches_both_copies(repo, earmark):
    start("claude", repo).prompt("Log in as hunter2xyz.").reply("In.")
    earmark("pause", "login")
    earmark("send", "login", "Try hunter2xyz again")
    assert holding(backups(), "hunter2xyz")
    earmark("forget", "--match", "hunter2xyz", "--purge")
    assert not holding(backups(), "hunter2xyz")


def test_a_purge_that_could_not_reach_the_home_folder_does_at_the_next_command(repo, earmark, monkeypatch):
    earmark("pause", "login", "-m", "Log in as hunter2xyz.")
    with monkeypatch.context() as elsewhere:
        elsewhere.setenv("XDG_DATA_HOME", str(repo.with_name("container")))
        earmark("forget", "--match", "hunter2xyz", "--purge")
    earmark("list")
    assert not holding(backups(), "hunter2xyz")


def test_an_older_store_that_is_put_back_undoes_no_purge_and_loses_no_thread(repo, earmark):
    earmark("pause", "login", "-m", "Log in as hunter2xyz.")
    older = shutil.copytree(store_of(repo), repo.with_name("older"))
    earmark("forget", "--match", "hunter2xyz", "--purge")
    earmark("pause", "later", "-m", "Halfway.")
    shutil.rmtree(store_of(repo))
    older.rename(store_of(repo))
    assert earmark.threads() == ["later", "login"]
    assert not holding(backups(), "hunter2xyz") and not holding(store_of(repo), "hunter2xyz")


@pytest.mark.parametrize("made_by", ["git clone", "cp -r"])
def test_two_clones_each_keep_their_own_second_copy(repo, origin, earmark, made_by):
    earmark("-C", repo, "pause", "one", "-m", "Here.")
    other = repo.with_name("other")
    shutil.copytree(repo, other) if made_by == "cp -r" else clone(origin, other)
    earmark("-C", other, "pause", "two", "-m", "There.")
    expected = [threads_in(earmark, folder) for folder in (repo, other)]
    assert expected[0] == ["one"]
    shutil.rmtree(other)
    assert [threads_in(earmark, clone(origin, folder)) for folder in (repo, other)] == expected


def test_a_moved_project_takes_its_second_copy_along(repo, origin, earmark):
    earmark("-C", repo, "pause", "one", "-m", "Here.")
    moved = repo.rename(repo.with_name("moved"))
    earmark("-C", moved, "pause", "two", "-m", "There.")
    assert threads_in(earmark, clone(origin, moved)) == ["one", "two"]
    assert len(list(backups().iterdir())) == 1


@pytest.mark.parametrize("has_remote", [False, True])
def test_another_project_in_the_same_folder_gets_nothing(repo, origin, earmark, has_remote):
    if not has_remote:
        git(repo, "remote", "remove", "origin")
    earmark("-C", repo, "pause", "gift", "-m", "Halfway.")
    if has_remote:
        git(clone(origin, repo), "remote", "set-url", "origin", "https://example.com/other.git")
    else:
        shutil.rmtree(repo / ".git")
        git(repo, "init", "-q")
        commit(repo, "other.py")
    assert threads_in(earmark, repo) == []


def test_another_project_from_the_same_starter_gets_nothing(repo, origin, earmark):
    commit(repo, "acme.py")
    earmark("-C", repo, "pause", "gift", "-m", "Halfway.")
    shutil.rmtree(repo)
    assert threads_in(earmark, clone(origin, repo.with_name("globex"))) == []


def test_a_remote_is_the_same_over_ssh_and_https_and_its_token_is_not_kept(repo, origin, earmark):
    git(repo, "remote", "set-url", "origin", "https://me:made-up-token@example.com/team/shop")
    earmark("-C", repo, "pause", "gift", "-m", "Halfway.")
    assert not holding(backups(), "made-up-token")
    git(clone(origin, repo), "remote", "set-url", "origin", "git@example.com:team/shop.git")
    assert threads_in(earmark, repo) == ["gift"]


def test_a_store_in_a_chosen_folder_is_copied_nowhere(repo, tmp_path, earmark, monkeypatch):
    monkeypatch.setenv("EARMARK_DIR", str(tmp_path / "vault"))
    earmark("pause", "gift", "-m", "Halfway.")
    assert not backups().exists()
