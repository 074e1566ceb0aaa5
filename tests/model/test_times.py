from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from earmark.model.errors import EarmarkError
from earmark.model.times import LONGEST_WAIT, local_time, parse_duration, parse_time, time_left
from tests import zones
from tests.zones import utc

host_zone = zones.host_zone
NOW = utc("2026-02-18 12:00")  # a Wednesday; 13:00 in Amsterdam


@pytest.mark.parametrize(
    ("text", "minutes"),
    [
        ("30m", 30),
        ("90m", 90),
        ("1h30m", 90),
        ("1h30", 90),
        ("1h 30min", 90),
        ("1 hour and 30 minutes", 90),
        ("1.5h", 90),
        ("1,5h", 90),
        (" 2H\n", 120),
        ("2\u00a0hours", 120),
        ("1d", 1440),
        ("1w", 10_080),
        ("30s", 0.5),
    ],
)
def test_a_duration_is_read_as_people_type_it(text, minutes):
    assert parse_duration(text) == timedelta(minutes=minutes)


@pytest.mark.parametrize(
    "text",
    ["", "30", "0m", "-5m", "2x", "h", "3mo", "5ms", "1,000m", "1e9h", "400d", "9" * 99 + "d", "1m" * 99],
)
def test_a_bad_duration_is_refused(text):
    with pytest.raises(EarmarkError, match="indefinite"):
        parse_duration(text)


@pytest.mark.parametrize(
    ("text", "moment"),
    [
        ("15:30", "2026-02-18 14:30"),
        ("15h30", "2026-02-18 14:30"),
        ("3pm", "2026-02-18 14:00"),
        ("3:05 P.M.", "2026-02-18 14:05"),
        ("9am", "2026-02-19 08:00"),
        ("13:00", "2026-02-19 12:00"),
        ("midnight", "2026-02-18 23:00"),
        ("tomorrow 9am", "2026-02-19 08:00"),
        ("Tomorrow at 15:30", "2026-02-19 14:30"),
        ("9am tomorrow", "2026-02-19 08:00"),
        ("fri noon", "2026-02-20 11:00"),
        ("Wednesday 9am", "2026-02-25 08:00"),
        ("next wed 3pm", "2026-02-25 14:00"),
        ("March 3rd, 9:00", "2026-03-03 08:00"),
        ("2026-03-01 3pm", "2026-03-01 14:00"),
        ("2026-07-01T09:00", "2026-07-01 07:00"),
        ("2026-03-01 09:00:30Z", "2026-03-01 09:00:30"),
        ("2026-03-01T09:00+09:00", "2026-03-01 00:00"),
        ("2026-03-01", "2026-02-28 23:00"),
    ],
)
def test_a_time_is_read_in_the_hosts_zone(text, moment, host_zone):
    host_zone("Europe/Amsterdam")
    assert parse_time(text, NOW) == utc(moment)


@pytest.mark.parametrize(
    ("zone", "now", "text", "moment"),
    [
        pytest.param(
            "Europe/Amsterdam", "2026-03-28 12:00", "tomorrow 9am", "2026-03-29 07:00", id="short night"
        ),
        pytest.param("Europe/Amsterdam", "2026-03-29 00:00", "2:30", "2026-03-29 01:30", id="skipped time"),
        pytest.param("America/New_York", "2026-11-01 05:00", "1:30am", "2026-11-01 05:30", id="first of two"),
        pytest.param(
            "America/New_York", "2026-11-01 05:45", "1:30am", "2026-11-01 06:30", id="second of two"
        ),
        pytest.param(
            "Pacific/Auckland", "2026-02-18 12:00", "tomorrow 9am", "2026-02-19 20:00", id="a day ahead"
        ),
    ],
)
def test_a_time_follows_the_wall_clock(zone, now, text, moment, host_zone):
    host_zone(zone)
    assert parse_time(text, utc(now)) == utc(moment)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("today 9am", "in the past"),
        ("2020-01-01T09:00", "in the past"),
        ("2099-01-01", "over a year"),
        ("2h", "Use --for"),
        *(
            (text, "not a time")
            for text in ["", "3", "25:00", "13pm", "tomorrow", "3pm 4pm", "3/4 9am", "3pm PST"]
        ),
        *((text, "not a time") for text in ["yesterday 3pm", "Feb 30 9am", "2026-13-01", "1" * 10**5]),
    ],
    ids=lambda text: text[:20],
)
def test_a_bad_time_is_refused_with_its_cause(text, cause, host_zone):
    host_zone("UTC")
    with pytest.raises(EarmarkError, match=cause):
        parse_time(text, NOW)


PIECES = [
    "h",
    "m",
    "d",
    " ",
    ":",
    "-",
    ".",
    "pm",
    "T",
    "Z",
    "+",
    "tomorrow ",
    "feb ",
    "2026-03-01",
    "0001-01-01",
]
TYPED = st.lists(st.sampled_from(PIECES) | st.integers(0, 60).map(str) | st.text(max_size=2), max_size=6)


@given(TYPED.map("".join))
def test_any_text_gives_a_wait_of_up_to_a_year_or_a_clear_error(text):
    for read in (parse_duration, lambda text: parse_time(text, NOW) - NOW):
        try:
            assert timedelta(0) < read(text) <= LONGEST_WAIT
        except EarmarkError as error:
            assert "\n" not in str(error)


@pytest.mark.parametrize(
    ("seconds", "shown"), [(1, "1m"), (61, "2m"), (3599, "1h"), (5400, "1h30m"), (93_600, "1d2h")]
)
def test_time_left_is_rounded_up_to_minutes(seconds, shown):
    assert time_left(timedelta(seconds=seconds)) == shown


def test_a_time_shows_its_day_unless_it_is_today(host_zone):
    host_zone("Europe/Amsterdam")
    assert local_time(utc("2026-02-18 14:30"), NOW) == "15:30 CET"
    assert local_time(utc("2026-02-18 23:30"), NOW) == "Thu 19 Feb 00:30 CET"
