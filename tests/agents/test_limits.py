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
    # Teams, credits and caps
    (
        "You've hit your org's monthly spend limit · your session limit resets 4:10pm (Europe/Oslo)",
        "2026-02-18 15:10",
    ),
    ("You've hit your channel's monthly spend limit.", None),
    ("You're out of usage credits · resets 3pm", "2026-02-18 20:00"),
    ("Your org is out of usage · contact your admin", None),
    ("Your organization's usage credit cap is reached for this period.", None),
    ("Your group's usage limit is set to $0", None),
    ("Credit balance is too low", None),
    ("Your workspace is out of credits. Add credits to continue.", None),
    ("You hit your spend cap set by the owner of your workspace.", None),
    ("Quota exceeded. Check your plan and billing details.", None),
    ("You exceeded your current quota, please check your plan and billing details.", None),
    (
        "API Error: 400 You have reached your specified workspace API usage limits. "
        "You will regain access on 2026-03-01 at 00:00 UTC.",
        "2026-03-01 00:00",
    ),
    # Other providers
    ("429 Your 1-week quota has been exhausted. It will reset at 02-21 09:18:00 UTC.", "2026-02-21 09:18"),
    ("429 Your 1-week quota has been exhausted. It will reset at 02-17 09:18:00 UTC.", None),
    ("401 Insufficient balance. Manage your billing here", None),
    ("unexpected status 402 Payment Required", None),
    ("Budget has been exceeded! Current cost: 10.2", None),
    (
        "usage limit exceeded, 5-hour usage limit reached, resets at 2026-02-18T15:00:00Z (2056)",
        "2026-02-18 15:00",
    ),
    ("Weekly/Monthly Limit Exhausted. It will reset at 2026-02-20T08:00:00.5+08:00", "2026-02-20 00:00"),
    (
        "You have exceeded the 5-hour usage quota. It will reset at 2026-02-18 23:00:00 +0800 CST.",
        "2026-02-18 15:00",
    ),
    (
        '429 Rate limit exceeded: free-models-per-day {"X-RateLimit-Reset":"1771459200000"}',
        "2026-02-19 00:00",
    ),
    ("Rate limit reached on tokens per day. Please try again in 1h2m3.5s.", "2026-02-18 13:02:03.5"),
    ("Quota exceeded for GenerateRequestsPerDayPerProject. Please retry in 23.1s.", None),
    ('QUOTA_EXHAUSTED {"quotaResetDelay": "2h5m0s"}', "2026-02-18 14:05"),
    (
        "Usage limit reached. Your limit will reset at 2026-02-18 20:16:37 retry-after-ms=997000",
        "2026-02-18 12:16:37",
    ),
    ("Weekly usage limit reached. Resets in 1 week 2hr 30min.", "2026-02-25 14:30"),
    ("Monthly usage limit reached. It will reset in 1 month.", None),
    # Other languages
    ("已达到 5 小时的使用上限。您的限额将在 2026-02-18 23:00:00 (北京时间) 重置。", "2026-02-18 15:00"),
    ("额度已用完，请 3小时20分钟后重试", "2026-02-18 15:20"),
    ("余额不足或无可用资源包,请充值。", None),
    ("使用量の上限に達しました。", None),
    ("Has alcanzado tu límite de uso.", None),
    ("Du hast dein Nutzungslimit erreicht.", None),
    ("You've hit your usage limit. Try again at 2026年7月10日 下午7:52.", "2026-07-10 23:52"),
    # Zones by name
    ("Usage limit reached for gemini-3-pro. Access resets at 1:05 PM PST.", "2026-02-18 21:05"),
    ("Usage limit reached for gemini-3-pro. Access resets at 1:05 PM CST.", "2026-02-18 19:05"),
    ("Daily limit reached. Resets at 12:00 AM Pacific Time.", "2026-02-19 08:00"),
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
        "You have reached your context limit",
        "You exceeded your current quota. Please retry in 23.1s.",
        "Quota exceeded for quota metric 'Requests per minute'",
        "Resource has been exhausted (e.g. check quota).",
        "You've reached your concurrency limit",
        "This request would exceed your account's rate limit. Please try again later.",
        "exceeded retry limit, last status: 429 Too Many Requests",
        "Disk quota exceeded (os error 122)",
        "Your response exceeded the output token limit.",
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


@pytest.mark.parametrize(
    "message",
    [
        "Usage limit reached for 5 hour. Your limit will reset at 2026-02-18 23:35:41",
        "已达到 5 小时的使用上限。您的限额将在 2026-02-18 23:35:41 重置。",
        "Daily limit reached. Your quota resets at 8:00 AM.",
        "API Error: 429 You've hit your limit · resets 3pm",
        "unexpected status 403: You've hit your usage limit. Try again at 7:58 PM.",
        "Usage limit reached. It will reset at 2026-02-18 23:00 CST",
        "You've hit your limit · resets 3pm IST",
        "You've hit your limit · resets 3pm (server time)",
    ],
)
def test_a_time_whose_zone_would_be_a_guess_is_no_reset(message):
    assert usage_limit(message, id="e", at=AT).resets is None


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
    "2026-03-01T",
    "retry-after: ",
    "Z",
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


def test_a_reset_in_january_that_names_no_year_is_next_years_in_december():
    message = "Your quota has been exhausted. It will reset at 01-02 09:00:00 UTC."
    limit = usage_limit(message, id="", at=datetime(2026, 12, 30, tzinfo=UTC))
    assert limit.resets == datetime(2027, 1, 2, 9, tzinfo=UTC)
