"""Durations and times as people, and agents' messages, write them. With no zone named, it is the host's."""

import math
import re
from datetime import UTC, date, datetime, time, timedelta, tzinfo

from earmark.model.errors import EarmarkError
from earmark.model.text import one_line

LONGEST_WAIT = timedelta(days=366)
CLOCK = r"(?<![\d:])(\d\d?)(?:(?:[:.](\d\d))?\s?([ap])\.?\s?m\b|[:h](\d\d)(?::(\d\d))?)"

_LONGEST_TEXT = 100
_AMOUNT = (
    r"(\d+(?:[.,]\d\d?)?) ?(w(?:eeks?)?|d(?:ays?)?|h(?:ours?|rs?)?|m(?:in(?:ute)?s?)?|s(?:ec(?:ond)?s?)?)"
)
_SECONDS = {"w": 604_800, "d": 86_400, "h": 3600, "m": 60, "s": 1}
_DAY = (
    r"today|tonight|tomorrow|(?:next )?(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?"
    r"|\d{4}[-/]\d\d?[-/]\d\d?"
    r"|(?:[a-z]{3,9}\.? \d\d?(?:st|nd|rd|th)?|\d\d?(?:st|nd|rd|th)? [a-z]{3,9})(?: \d{4})?"
)
_WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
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


def is_duration(text: str) -> bool:
    return seconds_in(text) is not None


def parse_duration(text: str) -> timedelta:
    """`90m`, `1h30m`, `1h30`, `2H`, `1.5 hours`, `1d`."""
    seconds = seconds_in(text)
    if not seconds:
        raise EarmarkError(
            f"{one_line(text, 40)!r} is not a length of time to wait",
            way_out="Write it with a unit, like 30m, 1h30m or 2d, or say `indefinite`",
        )
    _refuse_beyond_a_year(text, seconds)
    return timedelta(seconds=seconds)


def parse_time(text: str, now: datetime) -> datetime:
    """`15:30`, `3pm`, `tomorrow 9am`, `fri noon`, or ISO 8601. A bare clock time is the next such time."""
    try:
        moment = _moment(text.strip(), now)
    except (ValueError, OverflowError, OSError) as error:
        raise EarmarkError(
            f"{one_line(text, 40)!r} is not a time",
            way_out="Use --for with a length of time"
            if is_duration(text)
            else "Write it like 15:30, 3pm or 'tomorrow 9am', or in ISO 8601",
        ) from error
    if moment <= now:
        raise EarmarkError(f"{one_line(text, 40)!r} is in the past", way_out="Give a later time")
    _refuse_beyond_a_year(text, (moment - now).total_seconds())
    return moment


def clock_time(found: re.Match[str]) -> time:
    """The time of day in a match of `CLOCK`."""
    hour, half = int(found[1]), found[3]
    if half and not 1 <= hour <= 12:
        raise ValueError("no such hour")
    if half:
        hour = hour % 12 + (12 if half.lower() == "p" else 0)
    return time(hour, int(found[2] or found[4] or 0), int(found[5] or 0))


def days_meant(words: str, today: date) -> list[date]:
    """The days that the lower-case words beside a clock time may mean, earliest first."""
    if found := re.search(r"(\d{4})\D{1,2}(\d\d?)\D{1,2}(\d\d?)", words):
        return [date(*map(int, found.groups()))]
    month = next(
        (number for number, names in enumerate(_MONTHS, 1) if re.search(rf"\b(?:{names})", words)), 0
    )
    day, year = re.search(r"(?<!\d)\d\d?(?!\d)", words), re.search(r"\d{4}", words)
    if month and day:
        next_year = (month, int(day[0])) < (today.month, today.day)
        return [date(int(year[0]) if year else today.year + next_year, month, int(day[0]))]
    if day:
        raise ValueError("a date that could be read in two ways")
    week = [today + timedelta(days=ahead) for ahead in range(8)]
    if "today" in words or "tomorrow" in words:
        return [week["tomorrow" in words]]
    return [day for day in week["next" in words :] if _WEEKDAYS[day.weekday()] in words] or week[:2]


def first_after(start: datetime, days: list[date], clock: time, zone: tzinfo | None = None) -> datetime:
    """The first time after `start` that clocks show `clock` on one of the days; failing that, the last."""
    moments = []
    for day in days:
        # When clocks go back a time comes twice. One that they skip is taken as that long after the skip.
        first, second = (datetime.combine(day, clock.replace(fold=fold), zone).timestamp() for fold in (0, 1))
        moments += [first, max(first, second)]
    return datetime.fromtimestamp(next((at for at in moments if at > start.timestamp()), moments[-1]), UTC)


def local_time(moment: datetime, now: datetime) -> str:
    """`15:30 CET`, with the day unless it is today."""
    there = moment.astimezone()
    day = "" if there.date() == now.astimezone().date() else f"{there:%a} {there.day} {there:%b} "
    return f"{day}{there:%H:%M %Z}"


def time_left(left: timedelta) -> str:
    """Minutes, rounded up: `45m`, `1h30m`, `2d3h`."""
    hours, minutes = divmod(math.ceil(left.total_seconds() / 60), 60)
    days, hours = divmod(hours, 24)
    return "".join(f"{n}{unit}" for n, unit in ((days, "d"), (hours, "h"), (minutes, "m")) if n) or "0m"


def seconds_in(text: str) -> float | None:
    words = re.sub(r"(?<=\dh)(\d\d)$", r"\1m", " ".join(text.lower().split()))
    if len(words) > _LONGEST_TEXT or not re.fullmatch(rf"(?:{_AMOUNT}(?:,? (?:and )?)?)+", words):
        return None
    return sum(float(n.replace(",", ".")) * _SECONDS[unit[0]] for n, unit in re.findall(_AMOUNT, words))


def _moment(text: str, now: datetime) -> datetime:
    if len(text) > _LONGEST_TEXT:
        raise ValueError("too long")
    if re.fullmatch(r"\d{4}-?\d\d-?\d\d(?:[Tt ][\d:.,]+(?:[Zz]| ?[+-][\d:]+)?)?", text):
        return datetime.fromtimestamp(datetime.fromisoformat(text.upper()).timestamp(), UTC)
    words = text.lower().replace("noon", "12pm").replace("midnight", "12am")
    clock = re.search(rf"{CLOCK}\.?", words)
    day = " ".join(word for word in re.sub(rf"{CLOCK}\.?|,", " ", words, count=3).split() if word != "at")
    if not clock or len(re.findall(CLOCK, words)) > 1 or (day and not re.fullmatch(_DAY, day)):
        raise ValueError("no clock time, or words that are no day")
    return first_after(now, days_meant(day, now.astimezone().date()), clock_time(clock))


def _refuse_beyond_a_year(text: str, seconds: float) -> None:
    if seconds > LONGEST_WAIT.total_seconds():
        raise EarmarkError(f"{one_line(text, 40)!r} is over a year away", way_out="Use `--for indefinite`")
