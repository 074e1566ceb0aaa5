from datetime import timedelta

import pytest

from earmark.model.events import Limit
from tests.transcripts import start


@pytest.fixture
def session(tmp_path):
    return start("codex", tmp_path).prompt("Round the VAT.")


def report(session, **limits):
    return session.record("event_msg", type="token_count", rate_limits=limits)


def stop(session, code="usage_limit_exceeded"):
    error = {"message": "Käyttöraja täynnä.", "codex_error_info": code}
    return session.record("event_msg", type="task_complete", error=error)


def resets(session):
    return [event.resets for event in session.events() if isinstance(event, Limit)]


@pytest.mark.parametrize("whose", ["api_key", "project", "organization"])
def test_a_spend_cap_is_a_limit_that_does_not_end_with_the_plans_window(session, whose):
    report(session, primary={"used_percent": 100, "resets_in_seconds": 600})
    assert resets(stop(session, f"{whose}_spend_limit_exceeded")) == [None]


@pytest.mark.parametrize("form", ["seconds", "text", "member"])
def test_every_form_of_a_window_gives_the_reset(session, form):
    end = session.at.replace(microsecond=0) + timedelta(hours=1)
    limits = {
        "seconds": {"primary": {"used_percent": 100, "resets_at": end.timestamp()}},
        "text": {"secondary": {"used_percent": 100, "resets_at": end.isoformat()}},
        "member": {"individual_limit": {"remaining_percent": 0, "resets_at": end.timestamp()}},
    }
    assert resets(stop(report(session, **limits[form]))) == [end]


def test_a_report_without_windows_leaves_the_reset(session):
    report(session, primary={"used_percent": 100, "resets_in_seconds": 600})
    end = session.events()[-1].at + timedelta(seconds=601)
    assert resets(stop(report(session, limit_id="premium", primary=None))) == [end]


def test_a_turn_that_codex_starts_itself_can_hit_the_limit_again(session):
    stop(stop(session).record("event_msg", type="task_started"))
    assert resets(session) == [None, None]
