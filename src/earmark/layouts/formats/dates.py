"""Parse dates as people spell them."""

import warnings
from datetime import datetime

_LONGEST = 60


def parse_time(text: str) -> datetime:
    """Parse a time, which is local unless it names a zone. Raise ValueError if invalid or ambiguous."""
    text = text.strip(" `*\"'[]")
    try:
        try:
            candidates = {datetime.fromisoformat(text)}
        except ValueError:
            candidates = _possible_times(text)
        times = {time if time.tzinfo else time.astimezone() for time in candidates if 1970 < time.year < 3000}
    except (ValueError, ArithmeticError, Warning):
        times = set()
    if len(times) != 1:
        problem = "could mean more than one date" if times else "is not a date"
        raise ValueError(f"{text[:_LONGEST]!r} {problem}; write it as YYYY-MM-DD")
    return times.pop()


def parse_time_or(fallback: datetime, text: str, problems: list[str]) -> datetime:
    """Parse a time. If that fails, add the reason to `problems` and return `fallback`."""
    try:
        return parse_time(text) if text else fallback
    except ValueError as error:
        problems.append(str(error))
        return fallback


def _possible_times(text: str) -> set[datetime]:
    """Return each way to read a date. Two defaults reveal a missing part; two orders, an ambiguous one."""
    if len(text) > _LONGEST:
        return set()
    from dateutil.parser import parse

    one, other = datetime.fromisoformat("2000-01-01"), datetime.fromisoformat("2004-03-03")
    with warnings.catch_warnings(action="error"):  # An unknown zone is only a warning.
        return {parse(text, default=one), parse(text, default=other, dayfirst=not text[:4].isdigit())}
