from datetime import UTC, datetime

import pytest

from earmark.model.events import Interrupt, Limit
from tests.transcripts import start

AT = datetime(2026, 7, 1, 10, tzinfo=UTC)
RESETS = datetime(2026, 7, 1, 14, 10, tzinfo=UTC)
WINDOW = {"status": "rejected", "resetsAt": RESETS.timestamp()}


def stopped_by(folder, text, **fields):
    session = start("claude", folder, at=AT)
    return session.record("assistant", text, isApiErrorMessage=True, **fields).events()[-1]


@pytest.mark.parametrize(
    ("text", "fields", "resets"),
    [
        ("Limite atteinte", {"quotaLimits": WINDOW}, RESETS),
        ("Limite atteinte", {"apiErrorParams": {"rate_limit_info": WINDOW}}, RESETS),
        ("Limite atteinte", {"apiError": "usage_limit_reached"}, None),
        ("Limite atteinte", {"error": "rate_limit"}, None),
        ("Credit balance is too low", {"error": "billing_error"}, None),
        ("The team's pool is empty · resets 4:10pm (Europe/Oslo)", {"error": "rate_limit"}, RESETS),
        (
            "You've hit your limit · resets 4:10pm (Europe/Oslo)",
            {"quotaLimits": {"status": "rejected"}},
            RESETS,
        ),
        ("You've hit your limit · resets 9pm (UTC)", {"quotaLimits": WINDOW}, RESETS),
    ],
)
def test_a_limit_is_known_by_its_fields_whatever_its_words(tmp_path, text, fields, resets):
    event = stopped_by(tmp_path, text, **fields)
    assert (type(event), event.resets) == (Limit, resets)


@pytest.mark.parametrize(
    ("text", "fields"),
    [
        ("API Error: Request rejected (429)", {"error": "rate_limit"}),
        ("Opus is experiencing high load", {"error": "rate_limit"}),
        ("Slow down", {"error": "rate_limit", "quotaLimits": WINDOW | {"status": "allowed"}}),
        ("Prompt is too long", {"error": "invalid_request"}),
    ],
)
def test_another_error_is_no_limit(tmp_path, text, fields):
    assert isinstance(stopped_by(tmp_path, text, **fields), Interrupt)
