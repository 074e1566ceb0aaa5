"""Seeded worktrees in every state that git allows, and a full picture of one."""

import os
import random
import shutil
import subprocess
import sys

from tests.support import git

NAMES = ["a.py", "lib", "b c.txt", "-n", "é.md", "배", "a[1]", "#x", "deep", ".hidden"]
if sys.platform == "linux":
    NAMES += ['q"uote', "back\\slash", "new\nline", "tab\t", ":(top)", "*", "A.py", os.fsdecode(b"caf\xe9")]
STATES = ("branch", "detached", "merge", "empty")


def picture(folder):
    """Return the files with their modes, the index, the branch and the commit."""
    ask = lambda *words: subprocess.run(["git", *words], cwd=folder, capture_output=True).stdout  # noqa: E731
    return {
        "files": {
            str(file.relative_to(folder)): os.readlink(file)
            if file.is_symlink()
            else (file.read_bytes(), bool(file.stat().st_mode & 0o100))
            for file in _files(folder)
        },
        "index": ask("ls-files", "-sz"),
        "branch": ask("branch", "--show-current"),
        "head": ask("rev-parse", "-q", "--verify", "HEAD"),
    }


class Generator:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.state = STATES[seed % len(STATES)]

    def history(self, folder):
        """Make the commits that both clones have."""
        git(folder, "init", "-q")
        if self.state != "empty":
            self._commit(folder, 12)

    def work(self, folder):
        if self.state != "empty":
            git(folder, "checkout", "-q", *(["--detach"] if self.state == "detached" else ["-b", "fix/é"]))
            for _ in range(self.random.randrange(3)):
                self._commit(folder, 4)
        if self.state == "merge":
            self._conflict(folder)
        else:
            self._edit(folder, 6)
            git(folder, "add", "-A")
        self._edit(folder, 6)
        (folder / "last").write_bytes(b"so that there is always some work\n")

    def _conflict(self, folder):
        git(folder, "branch", "other")
        for branch in ("other", "fix/é"):
            git(folder, "checkout", "-q", branch)
            (folder / "both").write_text(branch, encoding="utf-8")
            (folder / f"only-{branch[0]}").write_text("x")
            self._commit(folder, 0)
        assert subprocess.run(["git", "merge", "other"], cwd=folder, capture_output=True).returncode == 1

    def _commit(self, folder, edits):
        self._edit(folder, edits)
        git(folder, "add", "-A")
        git(folder, "commit", "-qm", "Change things", "--allow-empty")

    def _edit(self, folder, edits):
        for _ in range(edits):
            action = self.random.choice(["new", "new", "link", "edit", "delete", "rename", "mode", "folder"])
            old = self.random.choice(_files(folder) or [None])
            if action == "link":
                self._free_path(folder).symlink_to(self.random.choice(["a.py", "../outside", "lib", "é"]))
            elif action == "new" or not old or (old.is_symlink() and action in ("edit", "mode")):
                self._free_path(folder).write_bytes(self._bytes())
            elif action == "edit":
                old.write_bytes(old.read_bytes() + self._bytes())
            elif action == "mode":
                old.chmod(old.stat().st_mode ^ 0o111)
            elif action == "rename":
                old.rename(folder / f"renamed-{self.random.randrange(10**6)}")
            else:
                old.unlink()
                if action == "folder":
                    old.mkdir()
                    (old / "inner").write_bytes(self._bytes())

    def _free_path(self, folder):
        """Return a random path, having removed whatever stood there or in the way."""
        path = folder
        for name in self.random.choices(NAMES, k=self.random.randint(1, 3)):
            if path.is_symlink() or path.is_file():
                path.unlink()
            path.mkdir(exist_ok=True)
            path /= name
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        path.unlink(missing_ok=True)
        return path

    def _bytes(self):
        return self.random.choice(
            [b"", b"one\r\ntwo\r\n", b"no newline", b"line\n" * 9, self.random.randbytes(300)]
        )


def _files(folder):
    found = [file for file in folder.rglob("*") if ".git" not in file.relative_to(folder).parts]
    return sorted(file for file in found if file.is_symlink() or file.is_file())
