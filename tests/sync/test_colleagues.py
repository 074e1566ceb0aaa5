"""What a sync, a brief and the other views say about who wrote what."""

import json
from pathlib import Path

import pytest

from earmark.layouts import LAYOUTS
from tests.support import Earmark, store_of
from tests.sync.machines import Machine

ANN = "ann@example.com"


@pytest.fixture
def team(origin):
    """The user's machine, and a colleague's that has just pushed a thread."""
    mine, anns = Machine(origin, origin.with_name("mine")), Machine(origin, origin.with_name("anns"), ANN)
    anns("pause", "vat", "-m", "Credit notes are a cent off")
    anns("sync", "origin")
    return mine, anns


def test_a_sync_names_the_threads_that_changed_and_who_changed_them(team):
    mine, anns = team
    assert f"\n  vat: changed by {ANN}\n" in mine("sync", "origin").stdout
    assert "changed by" not in mine("sync").stdout
    anns("wrapup", "vat", "--yes")
    anns("sync")
    assert f"vat: changed by {ANN}; it is done\n" in mine("sync").stdout


def test_the_users_other_machine_is_not_a_colleague(pair):
    laptop, desktop = pair
    laptop("pause", "vat", "-m", "Credit notes are a cent off")
    laptop("sync", "origin")
    assert "vat: changed by you\n" in desktop("sync", "origin").stdout


def test_send_says_that_the_queue_stays_on_this_machine(team):
    _, anns = team
    assert "stays on this machine" in anns("send", "vat", "Then the PDF").stdout


NOTES = {
    "goal": "Round the tax per line",
    "rules": ["Never touch the till"],
    "summary": "Invoices are rounded",
    "stopped": "Refunds are not done",
    "next": ["Round refunds"],
    "tasks": ["Tell finance"],
    "questions": ["Half up or half even"],
    "blockers": ["The rates are missing"],
    "decisions": [{"text": "Use Decimal", "why": "floats lose cents"}],
    "discoveries": ["The PDF rounds twice"],
    "dead_ends": ["Integer cents"],
}
TEXTS = [
    *("Round the tax per line", "Never touch the till", "Invoices are rounded", "Refunds are not done"),
    *("Round refunds", "Tell finance", "Half up or half even", "The rates are missing", "Use Decimal"),
    *("The PDF rounds twice", "Integer cents"),
]


@pytest.fixture
def mine(team):
    """The user's machine, with a colleague's notes of every kind and one of the user's own."""
    mine, anns = team
    anns("pause", "vat", "--notes", "-", stdin=json.dumps(NOTES))
    anns("sync")
    mine("sync", "origin")
    mine("note", "decision", "Keep the old invoices", "--thread", "vat")
    return mine


def assert_signed(text):
    for line in text.replace("\\n", "\n").splitlines():
        if any(words in line for words in TEXTS):
            assert ANN in line
        if "Keep the old invoices" in line:
            assert "@" not in line
    assert "Use Decimal" in text and "Keep the old invoices" in text


def test_every_view_names_the_colleague_on_each_of_their_notes(mine):
    first = mine.json("log", "vat")[-1]["snapshot"]
    for command in (("brief", "vat"), ("show", "vat"), ("diff", first), ("export", "vat"), ("wrapup", "vat")):
        assert_signed(mine(*command).stdout)
    assert f"from {ANN}" in mine("show", "DEC-001").stdout
    assert mine.json("show", "DEC-001")["items"][0]["details"] == {"author": ANN}


def test_a_long_note_that_is_cut_keeps_its_authors_name(team):
    mine, anns = team
    anns("note", "discovery", "The PDF rounds twice. " * 300)
    anns("sync")
    mine("sync", "origin")
    assert f"From {ANN}: The PDF" in mine.brief("vat", "--budget", 400)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_an_export_names_the_colleague_and_importing_it_changes_nothing(mine, layout, tmp_path):
    (mine.folder / ".ai-workspace").mkdir()
    before = mine.json("show", "vat", "--all")["items"]
    path = Path(mine.json("export", "vat", "--layout", layout)["path"])
    assert_signed(path.read_text(encoding="utf-8"))
    (store_of(mine.folder) / "local/layouts.json").unlink()  # As in a clone that has the file from git.
    mine("import")
    after = mine.json("show", "vat", "--all")["items"]
    assert [item for item in after if item["kind"] != "extra"] == before  # AI SDLC's git status is one.

    (tmp_path / "other").mkdir()
    Earmark()("-C", tmp_path / "other", "import", path)
    assert_signed(Earmark()("-C", tmp_path / "other", "show", "vat").stdout)


def test_a_colleagues_note_stays_theirs_when_its_line_is_edited(mine):
    path = Path(mine.json("export", "vat", "--layout", "context")["path"])
    path.write_text(path.read_text().replace("[ ] Tell finance", "[x] Tell finance"))
    mine("import")
    assert f"[done] Tell finance (from {ANN})" in mine("show", "vat").stdout
