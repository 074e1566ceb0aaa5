import shutil

from tests.support import backups, git
from tests.work.trees import picture


def clone_again(machine):
    origin = git(machine.folder, "remote", "get-url", "origin")
    shutil.rmtree(machine.folder)
    git(machine.folder.parent, "clone", "-q", origin, machine.folder.name)


def test_saved_work_outlives_the_clone(paused):
    before = picture(paused.folder)
    clone_again(paused)
    paused("restore", "vat")
    assert picture(paused.folder) == before


def test_a_purge_reaches_the_second_copy_of_the_work(paused):
    (copy,) = [folder / "work.git" for folder in backups().iterdir()]
    blob = git(paused.folder, "hash-object", "new.py")
    assert blob in git(copy, "cat-file", "--batch-all-objects", "--batch-check")
    paused("forget", "--match", "Walrus", "--purge", "--yes")
    assert blob not in git(copy, "cat-file", "--batch-all-objects", "--batch-check")
