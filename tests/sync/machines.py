"""Clones of one project, and the remote between them."""

import re
import tempfile
from pathlib import Path

from tests.support import Earmark, git


class Machine(Earmark):
    """A clone, and earmark in it."""

    def __init__(self, origin, folder, email="dev@example.com"):
        git(folder.parent, "clone", "-q", origin, folder)
        git(folder, "config", "user.email", email)
        self.folder = folder

    def __call__(self, *arguments, **options):
        return super().__call__("-C", self.folder, *arguments, **options)

    def brief(self, *arguments):
        """Without its age, since a minute may pass between two briefs that a test compares."""
        return re.sub(
            r"(paused|last active) (just now|\d+ \w+ ago)", r"\1", super().brief(*arguments), count=1
        )


def sync_all(*machines):
    for machine in (*machines, *machines):
        machine("sync", "origin")


def ref_in(origin):
    return git(origin, "for-each-ref", "--format=%(refname)", "refs/earmark")


def check_out_history(origin):
    """Check out every commit of the synced history, and return the folder that holds them."""
    folder = Path(tempfile.mkdtemp(dir=origin.parent))
    for number, revision in enumerate(git(origin, "rev-list", ref_in(origin)).split()):
        git(origin, "worktree", "add", "-q", "--detach", folder / str(number), revision)
    return folder
