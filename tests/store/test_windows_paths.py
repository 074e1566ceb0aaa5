"""One project, however Windows spells its folder. Python's own rules for its paths stand in for it."""

import ntpath
from pathlib import PureWindowsPath
from types import SimpleNamespace

import pytest

from earmark.store import location


@pytest.mark.parametrize(
    ("spelling", "folder"),
    [(r"C:\x", r"C:\x"), (r"\\?\C:\x", r"C:\x"), ("C:/x/", r"C:\x"), (r"\\?\UNC\nas\all\x", r"\\nas\all\x")],
)
def test_a_long_path_is_the_plain_one(monkeypatch, spelling, folder):
    monkeypatch.setattr(location, "os", SimpleNamespace(path=SimpleNamespace(realpath=ntpath.abspath)))
    monkeypatch.setattr(location, "Path", PureWindowsPath)
    assert str(location.real(PureWindowsPath(spelling))) == folder
