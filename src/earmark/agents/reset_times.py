"""Reading from a usage limit's message when the limit ends.

A clock time counts only if its zone is certain: the message names it, or the client on this machine wrote
the time itself. A provider's message that the client only relays may be in any zone.
"""

import re
from datetime import UTC, datetime, timedelta, timezone, tzinfo

from earmark.model.times import CLOCK, LONGEST_WAIT, clock_time, days_meant, first_after

_UNIT_SECONDS = {
    "ms|milliseconds?": 0.001,
    "s|secs?|seconds?|秒": 1,
    "m|mins?|minutes?|分钟|分鐘|分": 60,
    "h|hrs?|hours?|小时|小時|時間": 3600,
    "d|days?|天|日": 86_400,
    "w|weeks?": 604_800,
}
_AMOUNT = rf"(\d{{1,9}}(?:\.\d{{1,9}})?) ?({'|'.join(_UNIT_SECONDS)})(?![a-z])"
_AMOUNTS = rf"((?:{_AMOUNT},? ?(?:and )?){{1,5}})"
# The most exact come first.
_WAITS = (
    rf"quotaResetDelay\W{{1,5}}{_AMOUNTS}",
    rf"(?:again|resets?|retry|retrying|refresh(?:es|ed)?|back) (?:in|after):? (?:about |~)?{_AMOUNTS}",
    rf"(?:wait |retryDelay\W{{1,5}}){_AMOUNTS}",
    rf"{_AMOUNTS}[后後]",
)
_DATE_AND_TIME = r"(\d{4}-\d\d-\d\d)(?:T|,? | at )(\d\d:\d\d(?::\d\d)?)(?:\.\d+)?"
_MONTH_WITHOUT_YEAR = r"(?<=will reset at )\d\d(?=-\d\d )"  # Alibaba Cloud's plans write 08-14.

# How Claude Code and Codex word the times that they format themselves.
_WRITTEN_BY_CLIENT = (
    r"(?:[·∙•-]|limit) resets (?!at |on )|Claude (?:\w+ )?usage limit reached|hit your usage limit.*again at"
)
_RELAYED = r"API Error|unexpected status|\b4\d\d\b|\{"

_HOURS_BY_ZONE_NAME = {
    "EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PDT": -7, "AKST": -9, "AKDT": -8, "HST": -10,
    "HDT": -9, "ADT": -3, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "SGT": 8, "HKT": 8, "JST": 9, "KST": 9,
    "PST": -8, "AEST": 10, "AEDT": 11, "北京时间": 8, "Beijing": 8,
}  # fmt: skip
# These are also China's and Arabia's. Gemini CLI names zones in American English.
_HOURS_IN_GEMINI_CLI = {"CST": -6, "AST": -4}


def reset_time(message: str, at: datetime) -> datetime | None:
    """Return when the limit in a message written `at` ends, or None if the message leaves that open."""
    try:
        resets = _timestamp_in(message) or _dated_time_in(message, at)
        if resets is None:
            wait = wait_in(message)
            resets = _clock_time_in(message, at) if wait is None else at + wait
        return resets.astimezone(UTC) if resets and abs(resets - at) <= LONGEST_WAIT else None
    except (ValueError, OverflowError, LookupError, OSError):  # no such day, hour or zone
        return None


def wait_in(message: str) -> timedelta | None:
    """Return how long a message says to wait."""
    if found := re.search(r"(?i)(?:resets?_(?:in_)?seconds|retry[_-]after(.ms)?)\W{1,5}(\d{1,9})\b", message):
        return timedelta(milliseconds=int(found[2])) if found[1] else timedelta(seconds=int(found[2]))
    for pattern in _WAITS:
        if found := re.search(pattern, message, re.IGNORECASE):
            amounts = re.findall(_AMOUNT, found[1], re.IGNORECASE)
            seconds = sum(float(amount) * _seconds_in_unit(unit) for amount, unit in amounts)
            return timedelta(seconds=min(seconds, 2 * LONGEST_WAIT.total_seconds()))
    return None


