"""Printing the overview of unfinished work."""

import shlex
from collections import Counter
from datetime import datetime
from pathlib import Path

import click
from msgspec.structs import asdict

from earmark import listing
from earmark.cli.output import fitted, path_for_a_shell, say, say_json, screen_width, width_of
from earmark.holds.limits import limited_agents
from earmark.holds.status import HoldStatus, badge
from earmark.listing.list_ import ProjectWork, unfinished_work
from earmark.listing.rows import Row, in_order
from earmark.model.reports import ThreadReport
from earmark.model.text import counted, one_line, printable
from earmark.model.threads import IDLE
from earmark.model.titles import telling_words
from earmark.project import Project
from earmark.system.files import short_path
from earmark.threads.describe import agent_of, short_age

# How many sessions that were never paused are shown. Threads always are.
_WAITING_SESSIONS = 10
_OTHER_SESSIONS = 5
_OTHER_SESSIONS_OF_EACH_PROJECT = 2
_AGE_WIDTH = 4
_SHORTEST_TITLE = 12
_INDENT = "    "


def say_project(project: Project, *, everything: bool) -> list[Row]:
    """Print one project's work, and return the rows shown."""
    (work,) = unfinished_work(project, everything=everything)
    waiting = _first([row for row in work.rows if row.waiting], None if everything else _WAITING_SESSIONS)
    others = _first([row for row in work.rows if not row.waiting], None if everything else _OTHER_SESSIONS)
    sections = {
        "Waiting for you": waiting,
        "Threads": [row for row in others if row.thread.name],
        "Sessions not paused": [row for row in others if not row.thread.name],
    }
    _say_sections(sections, project.now(), project.location.root)
    footer = _footer(project, [work], waiting + others, flag="")
    if problems := project.store.catalog().problems:
        footer.append(f"{counted(len(problems), 'record')} could not be read: earmark doctor")
    elif not (work.rows or work.other_threads or work.other_sessions):
        say(f"No threads or sessions in {project.location.root} yet.")
    if footer:
        say(("\n" if work.rows else "") + "\n".join(footer))
    for notice in listing.notices(work.project):
        project.warn(notice)
    return waiting + others


def say_all_projects(here: Project, *, everything: bool) -> bool:
    """Print every project's work, and return whether there is any."""
    projects = unfinished_work(here, all_projects=True, everything=everything)
    waiting = in_order([row for work in projects for row in work.rows if row.waiting])
    sections: dict[str, list[Row]] = {}
    for row in _first(waiting, None if everything else _WAITING_SESSIONS):
        sections.setdefault(f"Waiting for you in {short_path(row.root)}", []).append(row)
    for work in projects:
        others = [row for row in work.rows if not row.waiting]
        others = _first(others, None if everything else _OTHER_SESSIONS_OF_EACH_PROJECT)
        sections.setdefault(short_path(work.root), []).extend(others)
    rows = [row for section in sections.values() for row in section]
    _say_sections(sections, here.now(), None)
    footer = _footer(here, projects, rows, flag=" --all-projects")
    if rows:
        say("\n".join(["", *footer, "To go on, from any folder: earmark resume NAME"]))
    else:
        say("\n".join(["No project has unfinished work.", *footer]))
    return bool(rows)


def say_all_projects_as_json(here: Project, *, everything: bool) -> None:
    projects = unfinished_work(here, all_projects=True, everything=everything)
    say_json([_as_json(row) for row in in_order([row for work in projects for row in work.rows])])


def _as_json(row: Row) -> dict[str, object]:
    report = ThreadReport(
        thread=row.thread.name,
        status=row.thread.status,
        active=row.is_active,
        snapshots=len(row.thread.snapshot_infos),
        updated=row.updated,
        held=row.hold.held,
        held_until=row.hold.until,
        queued=row.hold.queued,
        branch=row.branch,
        title=row.title,
    )
    return asdict(report) | {
        "thread": row.thread.name or None,
        "project": printable(row.root),
        "folder": printable(row.folder),
        "session": row.session and row.session.transcript.id,
        "agent": row.session and row.session.transcript.agent,
        "state": row.state,
        "waiting": row.waiting or None,
        "stale": row.stale or None,
    }


def _first(rows: list[Row], most_sessions: int | None) -> list[Row]:
    """Return the rows with all their threads, but only the first of the sessions that have none."""
    sessions = [row.thread.id for row in rows if not row.thread.name][:most_sessions]
    return [row for row in rows if row.thread.name or row.thread.id in sessions]


