"""Reading what the user gives to `--for` and `--until`."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo

from earmark.model.errors import EarmarkError
from earmark.model.text import one_line
from earmark.model.times import CLOCK, LONGEST_WAIT, WEEKDAYS, clock_time, days_meant, first_after, seconds_in

_LONGEST_TEXT = 100
_ISO_8601 = r"\d{4}-?\d\d-?\d\d(?:[Tt ][\d:.,]+(?:[Zz]| ?[+-][\d:]+)?)?"
_DAY = (
    r"today|tonight|tomorrow|(?:next )?(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?"
    r"|\d{4}[-/]\d\d?[-/]\d\d?"
    r"|(?:[a-z]{3,9}\.? \d\d?(?:st|nd|rd|th)?|\d\d?(?:st|nd|rd|th)? [a-z]{3,9})(?: \d{4})?"
)
_YEAR_FIRST_DATE = r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)"
# With a dot it takes a year to be a date, since 9.30 is a time of day.
_YEAR_LAST_DATE = r"(?<![\d:])(\d\d?)(?:[-/]|\.(?=\d\d?\.))(\d\d?)(?:[-/.](\d+))?"
_UTC_OFFSET = r"(?i) (?:utc|gmt|(?:utc|gmt)? ?([+-])(\d\d?):?([0-5]\d)?)$"
_ZONE_NAME = r" ([A-Za-z]+(?:/[A-Za-z_-]+)+)$"


def is_duration(text: str) -> bool:
    return seconds_in(text) is not None


def parse_duration(text: str) -> timedelta:
    """Return the length of time in a text such as `90m`, `1h30`, `1.5 hours` or `1d`."""
    seconds = seconds_in(text)
    if not seconds:
        raise EarmarkError(
            f"{_quoted(text)} is not a length of time to wait",
            way_out="Write it with a unit, like 30m, 1h30m or 2d, or say `indefinite`",
        )
    _refuse_beyond_a_year(text, seconds)
    return timedelta(seconds=seconds)


def parse_time(text: str, now: datetime) -> datetime:
    """Return the future moment in a text such as `15:30`, `fri noon`, `in 2 hours` or ISO 8601."""
    try:
        moment = _parse(text.strip(), now)
    except (ValueError, OverflowError, OSError) as error:
        if is_duration(text):
            way_out = "Use --for with a length of time"
        else:
            way_out = "Write it like 15:30, 3pm or 'tomorrow 9am', or in ISO 8601"
        raise EarmarkError(f"{_quoted(text)} is not a time", way_out=way_out) from error
    if moment <= now:
        raise EarmarkError(f"{_quoted(text)} is in the past", way_out="Give a later time")
    _refuse_beyond_a_year(text, (moment - now).total_seconds())
    return moment


def _parse(text: str, now: datetime) -> datetime:
    if len(text) > _LONGEST_TEXT:
        raise ValueError("too long")
    if re.fullmatch(_ISO_8601, text):
        return datetime.fromisoformat(text.upper()).astimezone(UTC)
    # Elapsed time, which dateparser would stretch or shorten across a change of the clocks.
    if text.lower().startswith("in ") and (seconds := seconds_in(text[3:])):
        return now + timedelta(seconds=seconds)
    text, zone = _split_off_zone(text)
    with suppress(ValueError):
        return _parse_day_and_clock(text, now, zone)
    return _parse_with_dateparser(text, now, zone)


def _split_off_zone(text: str) -> tuple[str, tzinfo | None]:
    """Take `UTC`, `+02:00` or `Europe/Paris` off the end. A zone of None is the host's."""
    if found := re.search(_UTC_OFFSET, text):
        sign, hours, minutes = found.groups()
        offset = timedelta(hours=int(hours or 0), minutes=int(minutes or 0))
        return text[: found.start()], timezone(-offset if sign == "-" else offset)
    if found := re.search(_ZONE_NAME, text):
        from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

        try:
            return text[: found.start()], ZoneInfo(found[1])
        except ZoneInfoNotFoundError as error:
            raise EarmarkError(
                f"No time zone is named {_quoted(found[1])}",
                way_out="Write it like Europe/Paris, UTC or +02:00",
            ) from error
    return text, None


