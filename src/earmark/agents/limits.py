"""Reading an agent's usage-limit message, and when the limit ends.

Only for records that the agent marks as errors: people quote these messages in chat too.
"""

import re
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo

from earmark.model.events import Limit

THROTTLE = timedelta(minutes=2)
"""A wait no longer than this is the agent's to retry."""
_LONGEST_MESSAGE = 2000
_LONGEST_WAIT = timedelta(days=366)

_LIMIT = (
    r"you['’]ve (?:hit|reached) your [\w .-]{0,40}limit|you['’]re out of (?:extra )?usage"
    r"|(?:usage|hour|weekly|daily|monthly|session|opus) limit (?:has been )?reached|usage_limit_(?:reached|exceeded)"
    r"|approaching your [\w -]{0,20}usage limit|exhausted your (?:capacity|daily quota)|free usage exceeded"
)
_UNITS = {"d": 86_400, "h": 3600, "m": 60, "s": 1, "ms": 0.001}
_AMOUNT = r"(\d{1,9}(?:\.\d{1,9})?) ?(ms|[dhms])[a-z]{0,6}"
_CLOCK = r"(?<![\d:])(\d\d?)(?:(?::(\d\d))?\s?([ap])\.?\s?m\b|:(\d\d))"
_WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
# The Codex app writes dates in the user's language: English, Portuguese, Spanish, French, German, Italian, Dutch.
_MONTHS = (
    "jan|ene|gen",
    "feb|fev|fév",
    "mar|mär|mrt",
    "apr|abr|avr",
    "may|mai|mag|mei",
    "jun|juin|giu",
    "jul|juil|lug",
    "aug|ago|aoû",
    "sep|set",
    "oct|out|okt|ott",
    "nov",
    "dec|dez|dic|déc",
)


def usage_limit(text: str, *, id: str, at: datetime) -> Limit | None:
    """The limit that a message written `at` tells of; None for a throttle or any other error."""
    message = text[:_LONGEST_MESSAGE]
    if not re.search(_LIMIT, message, re.IGNORECASE):
        return None
    wait = _wait(message)
    if wait is not None and wait <= THROTTLE and "exhausted your capacity" in message:
        return None
    try:
        resets = _epoch(message) or (at + wait if wait is not None else _named_time(message, at))
    except (ValueError, OverflowError, LookupError, OSError):  # no such day, hour or zone
        resets = None
    if resets and abs(resets - at) > _LONGEST_WAIT:
        resets = None
    return Limit(id=id, at=at, text=message, resets=resets.astimezone(UTC) if resets else None)


def _epoch(message: str) -> datetime | None:
    found = re.search(r"(?:reached\||resets_at\W{1,5})(\d{10})\b", message)
    return datetime.fromtimestamp(int(found[1]), UTC) if found else None


def _wait(message: str) -> timedelta | None:
    if found := re.search(r"resets_in_seconds\W{1,5}(\d{1,9})\b", message):
        return timedelta(seconds=int(found[1]))
    if found := re.search(
        rf"(?:again|resets?|retrying) (?:in|after) ((?:{_AMOUNT},? ?(?:and )?){{1,5}})", message
    ):
        seconds = sum(float(amount) * _UNITS[unit] for amount, unit in re.findall(_AMOUNT, found[1]))
        return timedelta(seconds=min(seconds, 2 * _LONGEST_WAIT.total_seconds()))
    return None


def _named_time(message: str, at: datetime) -> datetime | None:
    """The first moment after the message that fits the clock time, and the day if one is given."""
    found = re.search(r"(?:resets?|again at)\b(.{1,100})", message, re.IGNORECASE)
    clock = found and re.search(_CLOCK, found[1], re.IGNORECASE)
    if not found or not clock:
        return None
    hour = int(clock[1])
    if clock[3]:
        hour = hour % 12 + (12 if clock[3].lower() == "p" else 0)
    zone = _zone(found[1][clock.end() :])
    days = _days(found[1][: clock.start()].lower(), at.astimezone(zone).date())
    # `fold` is the second pass through an hour when the clocks go back. With no zone, it is the host's.
    moments = [
        datetime.combine(day, time(hour, int(clock[2] or clock[4] or 0), fold=fold), zone).astimezone(UTC)
        for day in days
        for fold in (0, 1)
    ]
    # Messages leave out the seconds, so this very minute still counts.
    return next((moment for moment in moments if moment > at - timedelta(minutes=1)), moments[-1])


def _zone(text: str) -> tzinfo | None:
    if found := re.match(r"\.? ?\(?(?:GMT|UTC)(?:([+-])(\d\d?)(?::?(\d\d))?)?\b", text):
        offset = timedelta(hours=int(found[2] or 0), minutes=int(found[3] or 0))
        return timezone(-offset if found[1] == "-" else offset)
    if found := re.match(r"\.? ?\((\w+(?:/[\w+-]+)+)\)", text):
        from zoneinfo import ZoneInfo

        return ZoneInfo(found[1])
    return None


def _days(text: str, today: date) -> list[date]:
    """The days that the words before a clock time may mean, earliest first."""
    if found := re.search(r"(\d{4})\D{1,2}(\d\d?)\D{1,2}(\d\d?)", text):
        return [date(*map(int, found.groups()))]
    month = next((number for number, names in enumerate(_MONTHS, 1) if re.search(rf"\b(?:{names})", text)), 0)
    day, year = re.search(r"(?<!\d)\d\d?(?!\d)", text), re.search(r"\d{4}", text)
    if month and day:
        next_year = (month, int(day[0])) < (today.month, today.day)
        return [date(int(year[0]) if year else today.year + next_year, month, int(day[0]))]
    if day:
        raise ValueError("a date in a form that could be read in two ways")
    week = [today + timedelta(days=ahead) for ahead in range(8)]
    if "tomorrow" in text:
        return week[1:2]
    return [day for day in week if _WEEKDAYS[day.weekday()] in text] or week[:2]
