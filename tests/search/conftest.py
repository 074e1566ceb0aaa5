from pathlib import Path

import pytest


def indexes():
    return Path.home() / ".local/share/earmark/search"


def index_file():
    (path,) = indexes().glob("*.sqlite")
    return path


@pytest.fixture
def hits(earmark):
    return lambda *arguments, key="excerpt": [hit[key] for hit in earmark.json("search", *arguments)]
