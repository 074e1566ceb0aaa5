import json
from datetime import UTC, datetime, timedelta

import pytest

from earmark.agents.opencode.errors import stop_event
from earmark.agents.opencode.records import Error, Failure
from earmark.model.events import Interrupt, Limit

AT = datetime(2026, 7, 1, 10, tzinfo=UTC)
IN_AN_HOUR = AT + timedelta(hours=1)


def stop(name="APIError", status=None, body="", headers=None):
    return stop_event("id", AT, Error(name, Failure("Ei onnistunut", status, body, headers or {})))


@pytest.mark.parametrize(
    "fields",
    [
        {"status": 402},
        {"status": 401, "body": '{"error": {"type": "CreditsError"}}'},
        {"status": 429, "body": '{"error": {"code": "insufficient_quota"}}'},
        {"name": "provider.quota"},
        {"name": "provider.model-budget-limit"},
    ],
)
def test_a_limit_is_known_by_its_fields_in_any_language(fields):
    assert stop(**fields) == Limit("id", AT, "Ei onnistunut")


@pytest.mark.parametrize(
    "fields",
    [
        {"headers": {"Retry-After": "3600"}},
        {"headers": {"retry-after": "Wed, 01 Jul 2026 11:00:00 GMT"}},
        {"headers": {"retry-after-ms": "3600000"}},
        {"body": json.dumps({"type": "usage_limit_reached", "resets_at": int(IN_AN_HOUR.timestamp())})},
    ],
)
def test_a_refusal_with_a_long_wait_is_a_limit_until_then(fields):
    assert stop(status=429, **fields) == Limit("id", AT, "Ei onnistunut", IN_AN_HOUR)


@pytest.mark.parametrize(
    "fields",
    [
        {"status": 429, "headers": {"retry-after": "20"}},
        {"status": 429, "headers": {"retry-after": "1e99"}},
        {"status": 429, "headers": {"retry-after": "soon GMT"}},
        {"status": 429, "name": "provider.rate-limit"},
        {"status": 503, "headers": {"retry-after": "3600"}},
        {"status": 429, "body": '{"code": "quota_exceeded"}', "headers": {"retry-after": "20"}},
    ],
)
def test_a_throttle_or_an_outage_is_no_limit(fields):
    assert stop(**fields) == Interrupt("id", AT, "Ei onnistunut")
