"""What a sync, a brief and the other views say about who wrote what."""

import pytest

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
