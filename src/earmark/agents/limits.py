"""Reading an agent's usage-limit message, and when the limit ends.

Only for records that the agent marks as errors: people quote these messages in chat too.
"""

import re
from datetime import UTC, datetime, timedelta, timezone, tzinfo

from earmark.model.events import Limit
from earmark.model.times import CLOCK, LONGEST_WAIT, clock_time, days_meant, first_after

THROTTLE = timedelta(minutes=2)
"""A wait no longer than this is the agent's to retry."""
_LONGEST_MESSAGE = 2000

_LIMIT = (
    r"you['’]ve (?:hit|reached) your [\w .-]{0,40}limit|you['’]re out of (?:extra )?usage"
    r"|(?:usage|hour|weekly|daily|monthly|session|opus) limit (?:has been )?reached"
    r"|usage_limit_(?:reached|exceeded)"
    r"|approaching your [\w -]{0,20}usage limit"
    r"|exhausted your (?:capacity|daily quota)|free usage exceeded"
)
_UNITS = {"d": 86_400, "h": 3600, "m": 60, "s": 1, "ms": 0.001}
_AMOUNT = r"(\d{1,9}(?:\.\d{1,9})?) ?(ms|[dhms])[a-z]{0,6}"


def usage_limit(text: str, *, id: str, at: datetime) -> Limit | None:
    """Return the limit that a message written `at` reports; None for a throttle or any other error."""
    message = text[:_LONGEST_MESSAGE]
    if not re.search(_LIMIT, message, re.IGNORECASE):
        return None
    wait = _wait_in(message)
    if wait is not None and wait <= THROTTLE and "exhausted your capacity" in message:
        return None
    try:
        resets = _timestamp_in(message)
        if resets is None:
            resets = _clock_time_in(message, at) if wait is None else at + wait
    except (ValueError, OverflowError, LookupError, OSError):  # no such day, hour or zone
        resets = None
    if resets and abs(resets - at) > LONGEST_WAIT:
        resets = None
    return Limit(id=id, at=at, text=message, resets=resets.astimezone(UTC) if resets else None)


def _timestamp_in(message: str) -> datetime | None:
    found = re.search(r"(?:reached\||resets_at\W{1,5})(\d{10})\b", message)
    return datetime.fromtimestamp(int(found[1]), UTC) if found else None


def _wait_in(message: str) -> timedelta | None:
    if found := re.search(r"resets_in_seconds\W{1,5}(\d{1,9})\b", message):
        return timedelta(seconds=int(found[1]))
    if found := re.search(
        rf"(?:again|resets?|retrying) (?:in|after) ((?:{_AMOUNT},? ?(?:and )?){{1,5}})", message
    ):
        seconds = sum(float(amount) * _UNITS[unit] for amount, unit in re.findall(_AMOUNT, found[1]))
        return timedelta(seconds=min(seconds, 2 * LONGEST_WAIT.total_seconds()))
    return None


def _clock_time_in(message: str, at: datetime) -> datetime | None:
    """Return the first moment after the message that fits its clock time, and its day if it gives one."""
    found = re.search(r"(?:resets?|again at)\b(.{1,100})", message, re.IGNORECASE)
    clock = found and re.search(CLOCK, found[1], re.IGNORECASE)
    if not found or not clock:
        return None
    zone = _zone_in(found[1][clock.end() :])
    days = days_meant(found[1][: clock.start()].lower(), at.astimezone(zone).date())
    # Messages leave out the seconds, so this very minute still counts.
    return first_after(at - timedelta(minutes=1), days, clock_time(clock), zone)


def _zone_in(text: str) -> tzinfo | None:
    if found := re.match(r"\.? ?\(?(?:GMT|UTC)(?:([+-])(\d\d?)(?::?(\d\d))?)?\b", text):
        offset = timedelta(hours=int(found[2] or 0), minutes=int(found[3] or 0))
        return timezone(-offset if found[1] == "-" else offset)
    if found := re.match(r"\.? ?\((\w+(?:/[\w+-]+)+)\)", text):
        from zoneinfo import ZoneInfo

        return ZoneInfo(found[1])
    return None
