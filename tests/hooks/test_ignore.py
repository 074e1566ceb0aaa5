"""Which folders `ignore` covers."""

import subprocess

import pytest

from earmark.hooks.settings import HookSettings, load_settings
from earmark.model.errors import EarmarkError


def ignores(entry, folder):
    return HookSettings([str(entry)], {}).ignores(str(folder))


@pytest.mark.parametrize(
    ("entry", "folder", "is_covered"),
    [
        ("clients", "clients/acme/src", True),
        ("clients/", "clients", True),
        ("clients", "clients-old", False),
        ("clients/*", "clients/acme/src", True),
        ("clients/*", "clients/.hidden", True),
        ("cl*", "shop/clients", False),
        ("clients/ac?e", "clients/acme", True),
        ("clients/[a-c]*", "clients/zenith", False),
        ("**/private", "private", True),
        ("**/private", "a/b/private/src", True),
        ("**/private", "a/not-private", False),
        ("clients/**", "clients", True),
        ("[old] work", "[old] work/src", True),
    ],
)
def test_an_entry_covers_the_folders_that_it_matches_and_all_below(tmp_path, entry, folder, is_covered):
    assert ignores(f"{tmp_path}/{entry}", tmp_path / folder) == is_covered


def test_a_pattern_covers_the_target_of_a_link_that_it_matches(tmp_path):
    (tmp_path / "disk").mkdir()
    (tmp_path / "clients").mkdir()
    (tmp_path / "clients/acme").symlink_to(tmp_path / "disk")
    assert ignores(tmp_path / "clients/*", tmp_path / "disk/src")


@pytest.mark.parametrize("wildcard", ["", "*"])
def test_a_worktree_elsewhere_is_covered_with_its_repository(repo, tmp_path, wildcard):
    worktree = tmp_path / "elsewhere" / "fix"
    subprocess.run(["git", "-C", repo, "worktree", "add", "-q", worktree], check=True)
    assert ignores(f"{repo}{wildcard}", worktree / "src")
    assert not ignores(worktree, repo)


@pytest.mark.parametrize("entry", ["~/clients/{acme,zenith}", "~/clients/$CLIENT"])
def test_what_only_a_shell_would_expand_is_refused(configure, entry):
    configure(f"ignore = ['{entry}']")
    with pytest.raises(EarmarkError, match="only a shell"):
        load_settings()
