"""Files that were exported from format 1, whose rules, goals and decisions were inferred."""

import shutil

import pytest

from tests.layouts.support import FIXTURES
from tests.support import store_of

EXPORTS = FIXTURES.parent / "format-1-exports"
CONTEXT = "CONTEXT-calendar-llm.md"
RULE = "Don't edit anything in data/, that's the operator's feed."


@pytest.fixture
def upgraded(project):
    shutil.copytree(FIXTURES.parent / "format-1/store", store_of(project.root))
    shutil.copytree(EXPORTS, project.root, dirs_exist_ok=True)
    return project


def test_they_import_nothing_into_the_thread_that_they_came_from(upgraded):
    report = upgraded.run.json("import", ".")
    assert [(file["thread"], file["counts"]) for file in report["files"]] == [("calendar", {})] * 4


def test_an_edit_adds_only_the_edited_line(upgraded):
    upgraded.run("import", CONTEXT)
    upgraded.edit(CONTEXT, "old Raspberry Pi", "new Raspberry Pi")
    assert upgraded.run.json("import", CONTEXT)["files"][0]["counts"] == {"rule": 1}


def test_deleting_an_inferred_line_leaves_the_conversation_whole(upgraded):
    upgraded.run("import", CONTEXT)
    upgraded.edit(CONTEXT, f"- [constraint] {RULE}\n", "")
    upgraded.run("import", CONTEXT)
    assert upgraded.run.brief_has([RULE], "calendar")


def test_the_next_export_has_none_of_the_guesses(upgraded):
    upgraded.run("import", CONTEXT)
    upgraded.run("export", "calendar", "--layout", "context")
    text = upgraded.read(".context/**/CONTEXT*")
    assert "\ngoal:\n" in text and "decisions:\nthinking:" in text and "[constraint]" not in text
    assert "Stopped: Asked, and not finished: Now fix the calendar export" in text
