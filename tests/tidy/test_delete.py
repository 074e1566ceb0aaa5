import json
import os
import shutil

import pytest

import earmark as package
from earmark.holds import restart
from earmark.project import Project
from earmark.sessions import state
from earmark.sessions.save import save_session
from earmark.system import files, hook_log
from tests.agents.cursor import test_cursor as cursor
from tests.stress.processes import Child, needs_fork
from tests.support import ago, backups, contents, git, store_of
from tests.tidy.traces import WORD, kills, traces
from tests.transcripts import AGENTS, start

NAME = WORD.lower()


@pytest.fixture(autouse=True)
def no_waiter(monkeypatch):
    monkeypatch.setattr(restart, "start_waiter", lambda file: None)


def say(session, text):
    return session.prompt(text).reply(f"Done: {text}")


def later(session):
    """Move the session's clock past the deletion."""
    session.at = ago(seconds=-1)
    return session


@pytest.fixture
def session(repo, earmark):
    """A thread with the word in it, beside one that is to stay."""
    earmark("pause", "docs", "-m", "Halfway through the manual.")
    session = say(start("claude", repo), f"Plant the {WORD}.").title(f"{WORD} planting")
    earmark("pause", NAME)
    return session


@pytest.fixture
def everywhere(session, repo, earmark):
    """The word is in every place that can hold a thread's text."""
    (repo / "draft.py").write_text(f"{WORD} = 1\n")
    earmark("pause", "other", "-m", f"A {WORD} to merge.")
    (repo / "draft.py").unlink()
    earmark("move", "other", NAME, "--merge")
    earmark("send", NAME, f"Delivered {WORD}.")
    earmark("resume", NAME)
    earmark("pause", NAME, "--for", "2h", "--wake")
    earmark("send", NAME, f"Queued {WORD}.")
    say(session, f"An unsaved {WORD}.")
    earmark("search", WORD)
    earmark("list")
    hook_log.append("claude", "Stop", f"Cannot export {NAME}", "a traceback")
    hook_log.append("codex", "Stop", "Another project's fault")
    state.write(state.SessionState(session.key))
    return session


def test_no_byte_of_a_deleted_thread_is_left(everywhere, tmp_path, home, earmark):
    places = " ".join(traces(tmp_path))
    assert all(part in places for part in ("backups", "work.git", "queue", ".sqlite", "hooks.log", ".gz"))
    assert f"Deleted {NAME}, which freed" in earmark("delete", NAME, "--yes").stdout
    assert traces(tmp_path) == []
    assert not list(home.glob(".local/share/earmark/wakes/*.json")) and not state.read_all()
    assert "Another project's fault" in hook_log.last_error("codex")
    assert "Halfway through the manual." in earmark.brief("docs") and earmark.json("status") == []


def test_no_later_command_reads_it_back(everywhere, repo, tmp_path, earmark):
    earmark("delete", NAME, "--yes")
    os.utime(everywhere.path, (ago(seconds=-9).timestamp(),) * 2)
    save_session(Project(repo, explicit=False), everywhere.transcript, "checkpoint")
    for command in (["pause", "--session", everywhere.id], ["list", "--all"], ["sessions"], ["resume"]):
        assert NAME not in earmark(*command).output.lower()
    assert earmark.json("search", WORD) == [] and traces(tmp_path) == []


def test_it_asks_first_and_says_what_goes(everywhere, earmark, monkeypatch):
    monkeypatch.setattr("earmark.cli.commands.delete.can_ask", lambda: True)
    asked = earmark("delete", NAME, stdin="\n", code=1).stderr
    assert "1 session, 1 queued message, a wake, saved work (1 changed file)" in asked
    assert NAME in earmark.threads()
    earmark("delete", NAME, stdin="y\n")
    assert earmark.threads("--all") == ["docs"]


@pytest.mark.parametrize(
    ("arguments", "error"),
    [
        pytest.param([NAME], "Add --yes", id="no terminal"),
        pytest.param(["--project"], "Add --yes", id="no terminal for the project"),
        pytest.param([NAME, "dosc", "--yes"], "No thread is named 'dosc'", id="a mistyped name"),
        pytest.param([NAME[:6], "--yes"], "No thread is named", id="the start of a name"),
    ],
)
def test_a_refusal_changes_nothing(session, repo, earmark, arguments, error):
    before = contents(store_of(repo) / "records")
    assert error in earmark("delete", *arguments, code=1).stderr
    assert contents(store_of(repo) / "records") == before


def test_a_thread_that_a_woken_agent_is_on_is_not_deleted(session, repo, earmark):
    thread = Project(repo).active
    with files.locked(store_of(repo) / "local" / "queue" / f"{thread.id}.lock"):
        assert "wake --cancel" in earmark("delete", NAME, "--yes", code=1).stderr


