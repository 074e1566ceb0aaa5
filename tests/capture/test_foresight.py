import pytest

from earmark.capture.foresight import Batch, foresee
from earmark.capture.reducer import CaptureState, capture
from earmark.model.events import Compaction, Interrupt, Proposal
from tests.dialogue import working

REPORT = "The totals drift because each line is rounded twice. "
PLAN = "# Round once\n\n1. Add `round_line()` because totals drift.\n2. Update the fixtures."


def foreseen_and_captured(dialogue):
    batch = Batch(dialogue.user("Thanks.").events)
    foresee(batch, has_time=lambda: True)
    guesses = len(batch.foreseen)
    changes = capture(CaptureState(session="claude:one"), batch.events, batch.foreseen)
    assert changes == capture(CaptureState(session="claude:one"), batch.events)
    return guesses, len(batch.foreseen)


@pytest.mark.parametrize(
    "step",
    [
        pytest.param(lambda d: d.agent(REPORT), id="closing"),
        pytest.param(lambda d: d.agent(REPORT).edit("a.py"), id="at work"),
        pytest.param(lambda d: d.agent(REPORT * 15).edit("a.py"), id="a plan in a reply"),
        pytest.param(lambda d: d.add(Proposal, text=PLAN), id="proposal"),
        pytest.param(lambda d: d.add(Compaction, text=f"- {REPORT}"), id="summary"),
    ],
)
def test_what_is_foreseen_is_used_and_changes_nothing(step):
    assert foreseen_and_captured(step(working().user("Why do the totals drift?"))) == (2, 0)


def test_a_wrong_guess_changes_nothing():
    stopped = working().user("Why do the totals drift?").agent(REPORT).add(Interrupt)
    assert foreseen_and_captured(stopped) == (2, 1)


def test_nothing_is_foreseen_without_time_to_spare():
    batch = Batch(working().user("Thanks.").events)
    foresee(batch, has_time=lambda: False)
    assert not batch.foreseen
