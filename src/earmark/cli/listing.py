"""`earmark list`, `earmark sessions`, and bare `earmark`."""

from collections.abc import Iterator
from datetime import datetime

import click

from earmark import listing
from earmark.agents import agent_title
from earmark.cli.context import open_project
from earmark.cli.output import Alert, json_option, say, say_json, say_table
from earmark.holds import hold as holds
from earmark.model.reports import SessionReport
from earmark.model.text import ago, counted, one_line
from earmark.model.threads import Thread
from earmark.project import Project
from earmark.sync import auto
from earmark.threads.describe import ENDINGS, shortened

_SESSIONS_SHOWN = 20
_TITLE_WIDTH = 36


@click.command("list")
@click.option("--all", "everything", is_flag=True, help="Also parked and done threads, and colleagues'.")
@click.option("--all-projects", is_flag=True, help="The threads of every project on this machine.")
@json_option
def list_(everything: bool, all_projects: bool, as_json: bool) -> None:
    """List the threads, then recent sessions that have none.

    A star marks the active thread. JSON has the named threads only.

    \b
    Examples:
      earmark list
      earmark list --all-projects
    """
    project = open_project()
    if all_projects:
        _say_projects(project, everything=everything, as_json=as_json)
    elif as_json:
        say_json(listing.thread_reports(project, listing.named_threads(project, everything=everything)))
    else:
        _say_list(project, everything=everything)


@click.command()
@click.option("--all", "everything", is_flag=True, help=f"Not only the {_SESSIONS_SHOWN} newest.")
@json_option
def sessions(everything: bool, as_json: bool) -> None:
    """List this worktree's sessions, of every agent.

    \b
    Examples:
      earmark sessions
      earmark pause --session 9aa728c1
    """
    project = open_project()
    found = listing.sessions(project, None if everything else _SESSIONS_SHOWN)
    if as_json:
        say_json(found)
    elif found:
        now = project.now()
        say_table(
            [shortened(s.session), *_session_cells(s, now), f"→ {s.thread}" if s.thread else ""]
            for s in found
        )
    else:
        say(f"No agent has a session in {project.location.root}.")


def overview() -> None:
    project = open_project()
    has_work = _say_list(project, everything=False)
    if has_work:
        say(f"\nNext: {listing.likely_command(project)}   (all commands: earmark --help)")
    else:
        say("To pause and resume from inside your agents: earmark install   (all commands: earmark --help)")


def _say_list(project: Project, *, everything: bool) -> bool:
    """Whether there was anything to list."""
    threads, now = listing.named_threads(project, everything=everything), project.now()
    unnamed = listing.unnamed_sessions(project)
    if threads:
        say("Threads")
        say_table(_thread_rows(project, threads))
    if hidden := sum(bool(thread.name) for thread in project.threads) - len(threads):
        say(f"{counted(hidden, 'other thread')} (parked, done or a colleague's): earmark list --all")
    if unnamed.newest:
        say("\nSessions not paused" if threads or hidden else "Sessions not paused")
        reports = [listing.session_report(project, session) for session in unnamed.newest]
        say_table(
            ([shortened(report.session), *_session_cells(report, now)] for report in reports), indent="   "
        )
    folded = {"merged": unnamed.merged, "idle": unnamed.idle, "more": unnamed.others}
    if counts := ", ".join(f"{number} {why}" for why, number in folded.items() if number):
        say(f"Sessions not shown: {counts} (earmark sessions)")
    if problems := project.store.catalog().problems:
        say(f"{counted(len(problems), 'record')} could not be read: earmark doctor")
    elif not (threads or hidden or unnamed.newest or any(folded.values())):
        say(f"No threads or sessions in {project.location.root} yet.")
    for notice in listing.notices(project):
        project.warn(notice)
    return bool(threads or unnamed.newest)


def _say_projects(here: Project, *, everything: bool, as_json: bool) -> None:
    from earmark.listing import all_projects

    projects = all_projects(here, everything=everything)
    if as_json:
        say_json([row for listed in projects for row in listed.rows()])
        return
    for listed in projects:
        say(one_line(str(listed.project.location.root)))
        say_table(_thread_rows(listed.project, listed.threads))
    say("\nGo on with: earmark -C FOLDER resume THREAD" if projects else "Nothing is paused in any project.")


def _thread_rows(project: Project, threads: list[Thread]) -> Iterator[list[str]]:
    now, active, unpushed = project.now(), project.active, auto.unpushed(project, threads)
    waiting = {thread.id: state for thread, state in holds.all_statuses(project)}
    for thread in threads:
        title, agent, stopped = "", "", ""
        if session := thread.last_session:
            title, agent, _, _, stopped = _session_cells(listing.session_report(project, session), now)
        hold, last = waiting.get(thread.id, holds.HoldStatus()), thread.last
        yield [
            "*" if active and active.id == thread.id else "·",
            Alert("⏸" if hold.held else ""),
            thread.name,
            Alert(holds.badge(hold, now)),
            one_line(thread.title, _TITLE_WIDTH) or title,
            agent,
            thread.branch,
            ago(now - last.worked) if last else "nothing saved",
            stopped,
            f"📦 {thread.status}" if thread.status != "active" else thread.phase or "",
            "" if project.is_own(thread) else f"by {min(thread.authors)}",
            "not pushed" if thread.id in unpushed else "",
        ]


def _session_cells(session: SessionReport, now: datetime) -> list[str]:
    age = ago(now - session.updated) if session.updated else ""
    agent = agent_title(session.agent)
    return [one_line(session.title, _TITLE_WIDTH), agent, session.branch, age, ENDINGS[session.stopped]]