@pytest.mark.parametrize("agent", AGENTS)
def test_a_deleted_session_that_goes_on_keeps_only_its_new_turns(repo, tmp_path, earmark, agent):
    session = say(start(agent, repo), f"Plant the {WORD}.")
    earmark("pause")
    earmark("delete", *earmark.threads(), "--yes")
    say(later(session), "Now count the zebras.")
    earmark("pause", "zebras")
    assert "Now count the zebras." in earmark.brief("zebras") and traces(tmp_path) == []


@pytest.mark.parametrize("agent", ["cursor", "chat lines", "chat document"])
def test_turns_with_no_time_of_their_own_stay_deleted_when_their_file_grows(
    repo, tmp_path, home, earmark, agent
):
    def write(*prompts):
        if agent == "cursor":
            return cursor.write(repo, *(cursor.query(text, before="") for text in prompts))
        messages = [{"role": "user", "content": text} for text in prompts]
        lines = "".join(f"{json.dumps(message)}\n" for message in messages)
        (home / "chat.json").write_text(lines if agent == "chat lines" else json.dumps(messages))
        return home / "chat.json"

    prompts = [f"Plant the {WORD}.", f"Water the {WORD}.", f"An unsaved {WORD}.", "Count the zebras."]
    earmark("pause", "garden", "--transcript", write(*prompts[:2]))
    write(*prompts[:3])
    earmark("delete", "garden", "--yes")
    file = write(*prompts)
    os.utime(file, (ago(seconds=-1).timestamp(),) * 2)
    earmark("pause", "zebras", "--transcript", file, "-m", "Halfway.")
    assert traces(tmp_path) == []
    assert earmark.texts("zebras", kind="remark") == prompts[3:]


def test_older_work_that_joins_a_deleted_sessions_new_thread_stays(session, repo, earmark):
    older = say(start("codex", repo), "Count the zebras.")
    earmark("delete", NAME, "--yes")
    earmark("pause", "zebras", "--session", say(later(session), "Feed the zebras.").id)
    earmark("pause", "zebras", "--session", older.id)
    earmark("delete", "docs", "--yes")
    assert earmark.texts("zebras", kind="remark") == ["Count the zebras.", "Feed the zebras."]


def test_a_session_that_was_never_saved_is_deleted_by_its_id(repo, tmp_path, earmark):
    session = say(start("codex", repo), f"Plant the {WORD}.")
    assert earmark.json("search", WORD) and earmark.json("sessions")
    earmark("delete", session.id[-8:], "--yes")
    assert earmark.json("sessions") == earmark.json("search", WORD) == traces(tmp_path) == []


def test_a_session_keeps_its_later_turns_on_another_thread(session, tmp_path, earmark):
    earmark("pause", "zebras", "--session", say(session, "Count the zebras.").id)
    earmark("delete", NAME, "--yes")
    assert traces(tmp_path) == []
    say(session, "Feed the zebras.")
    earmark("resume", "zebras")
    assert earmark.texts("zebras", kind="remark") == ["Count the zebras.", "Feed the zebras."]
    assert traces(tmp_path) == []


def test_a_session_keeps_its_earlier_turns_on_another_thread(repo, tmp_path, earmark):
    session = say(start("claude", repo), "Count the zebras.")
    earmark("pause", "zebras")
    earmark("pause", NAME, "--session", say(session, f"Plant the {WORD}.").id)
    earmark("delete", NAME, "--yes")
    earmark("resume", "zebras")
    assert earmark.texts("zebras", kind="remark") == ["Count the zebras."] and traces(tmp_path) == []


def test_a_session_that_was_moved_away_stays_whole(repo, earmark):
    session = say(start("claude", repo), "Count the zebras. Skip the foals.")
    (repo / "zoo.py").write_text("ZEBRAS = 3\n")
    earmark("pause", "old")
    earmark("forget", "--match", "Skip the foals")
    earmark("move", "old", "zebras", "--session", session.id)
    earmark("delete", "old", "--yes")
    (repo / "zoo.py").unlink()
    earmark("restore", "zebras")
    assert earmark.brief_has(["Count the zebras.", "foals"], "zebras") == ["Count the zebras."]
    assert (repo / "zoo.py").exists()


def test_work_that_another_thread_saved_too_stays(repo, earmark):
    (repo / "zoo.py").write_text("ZEBRAS = 3\n")
    for name in ("one", "two"):
        earmark("pause", name, "-m", "Halfway.")
    earmark("delete", "one", "--yes")
    (repo / "zoo.py").unlink()
    earmark("restore", "two")
    assert (repo / "zoo.py").read_text() == "ZEBRAS = 3\n"


def test_the_name_is_free_again(session, earmark):
    earmark("delete", NAME, "--yes")
    earmark("pause", NAME, "-m", "A new start.")
    earmark("delete", "docs", "--yes")
    assert earmark.texts(NAME) == ["A new start."]


def test_the_second_copy_does_not_bring_it_back(session, repo, tmp_path, earmark):
    earmark("delete", NAME, "--yes")
    shutil.rmtree(store_of(repo))
    earmark("resume")
    assert earmark.threads("--all") == ["docs"] and traces(tmp_path) == []


