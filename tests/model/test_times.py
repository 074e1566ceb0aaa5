from datetime import timedelta

import pytest

from earmark.model.times import local_time, time_left
from tests import zones
from tests.zones import utc

host_zone = zones.host_zone
NOW = utc("2026-02-18 12:00")


@pytest.mark.parametrize(
    ("seconds", "shown"), [(1, "1m"), (61, "2m"), (3599, "1h"), (5400, "1h30m"), (93_600, "1d2h")]
)
def test_time_left_is_rounded_up_to_minutes(seconds, shown):
    assert time_left(timedelta(seconds=seconds)) == shown


def test_a_time_shows_its_day_unless_it_is_today(host_zone):
    host_zone("Europe/Amsterdam")
    assert local_time(utc("2026-02-18 14:30"), NOW) == "15:30 CET"
    assert local_time(utc("2026-02-18 23:30"), NOW) == "Thu 19 Feb 00:30 CET"