def _seconds_in_unit(unit: str) -> float:
    return next(length for names, length in _UNIT_SECONDS.items() if re.fullmatch(names, unit, re.IGNORECASE))


def _timestamp_in(message: str) -> datetime | None:
    """Return a time given in seconds or milliseconds since the epoch."""
    found = re.search(r"(?i)(?:reached\||resets?(?:_?at)?\W{1,7})(\d{10})(?:\d{3})?\b", message)
    return datetime.fromtimestamp(int(found[1]), UTC) if found else None


def _dated_time_in(message: str, at: datetime) -> datetime | None:
    """Return the first time to come that has a date and a zone, whatever the language around it."""

    def with_year(month: re.Match[str]) -> str:
        is_next_year = at.month == 12 and month[0] == "01"
        return f"{at.year + 1 if is_next_year else at.year}-{month[0]}"

    message = re.sub(_MONTH_WITHOUT_YEAR, with_year, message)
    for found in re.finditer(_DATE_AND_TIME, message):
        if zone := _zone_in(message[found.end() :]):
            moment = datetime.fromisoformat(f"{found[1]}T{found[2]}").replace(tzinfo=zone)
            if moment > at:
                return moment
    return None


def _clock_time_in(message: str, at: datetime) -> datetime | None:
    """Return the first moment after the message that fits its clock time, and its day if it gives one."""
    found = re.search(r"(?:resets?|again (?:at|after|on)|regain access)\b(.{1,100})", message, re.IGNORECASE)
    clock = found and re.search(CLOCK, found[1], re.IGNORECASE)
    if not found or not clock:
        return None
    before, after = found[1][: clock.start()], found[1][clock.end() :]
    zone = _zone_in(after, by_gemini_cli="Access resets at" in message)
    if zone is None and not _is_local_time(message, before, after):
        return None
    time = clock_time(clock)
    if re.search("下午|晚上|午後|오후", before):
        time = time.replace(hour=time.hour % 12 + 12)
    elif re.search("上午|凌晨|午前|오전", before):
        time = time.replace(hour=time.hour % 12)
    days = days_meant(before.lower(), at.astimezone(zone).date())
    # Messages leave out the seconds, so this very minute still counts.
    return first_after(at - timedelta(minutes=1), days, time, zone)


def _is_local_time(message: str, before: str, after: str) -> bool:
    """Return whether the client wrote a clock time in this machine's zone, given the words around it."""
    names_a_zone = re.match(r" ?\(| [A-Z]{2,5}\b| \w+ [Tt]ime\b", after)
    if names_a_zone or re.search(r"\d{4}-\d\d-\d\d", before) or re.search(_RELAYED, message):
        return False
    return re.search(_WRITTEN_BY_CLIENT, message) is not None


def _zone_in(text: str, *, by_gemini_cli: bool = False) -> tzinfo | None:
    """Return the zone that a text starts with, unless its name could mean several."""
    text = text.lstrip(". (（")
    offset = re.match(r"(?:GMT|UTC) ?([+−-])(\d\d?)(?::?(\d\d))?\b", text)
    if offset := offset or re.match(r"([+-])(\d\d):?(\d\d)\b", text):
        ahead = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        return timezone(ahead if offset[1] == "+" else -ahead)
    found = re.match(r"\w+(?:/[\w+-]+)*", text)
    name = found[0] if found else ""
    if name in ("Z", "UTC", "GMT"):
        return UTC
    hours = _HOURS_BY_ZONE_NAME | (_HOURS_IN_GEMINI_CLI if by_gemini_cli else {})
    if name in hours:
        return timezone(timedelta(hours=hours[name]))
    if "/" in name or name in ("PT", "Pacific"):
        from zoneinfo import ZoneInfo

        return ZoneInfo(name if "/" in name else "America/Los_Angeles")
    return None
