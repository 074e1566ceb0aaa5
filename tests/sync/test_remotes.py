"""Remotes of different kinds, and the settings that reach them."""

import subprocess
import sys

import pytest

from earmark.agents.codex.setup import _SERVER_VARIABLES
from tests.support import git
from tests.sync.machines import ref_in, sync_all

SECRET = "Walrus-Marmalade-Tuesday"
needs_sh = pytest.mark.skipif(sys.platform == "win32", reason="the stand-in for ssh is a shell script")


def all_objects(repository):
    command = ["git", "cat-file", "--batch-all-objects", "--batch"]
    return subprocess.run(command, cwd=repository, capture_output=True, check=True).stdout


@needs_sh
def test_the_projects_own_ssh_command_and_url_rewrite_are_used(pair, origin):
    for machine in pair:
        (machine.folder / "stand-in").write_text('exec sh -c "$2"\n')
        git(machine.folder, "config", "core.sshCommand", "sh ./stand-in")
        git(machine.folder, "config", "ssh.variant", "simple")
        git(machine.folder, "config", f"url.host.invalid:{origin.parent}/.insteadOf", "team:")
    pair[0]("pause", "vat", "-m", "Here.")
    for machine in pair:
        machine("sync", f"team:{origin.name}")
    assert pair[1].threads() == ["vat"]


def test_a_named_remote_is_synced_at_its_push_url(pair, origin):
    laptop, _ = pair
    git(origin.parent, "init", "-q", "--bare", "writable.git")
    git(laptop.folder, "config", "remote.origin.pushurl", origin.with_name("writable.git"))
    for message in ("Here.", "There."):
        laptop("pause", "vat", "-m", message)
        laptop("sync", "origin")
    assert ref_in(origin.with_name("writable.git")) and not ref_in(origin)


def test_a_remote_may_use_sha_256_and_the_next_one_sha_1(pair, origin):
    laptop, desktop = pair
    git(origin.parent, "init", "-q", "--bare", "--object-format=sha256", "new.git")
    laptop("pause", "vat", "-m", f"Try {SECRET}.")
    laptop("pause", "vat", "-m", "Here.")
    laptop("forget", "--match", SECRET, "--purge")
    for machine in pair:
        machine("sync", origin.with_name("new.git"))
    assert desktop.threads() == ["vat"]
    desktop("sync", "origin")
    assert ref_in(origin)


def test_codex_hands_its_mcp_server_what_ssh_needs():
    assert {"SSH_AUTH_SOCK", "GIT_SSH_COMMAND"} <= set(_SERVER_VARIABLES)


@pytest.mark.parametrize("is_packed", [False, True], ids=["loose", "packed"])
def test_a_purge_deletes_a_folders_old_objects_and_none_of_the_users(pair, origin, is_packed):
    laptop, _ = pair
    git(origin, "config", "core.logAllRefUpdates", "always")
    for message in (f"Try {SECRET}.", "Here."):
        laptop("pause", "vat", "-m", message)
        laptop("sync", "origin")
    git(origin, "commit-tree", "-m", "An unreachable commit", "HEAD^{tree}")
    if is_packed:
        git(origin, "gc", "-q")
    laptop("forget", "--match", SECRET, "--purge")
    sync_all(*pair)
    assert SECRET.encode() not in all_objects(origin) and b"An unreachable commit" in all_objects(origin)
    git(origin, "fsck")
