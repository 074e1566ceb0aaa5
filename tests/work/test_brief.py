import pytest

from tests.support import ago, git
from tests.transcripts import start


def top(machine):
    return machine.brief("vat").split("\n\n")[0]


@pytest.mark.parametrize(
    ("commands", "said"),
    [
        ([], "\nThe work (3 changed files and 1 unpushed commit) is here as it was."),
        (["checkout long.txt"], "has changed since: long.txt."),
        (["add -A", "commit -m Done"], "is committed."),
        (["add -A", "commit -m Done", "rm new.py"], "is committed, and has changed since."),
        (["add -A", "commit -m Done", "checkout main"], "is committed, but not on this branch."),
        (["stash -u"], "it is in `stash@{0}`"),
        (["stash"], "it is in `stash@{0}`"),
        (["stash", "stash -u"], "is not in this tree"),
        (["reset --hard", "clean -fd"], "is not in this tree; `earmark restore vat` has it."),
    ],
)
def test_the_top_of_the_brief_says_where_the_work_is(paused, commands, said):
    for command in commands:
        git(paused.folder, *command.split())
    assert said in top(paused)


def test_from_another_worktree_it_names_the_one_that_has_the_work(paused, earmark):
    git(paused.folder, "worktree", "add", "-q", "../second", "main")
    brief = earmark("-C", paused.folder.with_name("second"), "brief", "vat").stdout
    assert f"is in the worktree at {paused.folder}." in brief


def test_a_later_pause_of_a_clean_tree_ends_the_warning(paused):
    git(paused.folder, "stash", "-u")
    paused("pause", "-m", "That was a dead end.")
    assert "The work" not in top(paused)


def test_a_test_result_says_when_its_code_is_gone(laptop):
    session = start("claude", laptop.folder, at=ago(minutes=30)).prompt("Round VAT.")
    session.run("pytest", "3 passed in 0.1s").reply("Done.")
    laptop("pause", "vat")
    assert laptop.brief_has(["3 passed", "code that it ran on"], "vat") == ["3 passed"]
    git(laptop.folder, "stash", "-u")
    assert "The code that it ran on is not in this tree." in laptop.brief("vat")