def _parse_day_and_clock(text: str, now: datetime, zone: tzinfo | None) -> datetime:
    """Read the usual forms, which need no library: one time of day, with or without a day."""
    words = text.lower().replace("noon", "12pm").replace("midnight", "12am")
    clocks = list(re.finditer(rf"{CLOCK}\.?", words))
    if len(clocks) != 1:
        raise ValueError("not exactly one time of day")
    clock = clocks[0]
    other_words = f"{words[: clock.start()]} {words[clock.end() :]}".replace(",", " ").split()
    day = " ".join(word for word in other_words if word != "at")
    if day and not re.fullmatch(_DAY, day):
        raise ValueError("not a day")
    return first_after(now, days_meant(day, now.astimezone(zone).date()), clock_time(clock), zone)


def _parse_with_dateparser(text: str, now: datetime, zone: tzinfo | None) -> datetime:
    """Read any other English form, and refuse it wherever dateparser would have to guess."""
    if is_duration(text) or not re.search(r"[^\d\s.]|\..*\.", text):
        raise ValueError("a length of time, or a bare number")
    date_order = _date_order(text)

    from dateparser.date import DateDataParser

    settings = {
        "RELATIVE_BASE": now.astimezone(zone).replace(tzinfo=None),
        "TIMEZONE": "UTC",  # So that it does plain arithmetic on the wall clock. The zone is applied below.
        "PREFER_DATES_FROM": "future",
        "DATE_ORDER": date_order,
        "RETURN_TIME_AS_PERIOD": True,
    }
    parsed = DateDataParser(languages=["en"], settings=settings).get_date_data(text)
    wall_clock: datetime | None = parsed.date_obj
    if wall_clock is None:
        raise ValueError("not understood")
    if wall_clock.tzinfo:
        raise EarmarkError(
            f"{_quoted(text)} names a time zone in a way that can mean several",
            way_out="End it with a zone like America/Chicago, UTC or -06:00, or leave the zone out",
        )
    has_time_of_day = parsed.period in ("time", "part_of_day")
    words = re.findall(r"[a-z]+|\d+", text.lower())
    if not words:  # dateparser reads "¼" as digits and "À" as "a".
        raise ValueError("not understood")
    if parsed.period in ("month", "year") and words[0] not in ("next", "in"):
        raise ValueError("no day")
    # dateparser silently drops the 9 of "tomorrow 9", and a weekday that contradicts the date.
    date_numbers = (wall_clock.day, wall_clock.month, wall_clock.year)
    if not has_time_of_day and words[-1].isdecimal() and int(words[-1]) not in date_numbers:
        raise ValueError("a number that is not part of the date")
    weekdays = {word[:3] for word in words if word[:3] in WEEKDAYS and not word.startswith("month")}
    if weekdays - {WEEKDAYS[wall_clock.weekday()]}:
        raise EarmarkError(f"The weekday and the date in {_quoted(text)} differ", way_out="Give one of them")
    return first_after(now, [wall_clock.date()], wall_clock.time() if has_time_of_day else time.min, zone)


def _date_order(text: str) -> str:
    """Return the order of a numeric date's parts, as dateparser names it. Refuse an ambiguous date."""
    if found := re.search(_YEAR_FIRST_DATE, text):
        date(*map(int, found.groups()))  # Raises for 2026-13-01, where dateparser would swap the parts.
        return "YMD"
    found = re.search(_YEAR_LAST_DATE, text)
    if not found:
        return "MDY"
    first, second, year = int(found[1]), int(found[2]), found[3]
    way_out = "Name the month, as in '4 March', or write the date as YYYY-MM-DD"
    if first != second and max(first, second) <= 12:
        raise EarmarkError(f"{found[0]!r} is ambiguous: either number could be the month", way_out=way_out)
    if year and len(year) != 4:
        raise EarmarkError(f"{found[0]!r} is ambiguous: the year could be first or last", way_out=way_out)
    return "DMY" if first > 12 else "MDY"


def _refuse_beyond_a_year(text: str, seconds: float) -> None:
    if seconds > LONGEST_WAIT.total_seconds():
        raise EarmarkError(f"{_quoted(text)} is over a year away", way_out="Use `--for indefinite`")


def _quoted(text: str) -> str:
    return repr(one_line(text, 40))