def _say_sections(sections: dict[str, list[Row]], now: datetime, here: Path | None) -> None:
    width = screen_width()
    right = max(width // 4, len("AGENT, BRANCH"))
    left = width - right - _AGE_WIDTH - 3
    if any(sections.values()):
        click.secho(f"  {'NAME, TITLE, STATE':{left - 2}}  {'AGENT, BRANCH':{right}} {'AGE':>4}", dim=True)
    for number, (heading, rows) in enumerate(item for item in sections.items() if item[1]):
        click.secho(("\n" if number else "") + _cut_in_the_middle(heading, width), bold=True)
        for row in rows:
            click.echo("\n".join(_lines(row, now, here, left, right)))


def _lines(row: Row, now: datetime, here: Path | None, left: int, right: int) -> list[str]:
    """Return the name and title, below them the state, and below that whatever else there is to say."""
    name, width = one_line(row.name), left + right + _AGE_WIDTH + 3
    mark = "* " if row.is_active and here else "  "
    lines = []
    if width_of(name) > left - 2:  # A name is never cut, since commands need it whole.
        lines.append(mark + click.style(name, bold=True))
        first = _INDENT + fitted(row.title, left - len(_INDENT))
    else:
        room = left - 2 - width_of(name)
        is_shown = row.title and room >= _SHORTEST_TITLE and not _only_repeats_the_name(row, room - 2)
        title = "  " + fitted(row.title, room - 2) if is_shown else " " * room
        first = mark + click.style(name, bold=True) + title
    agent = agent_of(row.session) if row.session else ""
    age = short_age(now - row.updated) if row.updated else ""
    lines.append(f"{first}  {fitted(agent, right)} {age:>{_AGE_WIDTH}}")

    branch = fitted(row.branch, right + 1 + _AGE_WIDTH).rstrip()
    state = fitted(row.state, (left if branch else width) - len(_INDENT))
    if row.state or branch:
        state = click.style(state if branch else state.rstrip(), fg="yellow" if row.waiting else None)
        lines.append(_INDENT + state + ("  " + click.style(branch, dim=True) if branch else ""))
    if waiting := _hold_line(row.hold, now):
        lines.append(_INDENT + click.style(fitted(waiting, width - len(_INDENT)).rstrip(), fg="yellow"))
    if remarks := _remarks(row, here or row.root):
        lines.append(_INDENT + _cut_in_the_middle(one_line(remarks), width - len(_INDENT)))
    return lines


def _only_repeats_the_name(row: Row, room: int) -> bool:
    """Return whether the whole words of the title that fit are all in the name, or too small to be."""
    shown = fitted(row.title, room).rstrip()
    words = telling_words(shown.rpartition(" ")[0] if shown.endswith("…") and " " in shown else shown)
    return bool(row.thread.name and words) and set(words) <= set(row.name.split("-"))


def _remarks(row: Row, usual_folder: Path) -> str:
    thread = row.thread
    remarks = [
        f"📦 {thread.status}" if thread.status != "active" else thread.phase,
        "" if row.is_own else f"by {min(thread.authors)}",
        "not pushed" if row.is_unpushed else "",
        row.stale,
        "" if row.folder == usual_folder else f"in {short_path(row.folder)}",
    ]
    return " · ".join(filter(None, remarks))


def _cut_in_the_middle(text: str, width: int) -> str:
    """Shorten a path in its middle, since its end says the most."""
    if width_of(text) <= width:
        return text
    start = fitted(text, width // 3).rstrip()
    return start + fitted(text[::-1], width - width_of(start) + 1).rstrip()[:-1][::-1]


def _footer(here: Project, projects: list[ProjectWork], shown: list[Row], *, flag: str) -> list[str]:
    """Return lines on the agents' limits, on the threads to close, and on what was left out."""
    now = here.now()
    lines = [f"{limit.describe(now)}." for limit in limited_agents(now).values()]
    for work in projects:
        folder = f" -C {path_for_a_shell(work.root)}" if flag else ""
        if merged := [row.name for row in work.rows if row.stale == "merged"]:
            lines.append(f"Merged; to close: earmark{folder} park {shlex.join(merged)} --status done")
        if idle := [row.name for row in work.rows if row.stale == "idle"]:
            lines.append(f"Idle for over {IDLE.days} days: earmark{folder} park {shlex.join(idle)}")
    if threads := sum(work.other_threads for work in projects):
        lines.append(
            f"{counted(threads, 'other thread')} (parked, done or a colleague's): earmark list --all{flag}"
        )
    if more := sum(len(work.rows) for work in projects) - len(shown):
        unseen = sum(bool(row.waiting) for work in projects for row in work.rows)
        unseen -= sum(bool(row.waiting) for row in shown)
        waiting = f", {unseen:,} waiting for you" if unseen else ""
        lines.append(f"{counted(more, 'more recent session')}{waiting}: earmark list --all{flag}")
    left_out = sum((work.other_sessions for work in projects), Counter[str]())
    if counts := ", ".join(
        f"{left_out[why]:,} {why}" for why in ("merged", "idle", "other") if left_out[why]
    ):
        lines.append(f"Sessions not shown: {counts} (earmark sessions{flag})")
    return lines


def _hold_line(status: HoldStatus, now: datetime) -> str:
    summary = badge(status, now)
    if status.held:
        summary = f"⏸ {summary or 'held'}"
    return f"Wake failed: {summary}" if status.error else summary
