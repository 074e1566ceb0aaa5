"""Which projects share a key on a remote."""

import pytest

from earmark.store.location import locate
from earmark.sync import key
from tests.support import commit, git
from tests.sync.machines import Machine, ref_in


@pytest.fixture
def team(tmp_path):
    git(tmp_path, "init", "-q", "--bare", "team.git")
    return tmp_path / "team.git"


def from_starter(starter, name, *, has_origin=True):
    """Return a new project with a commit of its own, and a thread."""
    machine = Machine(starter, starter.with_name(name))
    git(machine.folder, "remote", "remove", "origin")
    commit(machine.folder, f"{name}.py")
    git(starter.parent, "clone", "-q", "--bare", name, f"{name}-code.git")
    if has_origin:
        git(machine.folder, "remote", "add", "origin", f"../{name}-code.git")
    machine("pause", "launch", "-m", f"Deploy to {name}-prod.")
    return machine


@pytest.mark.parametrize("has_origin", [True, False], ids=["with origins", "without"])
def test_projects_from_one_starter_stay_apart_and_each_clone_finds_its_own(origin, team, has_origin):
    names = ["acme", "globex"]
    for name in names:
        from_starter(origin, name, has_origin=has_origin)("sync", team)
    for name in names:
        clone = Machine(origin.with_name(f"{name}-code.git"), origin.with_name(f"{name}-clone"))
        clone("sync", team)
        assert clone.brief_has(names, "launch") == [name]


def test_origins_tell_projects_apart_that_have_no_commit_of_their_own(pair, team):
    for machine, name in zip(pair, ["acme", "globex"], strict=True):
        git(machine.folder, "remote", "set-url", "origin", f"git@example.com:me/{name}.git")
        machine("sync", team)  # Neither has anything to push yet.
        machine("pause", name, "-m", "Halfway.")
    assert "kept apart" not in pair[0]("sync").stderr
    assert "kept apart" in pair[1]("sync").stderr
    assert pair[1].threads() == ["globex"]


def test_a_fork_joins_by_the_key_that_the_warning_gives(pair, team):
    laptop, fork = pair
    git(fork.folder, "remote", "set-url", "origin", "git@example.com:me/fork.git")
    laptop("pause", "vat", "-m", "Halfway.")
    shared = laptop.json("sync", team)["project"]
    assert f"--project {shared}`" in fork("sync", team).stderr
    fork("sync", "--project", shared)
    assert fork.json("sync")["project"] == shared and fork.threads() == ["vat"]


@pytest.mark.parametrize("is_ahead", [False, True], ids=["at the same commit", "with commits not pushed"])
def test_a_new_clone_joins_a_history_that_names_no_origin(pair, team, monkeypatch, is_ahead):
    laptop, desktop = pair
    if is_ahead:
        commit(laptop.folder, "order.py")
    laptop("pause", "vat", "-m", "Halfway.")
    with monkeypatch.context() as patch:
        patch.setattr(key, "origin_digest", lambda location: "")
        laptop("sync", team)
    desktop("sync", team)
    first_commit = git(laptop.folder, "rev-list", "--max-parents=0", "HEAD")
    assert desktop.threads() == ["vat"] and ref_in(team) == f"refs/earmark/{first_commit[:16]}"


def test_an_origin_is_the_same_however_its_address_is_spelled(repo):
    git(repo, "remote", "add", "origin", "unset")
    digests = set()
    for url in (
        "git@example.com:Me/shop.git",
        "https://example.com/me/shop",
        "https://me:token@example.com/me/shop.git/",
        "ssh://git@example.com:2222/me/shop.git",
    ):
        git(repo, "remote", "set-url", "origin", url)
        digests.add(key.origin_digest(locate(repo, print)))
    assert len(digests) == 1
