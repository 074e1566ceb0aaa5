import shlex
import shutil
import sqlite3

import pytest

from earmark import Project as PublicProject
from earmark.project import Project
from earmark.search.search import answer
from tests.search.conftest import indexes
from tests.support import contents, git, holding
from tests.transcripts import start

WALRUS = "Feed the walrus."


@pytest.fixture
def zoo(repo):
    (folder := repo.with_name("the zoo")).mkdir()
    git(folder, "init", "-q")
    return folder


@pytest.fixture
def session(zoo):
    return start("claude", zoo).prompt("Count the animals.").reply("Done.").prompt(WALRUS).reply("Done.")


def ignore(home, folder):
    (config := home / ".config/earmark").mkdir(parents=True)
    (config / "config.toml").write_text(f"ignore = [{folder.as_posix()!r}]", encoding="utf-8")


def test_other_projects_are_searched_only_on_request(session, repo, hits):
    assert hits("walrus") == [] and WALRUS not in answer(Project(repo), "walrus")
    assert hits("walrus", "--all-projects") == [WALRUS]
    assert hits("walrus") == [] and WALRUS not in answer(Project(repo), "walrus")


@pytest.mark.parametrize("is_paused", [False, True])
@pytest.mark.parametrize("has_git", [False, True])
def test_a_project_is_left_as_it_was_and_the_printed_commands_work(session, zoo, earmark, is_paused, has_git):
    if not has_git:
        shutil.rmtree(zoo / ".git")
    if is_paused:
        earmark("-C", zoo, "pause", "animals")
    before = sorted(zoo.rglob("*")), contents(zoo)
    printed = earmark("search", "walrus", "--all-projects")
    assert (sorted(zoo.rglob("*")), contents(zoo)) == before
    for command in (printed.stderr.split("`")[1], printed.stdout.partition("Resume: ")[2]):
        assert WALRUS in earmark(*shlex.split(command)[1:]).stdout


def test_the_command_names_the_folder_if_the_search_did(session, zoo, earmark):
    expected = ["earmark", "-C", str(zoo), "resume", session.id]
    assert shlex.split(earmark.json("-C", zoo, "search", "walrus")[0]["resume"]) == expected


def test_the_api_searches_all_projects_on_request(session, zoo):
    assert PublicProject().search("walrus") == []
    (hit,) = PublicProject().search("walrus", all_projects=True)
    assert hit.project == str(zoo) and PublicProject(zoo).search("walrus") == [hit]


def test_the_best_hits_of_all_projects_come_first(session, repo, earmark, hits):
    start("codex", repo).prompt("Round VAT.").run("ls walrus").reply("Done.")
    assert hits("walrus", "--all-projects") == [WALRUS, "ls walrus"]
    assert "More hits" in earmark("search", "walrus", "--all-projects", "--limit", 1).stderr


def test_a_word_that_is_everywhere_is_ranked_by_kind_and_date(session, repo, hits, monkeypatch):
    start("codex", repo, at=session.at).prompt(later := "A long way round to the walrus.").reply("Done.")
    monkeypatch.setattr("earmark.search.search._MOST_SCORED", 1)
    assert hits("walrus", "--all-projects") == [later, WALRUS]


def test_an_ignored_project_is_left_out_and_loses_its_index(session, zoo, home, hits):
    assert hits("walrus", "--all-projects")
    ignore(home, zoo)
    assert hits("walrus", "--all-projects") == []
    assert holding(indexes(), "walrus") == []


def test_inside_an_ignored_project_search_works_and_keeps_nothing(session, zoo, home, earmark):
    ignore(home, zoo)
    assert WALRUS in earmark("-C", zoo, "search", "walrus").stdout
    assert not indexes().exists()


def test_an_ignored_folder_of_a_project_is_left_out(repo, home, hits):
    (repo / "client").mkdir()
    start("claude", repo / "client").prompt(WALRUS).reply("Done.")
    start("claude", repo).prompt("Round VAT.").reply("Done.")
    assert hits("walrus")
    ignore(home, repo / "client")
    assert hits("walrus") == []
    assert holding(indexes(), "walrus") == []


def test_a_chosen_folder_for_the_store_holds_the_index_too(session, tmp_path, hits, monkeypatch):
    monkeypatch.setenv("EARMARK_DIR", str(tmp_path / "vault"))
    assert hits("walrus", "--all-projects") == [WALRUS]
    assert holding(tmp_path / "vault", "walrus") and not indexes().exists()


def test_a_session_that_was_saved_to_another_project_is_that_projects(session, repo, zoo, earmark, hits):
    earmark("pause", "animals", "--session", session.id)
    earmark("forget", "--match", WALRUS)
    assert hits("walrus", "--all-projects") == earmark.json("-C", zoo, "search", "walrus") == []
    session.prompt("Feed the otter.").reply("Done.")
    assert hits("otter", "--all-projects", key="resume") == ["earmark resume animals"]
    assert "Feed the otter." in earmark("show", *hits("otter", key="id")).stdout


def test_a_session_whose_folder_is_gone_is_resumed_here(session, zoo, earmark):
    shutil.rmtree(zoo)
    (hit,) = earmark.json("search", "walrus", "--all-projects")
    assert hit["project"] == str(zoo) and not zoo.exists()
    assert WALRUS in earmark(*shlex.split(hit["resume"])[1:]).stdout


def test_a_purge_reaches_sessions_whose_folder_is_gone(session, zoo, earmark, hits):
    shutil.rmtree(zoo)
    assert hits("walrus", "--all-projects")
    earmark("forget", "--match", "walrus", "--purge", "--yes")
    assert hits("walrus", "--all-projects") == []
    assert holding(indexes(), "walrus") == []


def test_what_was_purged_does_not_come_back_while_the_projects_disk_is_away(session, zoo, earmark, hits):
    earmark("-C", zoo, "forget", "--match", "walrus", "--purge", "--yes")
    zoo.rename(zoo.with_name("unplugged"))
    assert hits("walrus", "--all-projects") == []


def test_one_thread_cannot_be_searched_in_all_projects(repo, earmark):
    assert "one project" in earmark("search", "vat", "--thread", "vat", "--all-projects", code=1).stderr


def test_only_one_index_is_open_at_a_time(session, repo, hits, monkeypatch):
    start("codex", repo).prompt("Wash the walrus.").reply("Done.")
    opened, connect = set(), sqlite3.connect

    class Watched(sqlite3.Connection):
        def close(self):
            opened.discard(self)
            super().close()

    def watch(*arguments, **options):
        assert not opened
        opened.add(connection := connect(*arguments, **options, factory=Watched))
        return connection

    monkeypatch.setattr(sqlite3, "connect", watch)
    assert len(hits("walrus", "--all-projects")) == 2


@pytest.mark.parametrize(
    "erase",
    [
        ["forget", "--match", WALRUS],
        ["forget", "--match", WALRUS, "--purge", "--yes"],
        ["delete", "all", "--yes"],
    ],
)
def test_a_session_that_began_above_is_found_until_words_are_erased_there(repo, earmark, hits, erase):
    session = start("claude", repo.parent).prompt(WALRUS).edit(str(repo / "vat.py")).reply("Done.")
    earmark("-C", repo.parent, "pause", "all", "--session", session.id)
    assert hits("walrus") == hits("walrus", "--all-projects") == [WALRUS]
    earmark("-C", repo.parent, *erase)
    assert hits("walrus") == hits("walrus", "--all-projects") == []
