import random
import subprocess
import sys

import pytest

from tests.support import commit, contents, git, holding, store_of
from tests.work.trees import picture

TOKEN = "ghp_" + "aB3dE5gH7jK9mN1pQ3sT5vW7yZ9bC1dE3fG5"


def test_a_pause_says_what_it_saved_and_touches_nothing_of_the_users(laptop):
    def users_files():
        return {file: data for file, data in contents(laptop.folder).items() if "earmark" not in file.parts}

    before = users_files()
    assert (
        "Saved the work: 3 changed files and 1 unpushed commit." in laptop("pause", "vat", "-m", "x").stdout
    )
    assert users_files() == before
    git(store_of(laptop.folder) / "work.git", "fsck", "--full")


def test_unchanged_work_adds_nothing(paused):
    def stored():
        return {
            **contents(store_of(paused.folder) / "work.git"),
            **contents(store_of(paused.folder) / "records"),
        }

    before = stored()
    assert "The work is already saved" in paused("pause").stdout
    assert stored() == before


def test_a_pause_with_no_new_turn_still_saves_an_edit(paused):
    (paused.folder / "new.py").write_text("second\n")
    paused("pause")
    (paused.folder / "new.py").unlink()
    paused("restore")
    assert (paused.folder / "new.py").read_text() == "second\n"


def test_the_users_gc_loses_nothing(paused):
    folder, before = paused.folder, picture(paused.folder)
    for command in (
        "reset --hard",
        "clean -fd",
        "checkout main",
        "branch -D vat",
        "reflog expire --expire=now --all",
    ):
        git(folder, *command.split())
    git(folder, "gc", "-q", "--prune=now")
    paused("restore")
    assert picture(folder) == before


def test_what_is_left_out_is_named(laptop):
    folder = laptop.folder
    (folder / "run.log").write_text("ignored")
    (folder / "keys.txt").write_text(f"token {TOKEN}\n")
    (folder / "big.bin").write_bytes(bytes(10 * 2**20 + 1))
    git(folder, "clone", "-q", "../origin.git", "inner")
    said = laptop("pause", "vat", "-m", "x").stdout
    for words in (
        "3 changed files",
        "run.log",
        "keys.txt (untracked, with a secret)",
        "big.bin (over 10 MiB)",
        "inner/ (a submodule",
    ):
        assert words in said


def test_a_binary_file_is_left_out_only_for_a_secret_in_its_text(laptop):
    (laptop.folder / "photo.bin").write_bytes(random.Random(1).randbytes(10**7))
    (laptop.folder / "app.db").write_bytes(b"\0\xff" + TOKEN.encode() + b"\0")
    assert laptop.json("pause", "vat", "-m", "x")["work"]["left_out"] == ["app.db (untracked, with a secret)"]


def test_a_file_that_was_untracked_and_ignored_is_not_saved(laptop):
    (laptop.folder / ".gitignore").write_text("rates.py\n")
    git(laptop.folder, "rm", "-q", "--cached", "rates.py")
    assert "rates.py (ignored, and no longer tracked)" in laptop("pause", "vat", "-m", "x").stdout


def test_past_the_total_tracked_files_come_first(laptop, monkeypatch):
    monkeypatch.setattr("earmark.work.collect.TOTAL_LIMIT", 2000)
    (laptop.folder / "a.bin").write_bytes(bytes(1900))
    work = laptop.json("pause", "vat", "-m", "x")["work"]
    assert (work["files"], work["left_out"]) == (3, ["a.bin (past 100 MiB in all)"])


def test_the_setting_turns_it_off(laptop, home):
    (home / ".config/earmark").mkdir(parents=True)
    (home / ".config/earmark/config.toml").write_text("[work]\nsave = false\n")
    assert "work" not in laptop("pause", "vat", "-m", "x").output
    assert not (store_of(laptop.folder) / "work.git").exists()


def test_a_dry_run_writes_nothing(laptop):
    assert "Would save the work: 3" in laptop("pause", "vat", "-m", "x", "--dry-run").stdout
    assert not store_of(laptop.folder).exists()


def test_outside_git_a_pause_says_that_files_are_not_saved(earmark):
    assert "Files are not saved: this folder is not in a git" in earmark("pause", "vat", "-m", "x").stdout


def test_a_failure_to_save_the_work_is_reported_and_the_pause_stands(laptop):
    store_of(laptop.folder).mkdir()
    (store_of(laptop.folder) / "work.git").write_text("in the way")
    assert "Files are not saved: " in laptop("pause", "vat", "-m", "Halfway.").stdout
    assert holding(store_of(laptop.folder) / "records", "Halfway.")


def test_with_no_remote_the_commits_that_main_lacks_are_saved(repo, earmark):
    git(repo, "checkout", "-qb", "vat")
    commit(repo, "rates.py")
    assert earmark.json("pause", "vat", "-m", "x")["work"]["commits"] == 1


@pytest.mark.parametrize("clone", ["shop", "desktop"])
def test_a_clean_tree_costs_no_other_git_process_and_no_import(pair, earmark, tmp_path, monkeypatch, clone):
    earmark("-C", tmp_path / clone, "note", "task", "Make the store", "--thread", "vat")
    monkeypatch.setenv("GIT_TRACE", str(tmp_path / "trace"))
    command = [sys.executable, "-X", "importtime", "-m", "earmark", "pause", "vat", "-m", "x"]
    imports = subprocess.run(command, cwd=tmp_path / clone, capture_output=True, text=True, check=True).stderr
    ran = [
        line.split("built-in: git ")[1].split()[0] for line in (tmp_path / "trace").read_text().splitlines()
    ]
    assert sorted(name for name in ran if name != "config") == ["log", "status"]
    loaded = {line.split()[-1] for line in imports.splitlines() if "earmark.work." in line}
    assert loaded == {"earmark.work.records", "earmark.work.save"}


def test_parking_another_thread_does_not_give_it_this_tree(paused):
    git(paused.folder, "stash", "-u")
    (paused.folder / "other.py").write_text("another job\n")
    paused("pause", "labels", "-m", "Something else.")
    paused("pause", "vat", "--status", "parked")
    assert "it is in `stash@{0}`" in paused.brief("vat")


def test_the_tree_of_another_branch_is_not_saved_with_the_thread(paused):
    git(paused.folder, "checkout", "-qb", "other", "main")
    assert "Files are not saved: the thread is on branch vat, but other is" in paused("pause").stdout


def test_work_that_was_taken_along_to_a_new_branch_is_saved(paused):
    git(paused.folder, "checkout", "-qb", "other")
    assert "Saved the work" in paused("pause").stdout


def test_work_in_a_sha256_repository_comes_back(tmp_path, earmark, monkeypatch):
    git(tmp_path, "init", "-q", "--object-format=sha256", "modern")
    monkeypatch.chdir(folder := tmp_path / "modern")
    commit(folder, "vat.py")
    git(folder, "checkout", "-qb", "vat")
    commit(folder, "rates.py")
    git(folder, "mv", "vat.py", "tax.py")
    before = picture(folder)
    earmark("pause", "vat", "-m", "Halfway.")
    git(folder, "reset", "-q", "--hard", "main")
    earmark("restore")
    assert picture(folder) == before
