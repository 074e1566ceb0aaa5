"""Prompts and usage limits in a live session."""

from datetime import timedelta
from pathlib import Path

import pytest

from earmark import config
from earmark.holds import in_session
from earmark.holds.deliver import has_hold_or_queue
from earmark.holds.wake_permissions import WOKEN_VARIABLE
from earmark.model.errors import EarmarkError
from tests import holding

agents, vat = holding.agents, holding.vat


def typed(vat, prompt):
    return in_session.intercept(vat.project, vat.thread, prompt)


def due_queue(vat):
    with in_session.due_queue(vat.project, vat.thread, max_bytes=9000) as text:
        return text


@pytest.mark.parametrize("prompt", ["Also the PDF", "<div>resume</div>"])
def test_a_prompt_into_a_held_thread_is_queued_once(vat, prompt):
    vat.hold(length="30m")
    assert "30m from now" in typed(vat, prompt)
    assert "earmark resume" in typed(vat, prompt)
    assert vat.queued == [prompt]


def test_the_queue_comes_with_the_first_prompt_after_the_hold(vat):
    vat.hold(length="30m")
    vat.send("Also the PDF")
    assert due_queue(vat) == ""
    assert typed(vat.later(minutes=30), "Hello again") is None
    assert due_queue(vat).endswith("in order.\n\nAlso the PDF")
    assert not has_hold_or_queue(vat.project, vat.thread)


@pytest.mark.parametrize(
    "prompt",
    [
        "/earmark-resume",
        "$earmark-resume and then the PDF",
        "/earmark:earmark-resume",
        "/earmark-pause",
        "<task-notification>Tests passed</task-notification>",
    ],
)
def test_earmarks_commands_and_the_harness_get_through_a_hold(vat, prompt):
    vat.hold(length="indefinite")
    assert typed(vat, prompt) is None
    assert vat.queued == []


def at_limit(vat):
    thread = vat.pause()
    return in_session.at_limit(vat.project, thread, thread.sessions[-1])


def opt_in(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("[holds]\nwake_at_limit = true\n")


def test_a_limit_holds_and_wakes_if_the_user_opted_in(vat):
    resets = (vat.now + timedelta(hours=3)).replace(microsecond=0)
    vat.session.prompt("Now credit notes.").limit(resets)
    opt_in(config.user_file())
    assert "wake --cancel vat" in at_limit(vat)
    assert (vat.status.until, vat.status.wake.agent) == (resets, "claude")


def test_a_project_cannot_opt_in_to_wakes(vat):
    vat.session.prompt("Now credit notes.").limit(None)
    opt_in(Path(vat.repo, config.PROJECT_FILE))
    assert at_limit(vat) == ""
    assert not vat.status.held


def test_the_limit_of_a_woken_agent_places_no_new_hold(vat, monkeypatch):
    vat.session.prompt("Now credit notes.").limit(None)
    opt_in(config.user_file())
    monkeypatch.setenv(WOKEN_VARIABLE, "1")
    assert at_limit(vat) == ""
    assert not vat.status.held


def test_limit_text_that_is_only_quoted_holds_nothing(vat):
    opt_in(config.user_file())
    message = "You've hit your limit · resets 3am (UTC)"
    vat.session.prompt(f"What does this mean: {message}").reply(message)
    assert at_limit(vat) == ""
    with pytest.raises(EarmarkError, match="no usage limit"):
        vat.hold(until="reset")
