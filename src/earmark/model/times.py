"""Reading and writing clock times, days and durations. A zone of None is the host's."""

import math
import re
from datetime import UTC, date, datetime, time, timedelta, tzinfo

LONGEST_WAIT = timedelta(days=366)
CLOCK = r"(?<![\d:])(\d\d?)(?:(?:[:.](\d\d))?\s?([ap])\.?\s?m\b|[:h](\d\d)(?::(\d\d))?)"
"""Matches `3pm`, `3.05 p.m.`, `15:30`, `15h30` and `15:30:10`. See `clock_time`."""

_LONGEST_TEXT = 100
_AMOUNT = (
    r"(\d+(?:[.,]\d\d?)?) ?(w(?:eeks?)?|d(?:ays?)?|h(?:ours?|rs?)?|m(?:in(?:ute)?s?)?|s(?:ec(?:ond)?s?)?)"
)
_SECONDS = {"w": 604_800, "d": 86_400, "h": 3600, "m": 60, "s": 1}
WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
# The Codex app writes dates in the user's language.
# English, Portuguese, Spanish, French, German, Italian, Dutch.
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


def clock_time(found: re.Match[str]) -> time:
    """Return the time of day in a match of `CLOCK`."""
    hour, minute_of_12_hour_clock, am_or_pm, minute, second = found.groups()
    if not am_or_pm:
        return time(int(hour), int(minute), int(second or 0))
    if not 1 <= int(hour) <= 12:
        raise ValueError("no such hour")
    afternoon = 12 if am_or_pm.lower() == "p" else 0
    return time(int(hour) % 12 + afternoon, int(minute_of_12_hour_clock or 0))


def days_meant(words: str, today: date) -> list[date]:
    """Return the days that the lower-case words beside a clock time may mean, earliest first."""
    if found := re.search(r"(\d{4})\D{1,2}(\d\d?)\D{1,2}(\d\d?)", words):
        return [date(*map(int, found.groups()))]
    if found := re.search(r"(?<!\d)\d\d?(?!\d)", words):
        month, day = _month_named(words), int(found[0])
        if year := re.search(r"\d{4}", words):
            return [date(int(year[0]), month, day)]
        has_passed = (month, day) < (today.month, today.day)
        return [date(today.year + 1 if has_passed else today.year, month, day)]
    tomorrow = today + timedelta(days=1)
    if "tomorrow" in words:
        return [tomorrow]
    if "today" in words:
        return [today]
    first_ahead = 1 if "next" in words else 0
    week = [today + timedelta(days=ahead) for ahead in range(first_ahead, 8)]
    named_days = [day for day in week if WEEKDAYS[day.weekday()] in words]
    return named_days or [today, tomorrow]


def first_after(start: datetime, days: list[date], clock: time, zone: tzinfo | None = None) -> datetime:
    """Return the first time after `start` that clocks show `clock` on one of the days, else the last."""
    timestamps = []
    for day in days:
        # When clocks go back a time comes twice. One that they skip is taken as that long after the skip.
        first = datetime.combine(day, clock.replace(fold=0), zone).timestamp()
        second = datetime.combine(day, clock.replace(fold=1), zone).timestamp()
        timestamps += [first, max(first, second)]
    later = [timestamp for timestamp in timestamps if timestamp > start.timestamp()]
    return datetime.fromtimestamp(later[0] if later else timestamps[-1], UTC)


def local_time(moment: datetime, now: datetime) -> str:
    """Return a time such as `15:30 CET`, with the day unless it is today."""
    local = moment.astimezone()
    day = "" if local.date() == now.astimezone().date() else f"{local:%a} {local.day} {local:%b} "
    return f"{day}{local:%H:%M %Z}"


def time_left(left: timedelta) -> str:
    """Return a length such as `45m`, `1h30m` or `2d3h`, rounded up to minutes."""
    hours, minutes = divmod(math.ceil(left.total_seconds() / 60), 60)
    days, hours = divmod(hours, 24)
    amounts = {"d": days, "h": hours, "m": minutes}
    return "".join(f"{amount}{unit}" for unit, amount in amounts.items() if amount) or "0m"


def seconds_in(text: str) -> float | None:
    """Return the seconds in a duration such as `1h30` or `2 days`, or None if the text is not one."""
    words = re.sub(r"(?<=\dh)(\d\d)$", r"\1m", " ".join(text.lower().split()))
    if len(words) > _LONGEST_TEXT or not re.fullmatch(rf"(?:{_AMOUNT}(?:,? (?:and )?)?)+", words):
        return None
    return sum(float(n.replace(",", ".")) * _SECONDS[unit[0]] for n, unit in re.findall(_AMOUNT, words))


def _month_named(words: str) -> int:
    for number, names in enumerate(_MONTHS, 1):
        if re.search(rf"\b(?:{names})", words):
            return number
    raise ValueError("a date that could be read in two ways")
