"""The engine knows no layout by name."""

import ast
from pathlib import Path

import pytest

import earmark
from earmark.layouts import LAYOUTS, load_layout

SOURCE = Path(earmark.__file__).parent


@pytest.mark.parametrize("name", LAYOUTS)
def test_a_layout_is_named_as_in_the_table(name):
    assert load_layout(name).name == name


def test_neither_the_engine_nor_the_command_line_names_a_layout():
    names = LAYOUTS.keys() - {"context"}  # Also an ordinary word, and a part of `--include`.
    engine = [path for path in SOURCE.glob("layouts/*.py") if path.stem not in (*LAYOUTS, "__init__")]
    for path in [*engine, *SOURCE.glob("layouts/formats/*.py"), *SOURCE.glob("cli/**/*.py")]:
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Constant):
                assert node.value not in names, path
            elif isinstance(node, ast.ImportFrom):
                assert names.isdisjoint([*node.module.split("."), *(one.name for one in node.names)]), path