def test_an_old_copy_of_the_store_is_erased_again(session, repo, tmp_path, earmark):
    shutil.copytree(store_of(repo), tmp_path / "old")
    earmark("delete", NAME, "--yes")
    shutil.rmtree(store_of(repo))
    shutil.move(tmp_path / "old", store_of(repo))
    assert earmark.threads("--all") == ["docs"] and traces(tmp_path) == []


@pytest.mark.parametrize("layout", ["context", "supercodex", "ei", "aisdlc", "onebrain"])
def test_an_exported_file_stays_and_is_imported_only_by_its_name(repo, earmark, layout):
    if layout == "aisdlc":
        (repo / ".ai-workspace").mkdir()
    earmark("pause", "vat", "-m", f"Plant the {WORD}.")
    file = repo / earmark.json("export", "vat", "--layout", layout, "--yes")["path"]
    (repo / ".earmark.toml").write_text(f'[layouts]\nkeep = ["{layout}"]\n')
    assert str(file) in earmark("delete", "vat", "--yes").stdout
    file.write_text(file.read_text() + "\n")
    earmark("import")
    earmark("pause", "docs", "-m", "Halfway.")
    earmark("resume", "docs")
    assert traces(store_of(repo)) == []
    earmark("import", file)
    assert earmark.json("search", WORD)


@pytest.mark.sample(1)
@needs_fork
@pytest.mark.parametrize(
    "command", [("delete", NAME, "--yes"), ("delete", "--project", "--yes")], ids=" ".join
)
def test_a_killed_deletion_is_undone_or_finished_by_the_next_run(
    everywhere, repo, tmp_path, tmp_path_factory, earmark, command
):
    for point in kills(command, tmp_path, tmp_path_factory.mktemp("spare"), 3):
        again = Child(command).wait()
        assert again.code == 0 or "No thread is named" in again.stderr, (point, again.stderr)
        assert traces(tmp_path) == [], point
        assert earmark.threads("--all") == ([] if "--project" in command else ["docs"])


def test_deleting_a_project_leaves_nothing_of_it_and_all_of_another(
    everywhere, repo, tmp_path, home, earmark
):
    other = tmp_path / "blog"
    other.mkdir()
    earmark("-C", other, "pause", "post", "-m", "Halfway.")
    said = earmark("delete", "--project", "--yes").stdout
    assert "transcripts are not touched" in said and not store_of(repo).exists()
    assert traces(tmp_path) == traces(home, str(repo)) == []
    assert len(list(backups().iterdir())) == 1 and not state.read_all()
    assert earmark.threads("--all") == [] and git(repo, "status", "--porcelain") == ""
    assert earmark("-C", other, "show", "post").stdout.count("Halfway.") == 1


def test_a_deleted_project_is_not_read_back_from_its_transcripts(session, repo, tmp_path, earmark):
    say(start("codex", repo), f"A {WORD} that was never saved.")
    deleted = say(start("codex", repo), f"A {WORD} that was deleted before.")
    earmark("delete", deleted.id, "--yes")
    assert "2 sessions" in earmark("delete", "--project", code=1).stderr
    earmark("delete", "--project", "--yes")
    assert earmark.json("search", WORD, "--all-projects") == earmark.json("sessions") == []
    say(later(session), "Now count the zebras.")
    earmark("pause", "zebras")
    assert "Now count the zebras." in earmark.brief("zebras") and traces(tmp_path) == []


def test_a_deleted_project_that_a_sync_brings_back_is_whole(session, repo, tmp_path, earmark):
    git(tmp_path, "init", "-q", "--bare", "remote.git")
    earmark("sync", tmp_path / "remote.git")
    earmark("delete", "--project", "--yes")
    earmark("sync", tmp_path / "remote.git")
    say(later(session), "Now count the zebras.")
    brief = earmark("resume", NAME).stdout
    assert f"Plant the {WORD}." in brief and "Now count the zebras." in brief


def test_a_sync_says_once_that_it_carried_a_deletion(session, tmp_path, earmark):
    git(tmp_path, "init", "-q", "--bare", "remote.git")
    earmark("sync", tmp_path / "remote.git")
    earmark("delete", NAME, "--yes")
    assert ["deleted" in earmark("sync").stdout for _ in range(2)] == [True, False]


def test_pausing_a_deleted_session_says_that_it_was_deleted(session, earmark):
    earmark("delete", NAME, "--yes")
    assert "was deleted" in earmark("pause", "--session", session.id).stdout


def test_deleting_a_project_spares_other_files_in_a_chosen_folder(repo, tmp_path, earmark, monkeypatch):
    monkeypatch.setenv("EARMARK_DIR", str(tmp_path / "mine"))
    earmark("pause", "vat", "-m", WORD)
    (tmp_path / "mine" / "letter.txt").write_text("Mine.")
    earmark("delete", "--project", "--yes")
    assert os.listdir(tmp_path / "mine") == ["letter.txt"]


def test_the_api_deletes(session, repo):
    project = package.Project(repo)
    assert project.delete(NAME) == [NAME]
    assert project.delete_project() == ["docs"] and not store_of(repo).exists()
