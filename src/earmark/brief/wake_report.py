"""What the agents of a thread's last wake did. The wake writes this down, and the next brief tells it."""

from datetime import datetime
from typing import TYPE_CHECKING

from msgspec import Struct

from earmark.agents import agent_title
from earmark.model.facts import File
from earmark.model.text import some_of
from earmark.model.threads import Thread
from earmark.model.times import local_time
from earmark.project import Project

if TYPE_CHECKING:
    from earmark.conversation.contents import Contents

_FILES_NAMED = 3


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
    steps: dict[str, int] = {}
    """The prompts and tool calls of each session at that time, to tell whether work has gone on since."""
    runs: list[Run] = []
    ending: str = ""
    """A sentence on why the wake is over, unless the last run's outcome says it all."""


def read(project: Project, thread: Thread) -> WakeReport | None:
    reports = (project.store.read_local_or_none(f"wakes/{one}", WakeReport) for one in thread.ids)
    return max(filter(None, reports), key=lambda report: report.updated, default=None)


def write(project: Project, thread: Thread, report: WakeReport) -> None:
    report.updated, report.steps = project.now(), _steps(project.threads.by_id(thread.id))
    project.store.write_local(f"wakes/{thread.id}", report)


def wake_lines(project: Project, contents: "Contents") -> tuple[str, ...]:
    """Return a sentence for each agent's turn at the work, unless work has gone on since."""
    thread = contents.thread
    report = read(project, thread)
    if not report or not report.runs or contents.is_earlier_state:
        return ()
    moved = {key for key, steps in _steps(thread).items() if steps > report.steps.get(key, 0)}
    if not report.runs[-1].outcome:
        moved.discard(report.runs[-1].session)  # Those steps are the wake's own.
    if moved:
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
        work = f"changed {some_of(list(dict.fromkeys(paths)), _FILES_NAMED)}, then " if paths else ""
        when = local_time(run.started, project.now())
        lines.append(f"Woken at {when}, {agent_title(run.agent)} {work}{outcome.rstrip('.')}.")
    return (*lines, report.ending) if report.ending else tuple(lines)


def _steps(thread: Thread) -> dict[str, int]:
    return {session.key: session.prompts + session.calls for session in thread.sessions}
