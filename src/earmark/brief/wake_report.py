"""What the agents of a thread's last wake did. The wake writes this down, and the next brief tells it."""

from datetime import datetime, timedelta
from typing import TYPE_CHECKING

from msgspec import Struct

from earmark.agents import agent_title
from earmark.model.facts import File
from earmark.model.text import counted
from earmark.model.threads import Thread
from earmark.model.times import local_time
from earmark.project import Project

if TYPE_CHECKING:
    from earmark.conversation.contents import Contents

_FILES_NAMED = 3
_CLOCK_ERROR = timedelta(seconds=10)


class Run(Struct, kw_only=True, omit_defaults=True):
    """One headless run of one agent."""

    agent: str
    started: datetime
    pid: int = 0
    process_created: float = 0.0
    """With `pid`, finds the agent again if the process that started it is killed."""
    session: str = ""
    outcome: str = ""
    """How it ended, as in `finished its turn`. Empty until then."""


class WakeReport(Struct, kw_only=True, omit_defaults=True):
    wake: str
    """The id of the wake's permission."""
    updated: datetime
    runs: list[Run] = []
    ending: str = ""
    """A sentence on why the wake is over, unless the last run's outcome says it all."""


def read(project: Project, thread: Thread) -> WakeReport | None:
    reports = (project.store.read_local_or_none(f"wakes/{one}", WakeReport) for one in thread.ids)
    return max(filter(None, reports), key=lambda report: report.updated, default=None)


def write(project: Project, thread: Thread, report: WakeReport) -> None:
    report.updated = project.now()
    project.store.write_local(f"wakes/{thread.id}", report)


def wake_lines(project: Project, contents: "Contents") -> tuple[str, ...]:
    """Return a sentence for each agent's turn at the work, unless work has gone on since."""
    thread = contents.thread
    report = read(project, thread)
    if not report or not report.runs or len(contents.heads) < len(thread.heads):
        return ()
    worked = [session.updated for session in thread.sessions if session.did_work and session.updated]
    is_over = report.runs[-1].outcome or report.ending
    if is_over and any(at > report.updated + _CLOCK_ERROR for at in worked):
        return ()
    facts = [fact for snapshot in contents.snapshots if snapshot.excerpt for fact in snapshot.excerpt.facts]
    changed = [fact for fact in (*facts, *contents.facts) if isinstance(fact, File) and fact.change != "read"]
    lines = []
    for number, run in enumerate(report.runs, 1):
        reopened = (later.started for later in report.runs[number:] if later.session == run.session)
        end = next(reopened, None)
        own = [file for file in changed if file.session == run.session and file.at >= run.started]
        paths = [file.path for file in own if not end or file.at < end]
        if not paths and number < len(report.runs) and report.runs[number].agent == run.agent:
            continue  # A retry came next.
        outcome = run.outcome or "has not reported back"
        work = f"changed {_some(list(dict.fromkeys(paths)))}, then " if paths else ""
        when = local_time(run.started, project.now())
        lines.append(f"Woken at {when}, {agent_title(run.agent)} {work}{outcome.rstrip('.')}.")
    return (*lines, report.ending) if report.ending else tuple(lines)


def _some(paths: list[str]) -> str:
    more = len(paths) - _FILES_NAMED
    return ", ".join(paths[:_FILES_NAMED]) + (f" and {counted(more, 'other')}" if more > 0 else "")
