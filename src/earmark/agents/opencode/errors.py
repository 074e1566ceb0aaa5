"""What an error that ends an OpenCode turn means. Any provider may be behind it, in any language."""

import re
from datetime import datetime, timedelta

from earmark.agents.opencode.records import Error, Failure
from earmark.agents.reading import error_event, head_and_tail
from earmark.model.events import Event, Interrupt, Limit
from earmark.model.times import LONGEST_WAIT

_PAYMENT_REQUIRED, _TOO_MANY_REQUESTS = 402, 429
# OpenCode 2 sorts errors itself: `provider.go-limit`, `provider.budget-limit` and so on.
_LIMIT_TYPE = r"provider\.(?:quota|(?!rate-)[\w-]+-limit)"
_LIMIT_CODE = (
    r"(?i)insufficient_quota|usage_?limit|usage_not_included|billing_error"
    r"|(?:budget|credit|monthly)_?limit|CreditsError"
)


def stop_event(id: str, at: datetime, error: Error) -> Event:
    """Return a `Limit` or an `Interrupt`."""
    from earmark.agents.limits import THROTTLE, usage_limit

    if error.name in ("MessageAbortedError", "aborted"):
        return Interrupt(id, at)
    failure, text = error.data, error.data.message or error.name
    wait = _wait(failure, at)
    resets = at + wait if wait and THROTTLE < wait <= LONGEST_WAIT else None
    by_message = error_event(id, at, text, resets)
    if isinstance(by_message, Limit) and by_message.resets:
        return by_message
    # A body matters only for a time, or if nothing else has told a limit.
    body = failure.response_body
    needs_body = not isinstance(by_message, Limit) or "reset" in body
    by_body = usage_limit(body, id=id, at=at) if body and needs_body else None
    is_limit = (
        isinstance(by_message, Limit)
        or re.fullmatch(_LIMIT_TYPE, error.name)
        or re.search(_LIMIT_CODE, body)
        or failure.status_code == _PAYMENT_REQUIRED
        or (failure.status_code == _TOO_MANY_REQUESTS and (resets or (by_body and not wait)))
    )
    if not is_limit:
        return by_message
    return Limit(id, at, head_and_tail(text), resets or (by_body.resets if by_body else None))


def _wait(failure: Failure, at: datetime) -> timedelta | None:
    """Return how long the response's headers say to wait."""
    headers = {name.lower(): value for name, value in failure.response_headers.items()}
    try:
        if "retry-after-ms" in headers:
            return timedelta(milliseconds=float(headers["retry-after-ms"]))
        wait = headers.get("retry-after", "")
        if wait.endswith("GMT"):
            from email.utils import parsedate_to_datetime

            return parsedate_to_datetime(wait) - at
        return timedelta(seconds=float(wait))
    except (ValueError, OverflowError, TypeError):
        return None
