import pytest

from tests.support import git, store_of


def objects(machine):
    return git(store_of(machine.folder) / "work.git", "cat-file", "--batch-all-objects", "--batch-check")


def test_archive_keeps_work_that_is_not_committed(paused):
    git(paused.folder, "stash", "-u")
    assert paused.json("archive", "--days", "0")["work_dropped"] == 0
    assert "Restored" in paused("restore").stdout


def test_archive_drops_committed_work_and_says_what_it_freed(paused):
    size = paused.json("doctor")["work_bytes"]
    assert size and "Saved work takes" in paused("doctor").stdout
    git(paused.folder, "add", "-A")
    git(paused.folder, "commit", "-qm", "Done")
    assert "Would drop 1 save" in paused("archive", "--dry-run").stdout and objects(paused)
    assert f"which freed {size / 1024:.1f} KiB" in paused("archive").stdout
    assert not objects(paused) and "was committed" in paused.brief("vat")
    assert "dropped that work" in paused("restore", code=1).stderr


def test_an_earlier_draft_goes_only_once_it_is_old(paused):
    (paused.folder / "new.py").write_text("final\n")
    paused("pause", "-m", "Nearly.")
    git(paused.folder, "add", "-A")
    git(paused.folder, "commit", "-qm", "Done")
    assert paused.json("archive")["work_dropped"] == 1 and objects(paused)
    paused("archive", "--days", "0")
    assert not objects(paused)


@pytest.mark.parametrize(("text", "kept"), [("walrus", "commits"), ("LOW = 9", "changes")])
def test_a_purge_erases_the_saved_work_that_holds_the_text(paused, text, kept):
    assert "now erased" in paused("forget", "--match", text, "--purge", "--yes").stderr
    stored = store_of(paused.folder) / "work.git"
    (ref,) = git(stored, "for-each-ref", "--format=%(refname)").split()
    assert ref.startswith(f"refs/{kept}/")
    assert len(objects(paused).splitlines()) == len(git(stored, "rev-list", "--objects", ref).splitlines())
