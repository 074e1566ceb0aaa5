import pytest

from tests.support import commit, git, store_of
from tests.sync.machines import Machine
from tests.work.test_save import TOKEN
from tests.work.trees import Generator, picture


@pytest.fixture
def drive(tmp_path):
    (tmp_path / "drive").mkdir()
    return tmp_path / "drive"


def work_on(drive):
    return git(drive / "earmark.git", "for-each-ref", "refs/earmark-work").splitlines()


@pytest.mark.sample(4)
@pytest.mark.parametrize("seed", range(120))
def test_any_tree_comes_back_byte_for_byte_on_another_clone(tmp_path, drive, seed):
    generator, origin = Generator(seed), tmp_path / "origin"
    origin.mkdir()
    generator.history(origin)
    laptop, desktop = Machine(origin, tmp_path / "laptop"), Machine(origin, tmp_path / "desktop")
    generator.work(laptop.folder)
    saved = picture(laptop.folder)
    laptop("pause", "vat", "-m", "Halfway.")
    laptop("sync", drive, "--project", "shop", "--work")
    desktop("sync", drive, "--project", "shop")
    said = desktop("restore").stdout
    restored = picture(desktop.folder)
    if generator.state == "merge":
        assert "Not saved: the state of the merge" in said
        del saved["index"], restored["index"]
    assert restored == saved


def test_without_the_flag_no_code_leaves_and_the_brief_names_the_machine(paused, desktop, drive):
    assert "next machine will lack" in paused("sync", drive).stderr
    desktop("sync", drive)
    brief = desktop.brief("vat")
    assert not work_on(drive) and "is only on machine" in brief and "is gone" not in brief
    assert "sync --work" in desktop("restore", code=1).stderr


def test_the_flag_is_remembered_and_fetched_work_is_not_applied(paused, desktop, drive):
    said = paused("sync", drive, "--work")
    assert "This sends code" in said.stderr and "will lack" not in said.stderr
    before = picture(desktop.folder)
    assert "earmark restore vat" in desktop("sync", drive).stdout
    desktop("resume", "vat")
    assert picture(desktop.folder) == before
    for text, flags, sent in (("second", [], ["vat"]), ("third", ["--no-work"], [])):
        (paused.folder / "new.py").write_text(text)
        paused("pause")
        assert list(paused.json("sync", *flags)["work"]["sent"]) == sent


def test_a_dry_run_sends_and_remembers_nothing(paused, drive):
    assert "Would send the work of vat" in paused("sync", drive, "--work", "--dry-run").stdout
    paused("sync", drive)
    assert not work_on(drive)


@pytest.mark.parametrize("place", ["file", "index", "commit", "message"])
def test_work_with_a_secret_stays_and_the_place_is_named(laptop, drive, place):
    folder = laptop.folder
    (folder / "rates.py").write_text("LOW = 8\n" if place == "message" else f"KEY = '{TOKEN}'\n")
    if place != "file":
        git(folder, "add", "rates.py")
        if place != "index":
            git(folder, "commit", "-qm", f"Use {TOKEN}" if place == "message" else "Use the key")
        (folder / "rates.py").write_text("LOW = 9\n")
    laptop("pause", "vat", "-m", "Halfway.")
    said = laptop("sync", drive, "--work").stderr
    assert f"a secret was found in {'the message' if place == 'message' else 'rates.py'}" in said
    assert TOKEN not in said and not work_on(drive)


@pytest.mark.parametrize(("name", "withheld"), [("git-crypt", {"vat": ["new.py"]}), ("lfs", {})])
def test_a_file_that_git_would_encrypt_does_not_leave_as_plain_text(laptop, drive, name, withheld):
    (laptop.folder / ".gitattributes").write_text(f"new.py filter={name}\n")
    laptop("pause", "vat", "-m", "Halfway.")
    assert laptop.json("sync", drive, "--work")["work"]["withheld"] == withheld
    assert bool(work_on(drive)) == (not withheld)


def test_a_secret_that_is_pushed_already_stops_nothing(laptop, drive):
    commit(laptop.folder, "keys.py", f"KEY = '{TOKEN}'\n")
    git(laptop.folder, "push", "-q", "origin", "vat")
    (laptop.folder / "keys.py").write_text(f"KEY = '{TOKEN}'\nOTHER = 1\n")
    laptop("pause", "vat", "-m", "Halfway.")
    assert list(laptop.json("sync", drive, "--work")["work"]["sent"]) == ["vat"]


def test_work_on_a_commit_that_was_not_fetched_says_to_fetch(laptop, desktop, drive):
    git(laptop.folder, "push", "-q", "origin", "vat")
    laptop("pause", "vat", "-m", "Halfway.")
    laptop("sync", drive, "--work")
    desktop("sync", drive)
    assert "git fetch" in desktop("restore", code=1).stderr
    git(desktop.folder, "fetch", "-q")
    desktop("restore")
    assert picture(desktop.folder) == picture(laptop.folder)


def test_a_purge_reaches_the_remote_and_the_other_machine(paused, desktop, drive):
    paused("sync", drive, "--work")
    desktop("sync", drive)
    paused("forget", "--match", "Walrus", "--purge", "--yes")
    paused("sync")
    desktop("sync")
    assert ["/commits/" in line for line in work_on(drive)] == [True]
    everything = ("cat-file", "--batch-all-objects", "--batch-check")
    blob = git(paused.folder, "hash-object", "new.py")
    assert blob not in git(store_of(desktop.folder) / "work.git", *everything)
    assert blob not in git(drive / "earmark.git", *everything)
    assert "A purge erased that work" in desktop("restore", code=1).stderr


def test_purged_text_that_is_still_in_a_file_is_not_sent_again(paused, drive):
    paused("forget", "--match", "Walrus", "--purge", "--yes")
    (paused.folder / "vat.py").write_text("RATE = 23\n")
    paused("pause")
    assert paused.json("sync", drive, "--work")["work"]["withheld"] == {"vat": ["new.py"]}


def test_back_on_the_first_machine_the_brief_says_that_its_tree_is_behind(paused, desktop, drive):
    paused("sync", drive, "--work")
    desktop("sync", drive, "--work")
    desktop("restore")
    (desktop.folder / "new.py").write_text("further\n")
    desktop("pause", "vat", "-m", "Nearly.")
    desktop("sync")
    paused("sync")
    assert "which has an earlier save. After `git stash -u`" in paused.brief("vat")
    git(paused.folder, "stash", "-u")
    paused("restore")
    assert picture(paused.folder) == picture(desktop.folder)
