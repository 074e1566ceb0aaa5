import pytest

from tests.stress.processes import needs_fork
from tests.support import git, store_of
from tests.sync.machines import Machine, ref_in, sync_all
from tests.tidy.traces import WORD, kills, traces
from tests.transcripts import start


def share(pair):
    laptop, desktop = pair
    laptop("pause", "docs", "-m", "Halfway through the manual.")
    start("claude", laptop.folder).prompt(f"Plant the {WORD}.").reply("Planted.")
    (laptop.folder / "draft.py").write_text(f"{WORD} = 1\n")
    laptop("pause", "garden")
    (laptop.folder / "draft.py").unlink()
    laptop("sync", "origin", "--events", "--work")
    desktop("sync", "origin")
    return pair


def test_a_deletion_reaches_the_remote_and_every_machine(pair, origin, tmp_path):
    laptop, desktop = share(pair)
    assert "origin.git" in traces(tmp_path) and traces(store_of(desktop.folder))
    assert "until the next `earmark sync`" in laptop("delete", "garden", "--yes").stdout
    desktop("note", "task", "Index", "--thread", "docs")
    desktop("sync")  # It still has the thread.
    laptop("sync")
    assert "garden: deleted on another machine" in desktop("sync").stdout
    assert traces(tmp_path) == []
    assert laptop.texts("docs") == desktop.texts("docs") == ["Halfway through the manual.", "Index"]
    assert laptop.json("sync")["outgoing"] == desktop.json("sync")["outgoing"] == []


def test_a_machine_that_did_not_send_the_work_deletes_it_too(pair, tmp_path):
    laptop, desktop = share(pair)
    desktop("delete", "garden", "--yes")
    desktop("sync")
    assert "origin.git" not in traces(tmp_path)
    laptop("sync")
    assert traces(tmp_path) == []


def test_your_own_earlier_work_that_the_deleting_machine_never_saw_goes_too(pair, tmp_path):
    laptop, desktop = share(pair)
    desktop("note", "task", f"A pushed {WORD}", "--thread", "garden")
    desktop("sync")
    session = start("codex", desktop.folder).prompt(f"Water the {WORD}.").reply("Watered.")
    desktop("pause", "garden", "--session", session.id)
    laptop("delete", "garden", "--yes")
    sync_all(laptop, desktop)
    desktop("pause", "--session", session.id)
    assert traces(tmp_path) == [] and desktop.threads("--all") == laptop.threads("--all") == ["docs"]


def test_what_a_colleague_added_meanwhile_is_kept_under_a_new_name(origin, tmp_path):
    mine = Machine(origin, tmp_path / "mine")
    theirs = Machine(origin, tmp_path / "theirs", "colleague@example.com")
    share((mine, theirs))
    theirs("note", "goal", "Prune the roses", "--thread", "garden")
    mine("delete", "garden", "--yes")
    mine("sync")
    assert "kept as prune-roses" in theirs("sync").stderr
    mine("sync")
    assert mine.texts("prune-roses") == theirs.texts("prune-roses") == ["Prune the roses"]
    assert traces(tmp_path) == []


def test_the_question_names_a_colleague_whose_work_would_go(origin, tmp_path):
    mine = Machine(origin, tmp_path / "mine")
    theirs = Machine(origin, tmp_path / "theirs", "colleague@example.com")
    theirs("pause", "garden", "-m", "Halfway.")
    sync_all(theirs, mine)
    asked = mine("delete", "garden", code=1).stderr
    assert "the work of colleague@example.com" in asked and "every machine" in asked


def test_a_thread_that_never_left_restarts_no_history(pair, origin):
    laptop, _ = pair
    laptop("pause", "docs", "-m", "Halfway.")
    laptop("sync", "origin")
    laptop("pause", "garden", "-m", WORD)
    laptop("delete", "garden", "--yes")
    laptop("sync")
    assert git(origin, "rev-list", "--count", ref_in(origin)) == "2"


def test_a_file_that_another_machine_exported_does_not_bring_it_back(pair):
    laptop, desktop = pair
    laptop("pause", "garden", "-m", f"Plant the {WORD}.")
    laptop("export", "garden", "--layout", "context")
    git(laptop.folder, "add", ".")
    git(laptop.folder, "commit", "-qm", "Export the garden")
    laptop("delete", "garden", "--yes")
    sync_all(laptop, desktop)
    git(desktop.folder, "pull", "-q", laptop.folder)
    desktop("import")
    assert desktop.threads("--all") == []


@pytest.mark.sample(1)
@needs_fork
@pytest.mark.parametrize("killed", [0, 1], ids=["sending", "fetching"])
def test_a_killed_sync_of_a_deletion_is_finished_by_the_next(pair, tmp_path, tmp_path_factory, killed):
    laptop, desktop = share(pair)
    laptop("delete", "garden", "--yes")
    if killed:
        laptop("sync")
    for point in kills(("-C", pair[killed].folder, "sync"), tmp_path, tmp_path_factory.mktemp("spare"), 2):
        laptop("sync")
        desktop("sync")
        assert traces(tmp_path) == [] and desktop.threads("--all") == ["docs"], point
