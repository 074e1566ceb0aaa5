"""Telling a usage limit from Claude Code's other errors: by the record's fields first, then by its words."""

import re
from datetime import datetime

from earmark.agents.claude.records import Record
from earmark.agents.decoding import epoch_time
from earmark.agents.reading import error_event
from earmark.model.events import Event, Limit

# A throttle has `error: "rate_limit"` too. Claude Code words a limit itself, and only quotes a throttle.
_THROTTLE = r"(?i)API Error|\b429\b|temporar|high (?:load|demand)|overloaded|rate.?limit|too many requests"


def api_error_event(record: Record, text: str, id: str, at: datetime) -> Event:
    """Return a `Limit` or an `Interrupt`."""
    quota = record.quota_limits or (record.api_error_params and record.api_error_params.rate_limit_info)
    is_rejected = bool(quota and quota.status == "rejected")
    resets = epoch_time(quota.resets_at) if quota and is_rejected else None
    by_words = error_event(id, at, text, resets)
    if isinstance(by_words, Limit):
        return by_words
    is_limit = (
        is_rejected
        or record.api_error == "usage_limit_reached"
        or record.error == "billing_error"
        or (record.error == "rate_limit" and not quota and not re.search(_THROTTLE, text))
    )
    if not is_limit:
        return by_words
    from earmark.agents.reset_times import reset_time

    return Limit(id, at, text, resets or reset_time(text, at))
