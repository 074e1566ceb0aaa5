"""Times in tests, and a host that can be moved to another time zone."""

import time
from datetime import UTC, datetime

import pytest


def utc(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC) if text else None


@pytest.fixture
def host_zone(monkeypatch):
    if not hasattr(time, "tzset"):
        pytest.skip("the zone of a running process cannot be changed here")

    def move(name):
        monkeypatch.setenv("TZ", name)
        time.tzset()

    yield move
    monkeypatch.undo()
    time.tzset()
