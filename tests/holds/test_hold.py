"""Placing a hold, and when it ends."""

from datetime import timedelta

import pytest

from earmark.holds import hold
from earmark.holds.status import HoldStatus, badge
from earmark.model.errors import EarmarkError
from tests import holding, zones
from tests.zones import utc

agents, vat, host_zone = holding.agents, holding.vat, zones.host_zone


def test_a_hold_ends_by_the_wall_clock_and_keeps_its_queue(vat):
    vat.hold(length="2h")
    vat.send("one", "two")
    assert badge(vat.later(minutes=30, seconds=1).status, vat.now) == "1h30m left (2 queued)"
    assert vat.later(minutes=89).status.held
    assert vat.later(minutes=1).status == HoldStatus(queued=2)


def test_a_length_of_time_is_not_stretched_by_a_change_of_the_clocks(vat, host_zone):
    host_zone("Europe/Amsterdam")
    vat.clock.move_to(utc("2031-03-30 00:30").timestamp())
    vat.hold(length="2h")
    assert hold.until_when(vat.status.until, vat.now) == "until 04:30 CEST (2h from now)"
    host_zone("Asia/Tokyo")
    assert hold.until_when(vat.status.until, vat.now) == "until 11:30 JST (2h from now)"


def test_a_second_hold_leaves_the_first_until_that_has_ended(vat):
    assert vat.hold(length="1h")
    first = vat.status
    assert not vat.hold(length="indefinite")
    assert vat.status == first
    assert vat.later(hours=1).hold(length="Indefinite")
    assert vat.later(days=900).status == HoldStatus(held=True)


def test_reset_is_read_from_the_limit_record(vat):
    resets = (vat.now + timedelta(hours=3)).replace(microsecond=0)
    vat.session.prompt("Now credit notes.").limit(resets)
    vat.hold(until="reset")
    assert vat.status.until == resets


def test_a_limit_with_no_reset_asks_for_a_time(vat):
    vat.session.prompt("Now credit notes.").limit(None)
    with pytest.raises(EarmarkError, match="did not record when"):
        vat.hold(until="reset")
    answer = vat.now + timedelta(hours=1)
    vat.hold(until="reset", ask=lambda _: answer.isoformat())
    assert vat.status.until == answer


def test_a_hold_that_an_older_version_stored_keeps_its_error(vat):
    stored = {"id": "a1", "thread": vat.thread.id, "until": vat.now, "fault": "Not logged in"}
    vat.project.store.write_local(f"holds/{vat.thread.id}", stored)
    assert vat.status.error == "Not logged in"
