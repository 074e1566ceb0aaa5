from datetime import timedelta

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from earmark.holds.times import parse_duration, parse_time
from earmark.model.errors import EarmarkError
from earmark.model.times import LONGEST_WAIT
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
        pytest.param(
            "Europe/Amsterdam", "2026-03-28 12:00", "in 2 days at 9am", "2026-03-30 07:00", id="past it"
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
    ("text", "moment"),
    [
        ("in 2 hours", "2026-02-18 14:00"),
        ("in 1.5 hours", "2026-02-18 13:30"),
        ("in two hours", "2026-02-18 14:00"),
        ("in 2 days at 9am", "2026-02-20 08:00"),
        ("day after tomorrow 9am", "2026-02-20 08:00"),
        ("tomorrow morning", "2026-02-19 08:00"),
        ("this friday 9am", "2026-02-20 08:00"),
        ("Fri 20 Feb 9am", "2026-02-20 08:00"),
        ("25/03 9am", "2026-03-25 08:00"),
        ("03/25 9am", "2026-03-25 08:00"),
        ("04/04 9am", "2026-04-04 07:00"),
        ("25.03.2026 9:00", "2026-03-25 08:00"),
    ],
)
def test_a_less_common_form_is_read_too(text, moment, host_zone):
    host_zone("Europe/Amsterdam")
    assert parse_time(text, NOW) == utc(moment)


@pytest.mark.parametrize(
    ("text", "moment"),
    [
        ("tomorrow", "2026-02-18 23:00"),
        ("friday", "2026-02-19 23:00"),
        ("March 3", "2026-03-02 23:00"),
        ("next week", "2026-02-24 23:00"),
        ("2026/03/04", "2026-03-03 23:00"),
    ],
)
def test_a_day_without_a_time_means_its_start(text, moment, host_zone):
    host_zone("Europe/Amsterdam")
    assert parse_time(text, NOW) == utc(moment)


@pytest.mark.parametrize(
    ("text", "moment"),
    [
        ("12:30 UTC", "2026-02-18 12:30"),
        ("9am gmt", "2026-02-19 09:00"),
        ("3pm +02:00", "2026-02-18 13:00"),
        ("3pm UTC-8", "2026-02-18 23:00"),
        ("9am America/New_York", "2026-02-18 14:00"),
        ("tomorrow 9am Pacific/Auckland", "2026-02-19 20:00"),
        ("Fri, 20 Feb 2026 09:00:00 +0530", "2026-02-20 03:30"),
    ],
)
def test_a_zone_that_is_named_overrides_the_hosts(text, moment, host_zone):
    host_zone("Europe/Amsterdam")
    assert parse_time(text, NOW) == utc(moment)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("today 9am", "in the past"),
        ("yesterday 3pm", "in the past"),
        ("2 hours ago", "in the past"),
        ("2020-01-01T09:00", "in the past"),
        ("2099-01-01", "over a year"),
        ("2h", "Use --for"),
        ("03/04", "either number could be the month"),
        ("3/4 9am", "either number could be the month"),
        ("3.4.2026", "either number could be the month"),
        ("26/03/27", "year could be first or last"),
        ("3pm PST", "names a time zone"),
        ("3pm IST", "names a time zone"),
        ("3pm Europe/Atlantis", "No time zone"),
        ("Mon 20 Feb 9am", "weekday and the date"),
        *(
            (text, "not a time")
            for text in ["", "3", "9.30", "25:00", "13pm", "3pm 4pm", "march", "tomorrow 9"]
        ),
        *((text, "not a time") for text in ["Feb 30 9am", "2026-13-01", "2026/13/01 9am", "1" * 10**5]),
    ],
    ids=lambda text: text[:20],
)
def test_a_bad_time_is_refused_with_its_cause(text, cause, host_zone):
    host_zone("UTC")
    with pytest.raises(EarmarkError, match=cause):
        parse_time(text, NOW)


PIECES = [*"hmd :-./TZ+", "pm", "in ", " UTC", "tomorrow ", "feb ", "2026-03-01", "0001-01-01"]
TYPED = st.lists(st.sampled_from(PIECES) | st.integers(0, 60).map(str) | st.text(max_size=2), max_size=6)


@given(TYPED.map("".join))
@example("À")
@example("¼")
def test_any_text_gives_a_wait_of_up_to_a_year_or_a_clear_error(text):
    for read in (parse_duration, lambda text: parse_time(text, NOW) - NOW):
        try:
            assert timedelta(0) < read(text) <= LONGEST_WAIT
        except EarmarkError as error:
            assert "\n" not in str(error)
