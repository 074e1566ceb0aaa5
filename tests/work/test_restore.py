import pytest

from earmark.model.records import SavedWork
from earmark.project import Project
from earmark.work.changes import LINK, PLAIN, Change, Version, digest_of
from earmark.work.records import all_work
from earmark.work.repository import WorkRepository
from earmark.work.restore import offer_restore
from tests.support import commit, contents, git
from tests.work.conftest import LINES
from tests.work.trees import picture


def discard(folder):
    git(folder, "reset", "-q", "--hard")
    git(folder, "clean", "-qfd")


@pytest.mark.parametrize("command", ["stash -u", "stash", "checkout .", "clean -fd", "reset --hard HEAD~"])
def test_the_work_comes_back_as_it_was(paused, command):
    before = picture(paused.folder)
    git(paused.folder, *command.split())
    assert "Restored" in paused("restore").stdout
    assert picture(paused.folder) == before
    assert "already here" in paused("restore", "vat").stdout


def test_a_dry_run_shows_the_diff_and_changes_nothing(paused):
    discard(paused.folder)
    git(paused.folder, "reset", "-q", "--hard", "HEAD~")
    before = contents(paused.folder)
    said = paused("restore", "--dry-run").stdout
    assert "Would restore 1 commit and 3 changed files" in said and "-RATE = 21\n+RATE = 22" in said
    assert contents(paused.folder) == before


def test_if_the_base_has_moved_it_merges_three_ways(paused):
    discard(paused.folder)
    commit(paused.folder, "long.txt", LINES + "the end\n")
    assert "merged" in paused("restore").stdout
    assert (paused.folder / "long.txt").read_text() == LINES.replace("line 1\n", "line one\n") + "the end\n"


def edit(folder):
    (folder / "vat.py").write_text("mine\n")


def stage(folder):
    edit(folder)
    git(folder, "add", "vat.py")
    (folder / "vat.py").write_text("RATE = 21\n")


def hide(folder):
    git(folder, "update-index", "--assume-unchanged", "vat.py")
    edit(folder)


def ignore(folder):
    (folder / ".git/info/exclude").write_text("new.py\n")
    (folder / "new.py").write_text("mine\n")


def make_folder(folder):
    (folder / "new.py").mkdir()
    (folder / "new.py/mine").write_text("mine\n")


def conflict(folder):
    commit(folder, "vat.py", "RATE = 99\n")


@pytest.mark.parametrize("spoil", [edit, stage, hide, ignore, make_folder, conflict])
def test_it_never_overwrites_and_a_new_worktree_is_the_way_out(paused, spoil):
    saved = picture(paused.folder)
    discard(paused.folder)
    spoil(paused.folder)
    before = picture(paused.folder)
    assert "--worktree DIR" in paused("restore", code=1).stderr
    paused("restore", "--worktree", "../second")
    assert picture(paused.folder) == before
    assert picture(paused.folder.with_name("second")) == saved | {"branch": b"vat-restored\n"}


def test_a_change_of_the_users_in_another_file_stays(paused):
    discard(paused.folder)
    (paused.folder / "rates.py").write_text("mine\n")
    paused("restore")
    assert (paused.folder / "rates.py").read_text() == "mine\n" and (paused.folder / "new.py").exists()


def test_a_branch_with_other_commits_keeps_them(paused):
    saved = picture(paused.folder)
    discard(paused.folder)
    git(paused.folder, "reset", "-q", "--hard", "main")
    commit(paused.folder, "other.py")
    tip = git(paused.folder, "rev-parse", "vat")
    assert "Branch vat has other commits now" in paused("restore").stdout
    assert picture(paused.folder) == saved | {"branch": b"vat-restored\n"}
    assert git(paused.folder, "rev-parse", "vat") == tip


def test_files_only_leaves_head_where_it_is(paused):
    discard(paused.folder)
    git(paused.folder, "checkout", "-q", "main")
    paused("restore", "--files-only")
    assert git(paused.folder, "branch", "--show-current") == "main" and (paused.folder / "new.py").exists()


def test_a_snapshot_gives_the_work_as_it_was_then(laptop):
    first = laptop.json("pause", "vat", "-m", "One.")["snapshot"]
    before = picture(laptop.folder)
    (laptop.folder / "new.py").write_text("later\n")
    laptop("pause", "-m", "Two.")
    discard(laptop.folder)
    laptop("restore", first)
    assert picture(laptop.folder) == before


def test_the_users_hooks_do_not_run(paused):
    discard(paused.folder)
    git(paused.folder, "checkout", "-q", "main")
    hook = paused.folder / ".git/hooks/post-checkout"
    hook.write_text("#!/bin/sh\ntouch ran\n")
    hook.chmod(0o755)
    paused("restore")
    assert not (paused.folder / "ran").exists()


@pytest.mark.parametrize("path", ["../out", ".git/hooks/x", "a/.GIT/x", ".git./x", "link/out", "mine/out"])
def test_saved_work_cannot_write_outside_the_worktree(paused, tmp_path, path):
    discard(paused.folder)
    (paused.folder / "mine").symlink_to("..")
    changes = [Change("link", index=Version(LINK, b".."), file=Version(LINK, b".."))]
    changes.append(Change(path, file=Version(PLAIN, b"planted")))
    project = Project(paused.folder)
    last = all_work(project)[-1]
    fields = {"snapshot": last.snapshot, "machine": "other", "branch": "vat", "head": last.head}
    with project.writing():
        work = project.record(SavedWork, last.thread, changes=digest_of(changes), files=2, **fields)
    WorkRepository(project.store).write_changes(work.changes_ref, changes)
    before = picture(paused.folder)
    paused("restore", code=1)
    assert picture(paused.folder) == before
    assert not (tmp_path / "out").exists() and not (paused.folder / ".git/hooks/x").exists()


@pytest.mark.parametrize("answer", [True, False])
def test_resuming_in_an_agent_restores_only_if_the_user_agrees(paused, answer):
    discard(paused.folder)
    project = Project(paused.folder)
    offer_restore(project, project.active, "", tell=print, ask=lambda question: answer)
    assert (paused.folder / "new.py").exists() == answer
