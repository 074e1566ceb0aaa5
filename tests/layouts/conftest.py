"""A project with the command line at hand, and copies of the layout fixtures on request."""

import json
import os
import shutil
from datetime import datetime
from pathlib import Path

import pytest

from earmark.conversation.contents import Contents
from earmark.project import Project
from earmark.threads.names import named
from tests.layouts.support import FIXTURES


class LayoutProject:
    def __init__(self, root, earmark):
        self.root, self.run = root, earmark
        self.today = f"{datetime.now().astimezone():%Y-%m-%d}"

    def has(self, *layouts, keep=False):
        for name in layouts:
            shutil.copytree(FIXTURES / name, self.root, dirs_exist_ok=True)
        for path in self.root.rglob("*.*"):
            os.utime(path, (1_700_000_000, 1_700_000_000))
        return self.keeps(*layouts) if keep else self

    def keeps(self, *layouts):
        if "aisdlc" in layouts:
            (self.root / ".ai-workspace").mkdir(exist_ok=True)
        self.write(".earmark.toml", f"[layouts]\nkeep = {json.dumps(layouts)}\n")
        return self

    def pause(self, thread, *flags, code=0, **notes):
        return self.run("pause", thread, "--notes", "-", *flags, stdin=json.dumps(notes), code=code)

    def thread(self, name):
        return named(Project(self.root), name)

    def items(self, thread, kind=None):
        return [
            item
            for item in Contents(Project(self.root), self.thread(thread)).items
            if kind in (None, item.kind)
        ]

    def texts(self, thread, kind=None):
        return [item.text for item in self.items(thread, kind)]

    def files(self, pattern="**/*"):
        found = (path.relative_to(self.root) for path in self.root.glob(pattern) if path.is_file())
        return sorted(path.as_posix() for path in found if ".git" not in path.parts)

    def newest(self, pattern):
        """Compares names without their suffixes, so that `x-1.md` comes after `x.md`."""
        return max(self.files(pattern), key=lambda name: os.path.splitext(name)[0])

    def read(self, pattern):
        return (self.root / self.newest(pattern)).read_text(encoding="utf-8")

    def write(self, name, text):
        path = Path(self.root, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.unlink(missing_ok=True)
        path.write_text(text, encoding="utf-8", newline="")
        return path

    def edit(self, pattern, old, new):
        assert old in self.read(pattern)
        self.write(self.newest(pattern), self.read(pattern).replace(old, new))

    def contents(self, *, store=False):
        top = self.root / ".git/earmark/records" if store else self.root
        return {
            path: path.read_bytes()
            for path in top.rglob("*")
            if path.is_file() and (store or ".git" not in path.parts)
        }


@pytest.fixture
def project(repo, earmark):
    return LayoutProject(repo, earmark)


@pytest.fixture
def terminal(monkeypatch):
    """Questions are asked, and answered from standard input."""
    for module in ("commands.wrapup", "layout_options"):
        monkeypatch.setattr(f"earmark.cli.{module}.can_ask", lambda: True)


@pytest.fixture
def fail_writing(monkeypatch):
    """Makes the write of every file with that in its name fail."""
    replace = os.replace

    def arrange(part, error):
        def failing(source, target):
            if part in Path(target).name:
                raise error
            replace(source, target)

        monkeypatch.setattr(os, "replace", failing)

    return arrange
