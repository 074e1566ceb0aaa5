from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from earmark.agents.limits import usage_limit
from tests import zones
from tests.zones import utc

host_zone = zones.host_zone

AT = datetime(2026, 2, 18, 12, 0, tzinfo=UTC)  # a Wednesday


MESSAGES = [
    ("You've hit your session limit · resets 3:20am (Europe/Brussels)", "2026-02-19 02:20"),
    ("You've hit your limit · resets 3:20am (Europe/Brussels)", "2026-02-19 02:20"),
    ("You've hit your 5-hour limit · resets 12:33pm (UTC)", "2026-02-18 12:33"),
    ("You've hit your Opus limit · resets 3pm", "2026-02-18 20:00"),
    ("You're out of extra usage · resets 12am (America/Argentina/Buenos_Aires)", "2026-02-19 03:00"),
    ("You've hit your weekly limit · resets Aug 3, 7am (Europe/Zurich)", "2026-08-03 05:00"),
    ("You've hit your weekly limit · resets Jan 3 at 7am (Europe/Zurich)", "2027-01-03 06:00"),
    ("You've hit your weekly limit · resets Mon 12:00am", "2026-02-23 05:00"),
    ("You've hit your weekly limit · resets Wed 6am", "2026-02-25 11:00"),
    ("You've hit your weekly limit · resets 6am", "2026-02-19 11:00"),
    ("5-hour limit reached - resets 3pm", "2026-02-18 20:00"),
    ("Claude AI usage limit reached|1771430400", "2026-02-18 16:00"),
    ("Claude usage limit reached. Your limit will reset at 1pm (Etc/GMT+5)", "2026-02-18 18:00"),
    ("You've hit your monthly spend limit.", None),
    ("Approaching your 5-hour usage limit", None),
    ("You've hit your usage limit. Upgrade to Pro or try again at 7:58 PM.", "2026-02-19 00:58"),
    ("You've hit your usage limit. Try again at Feb 23rd, 2026 9:01 PM.", "2026-02-24 02:01"),
    ("You've hit your usage limit. Try again at Aug 20, 2026, 7:38\u202fAM", "2026-08-20 11:38"),
    ("You've hit your usage limit. Try again at 10 de jul. de 2026, 11:52.", "2026-07-10 15:52"),
    ("You've hit your usage limit. Try again at 2026年7月10日 11:52.", "2026-07-10 15:52"),
    ("You've hit your usage limit. Try again at 03/04/2026, 11:52.", None),
    ("You've hit your usage limit. Upgrade or try again in 5 days 22 hours 11 minutes.", "2026-02-24 10:11"),
    ("You've hit your usage limit. Try again later.", None),
    ('{"type":"usage_limit_reached","resets_at":1771430400,"resets_in_seconds":9}', "2026-02-18 16:00"),
    ('{"type":"usage_limit_reached","resets_in_seconds":3600}', "2026-02-18 13:00"),
    (
        "You have exhausted your capacity on this model. Your quota will reset after 8h44m7s.",
        "2026-02-18 20:44:07",
    ),
    ("Usage limit reached for gemini-3-pro. Access resets at 10:57 PM GMT-3.", "2026-02-19 01:57"),
    ("Usage limit reached for gemini-3-pro.\nAccess resets at 10:57 PM GMT+5:30.", "2026-02-18 17:27"),
    ("You have exhausted your daily quota on this model.", None),
    ("weekly usage limit reached. It will reset in 5 days 10 hours.", "2026-02-23 22:00"),
    ("Free usage exceeded, subscribe to Go [retrying in 6h16m attempt #1]", "2026-02-18 18:16"),
    ("The usage limit has been reached", None),
    ("You've hit your limit · resets 3pm (Mars/Olympus_Mons)", None),
    ("You've hit your limit · resets Feb 31, 3pm", None),
]


@pytest.mark.parametrize("marks", ["'·", "’-"])
@pytest.mark.parametrize(("message", "resets"), MESSAGES)
def test_a_limit_message_gives_its_reset(message, resets, marks, host_zone):
    host_zone("America/New_York")
    limit = usage_limit(message.translate(str.maketrans("'·", marks)), id="e", at=AT)
    assert limit.resets == utc(resets)


@pytest.mark.parametrize(
    "message",
    [
        "Server is temporarily limiting requests (not your usage limit)",
        "You have exhausted your capacity on this model. Your quota will reset after 5s.",
        "You have exhausted your capacity on this model. Your quota will reset after 540.2ms.",
        "429 Rate limit reached for gpt-5 on tokens per min. Please try again in 1.2s.",
        "Context limit reached",
        "",
    ],
)
def test_a_throttle_or_another_error_is_no_limit(message):
    assert usage_limit(message, id="e", at=AT) is None


@pytest.mark.parametrize("zone", ["UTC", "America/Los_Angeles", "Pacific/Kiritimati"])
@pytest.mark.parametrize(
    ("clock", "at", "resets"),
    [
        ("8pm (Asia/Tokyo)", "2026-02-18 10:00", "2026-02-18 11:00"),
        ("8pm (Asia/Tokyo)", "2026-02-18 11:00:20", "2026-02-18 11:00"),
        ("8pm (Asia/Tokyo)", "2026-02-18 12:00", "2026-02-19 11:00"),
        pytest.param("7am (Europe/Brussels)", "2026-03-28 22:00", "2026-03-29 05:00", id="clocks go forward"),
        pytest.param("2:30am (Europe/Brussels)", "2026-10-25 00:45", "2026-10-25 01:30", id="clocks go back"),
    ],
)
def test_a_clock_time_is_the_first_after_the_record_in_any_host_zone(zone, clock, at, resets, host_zone):
    host_zone(zone)
    assert usage_limit(f"You've hit your limit · resets {clock}", id="e", at=utc(at)).resets == utc(resets)


PIECES = [
    "resets ",
    "again in ",
    "again at ",
    "Feb ",
    "Mon ",
    "pm",
    ":",
    " (",
    ")",
    "GMT+",
    "/",
    "d",
    "|",
    " ",
    ".",
]


@given(st.lists(st.sampled_from(PIECES) | st.integers(0, 99).map(str) | st.integers(0).map(str) | st.text()))
def test_any_ending_gives_a_limit_whose_reset_is_near_or_unknown(pieces):
    limit = usage_limit("usage limit reached" + "".join(pieces), id="e", at=AT)
    assert limit.resets is None or abs(limit.resets - AT).days <= 366
