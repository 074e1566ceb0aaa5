"""A relay is killed before each of its writes. Without STRESS=1, a seeded sample of them."""

import os
import signal
from itertools import count

import pytest

from earmark.agents import launching
from earmark.holds import queue
from tests import holding
from tests.stand_in import until
from tests.stress.processes import Child, needs_fork, sample

agents, vat = holding.agents, holding.vat
MESSAGE = "Then the changelog"
MOST_WRITES = 36


@needs_fork
@pytest.mark.parametrize("fatal", sample(range(MOST_WRITES), 2))
def test_a_killed_relay_loses_no_message_and_goes_on(vat, agents, fatal):
    vat.hold(wake=True, agents=("claude", "codex"))
    vat.send(MESSAGE)
    agents.will("limit for 3 hours", only="claude")
    writes = count()

    def die(name, arguments):
        is_backup = any("backups" in str(path) for path in arguments)
        if name in ("replace", "unlink") and not is_backup and next(writes) == fatal:
            os.kill(os.getpid(), signal.SIGKILL)

    def codex_has_it():
        return any(run["agent"] == "codex" and run["prompt"].endswith(MESSAGE) for run in agents.runs)

    Child(["wake"], before_write=die).wait()
    until(lambda: str(vat.repo) not in [folder for _, folder in launching.running()])
    delivered = [message.text for message in queue.delivered(vat.project, vat.thread)]
    assert vat.queued + delivered == [MESSAGE]
    assert codex_has_it() or not delivered

    vat.later(minutes=10).wake()
    assert codex_has_it()
    assert not vat.status.wake
