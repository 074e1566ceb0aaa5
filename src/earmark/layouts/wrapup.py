"""Write a thread up, merge it into one log, and close it."""

from contextlib import suppress
from datetime import date
from pathlib import Path

from msgspec import Struct

from earmark.brief.build import count_turns
from earmark.conversation.contents import Contents
from earmark.layouts import LOG_LAYOUT, load_layout
from earmark.layouts.auto_export import export_all, plan_exports
from earmark.layouts.folder import folder_at
from earmark.layouts.settings import ExportOptions
from earmark.model.errors import EarmarkError
from earmark.model.items import Item
from earmark.model.records import Status
from earmark.model.text import counted
from earmark.model.threads import Thread
from earmark.notes.matching import comparable
from earmark.project import Project
from earmark.threads import names
from earmark.threads.write_up import WriteUp

_INSTRUCTION_FILES = ("AGENTS.md", "CLAUDE.md", "GEMINI.md")
_RULES_SHOWN = 8


class WrapupResult(Struct, frozen=True, kw_only=True):
    thread: str
    status: Status
    summary: str
    """What was wanted, done, decided and left, on one screen."""
    rules: list[str]
    """Those that the project's instructions for agents do not have."""
    uncovered: int
    """How many turns no notes cover."""
    log: str
    path: Path | None
    """Where the log was written, if it was."""
    snapshots: int
    first: date
    last: date
    removed: list[Path]

    def describe(self) -> str:
        days = f"{self.first}" if self.first == self.last else f"{self.first} to {self.last}"
        outcome = f"Closed {self.thread}" if self.status == "done" else f"{self.thread} stays open"
        lines = [f"{outcome}: {counted(self.snapshots, 'snapshot')}, {days}."]
        if self.path:
            lines.append(f"The log is {self.path}; removed {counted(len(self.removed), 'merged file')}.")
        return "\n".join(lines)

    def describe_rules(self) -> str:
        if not self.rules:
            return ""
        lines = [f"- {rule}" for rule in self.rules[:_RULES_SHOWN]]
        if others := self.rules[_RULES_SHOWN:]:
            lines.append(f"and {len(others):,} more")
        return "\n  ".join(["Rules that may belong in AGENTS.md:", *lines])

    def hints(self) -> list[str]:
        """Return what to tell the user beside the summary."""
        lines = [self.describe_rules()] if self.rules else []
        if self.uncovered:
            lines.append(
                f"No notes cover {counted(self.uncovered, 'turn')}, of which this has only the facts. "
                f"`earmark summarize {self.thread}` has your agent write notes; then wrap up again."
            )
        return [*lines, f"All of it: `earmark export {self.thread} --plain`"]


def date_range(project: Project, thread: Thread) -> tuple[date, date]:
    times = [info.worked for info in thread.snapshot_infos] or [project.now()]
    days = [time.astimezone().date() for time in times]
    return min(days), max(days)


def wrapup(project: Project, thread: Thread, *, close: bool, layouts: tuple[str, ...] = ()) -> WrapupResult:
    """Log the whole thread and `close` it, or else log only its latest session."""
    with project.writing():
        plan = plan_exports(project, ExportOptions(layouts=layouts))
        others = [planned for planned in plan if planned.layout != LOG_LAYOUT]
        log = load_layout(LOG_LAYOUT).make_log(project, thread, close=close, write=others != plan)
        thread = project.threads.by_id(thread.id)
        status: Status = "done" if close else thread.status
        names.set_status(project, thread, status)
        export_all(project, thread, others)
    first, last = date_range(project, thread)
    contents = Contents(project, thread)
    sessions = contents.thread.sessions
    write_up = WriteUp(project, contents, since=sessions[-1].started if sessions[1:] and not close else None)
    return WrapupResult(
        thread=thread.name,
        status=status,
        summary=write_up.short(),
        rules=[write_up.describe(rule) for rule in _not_in_instructions(project, write_up.rules())],
        uncovered=count_turns(contents.uncovered()),
        log=log.text,
        path=log.path,
        snapshots=len(thread.snapshot_infos),
        first=first,
        last=last,
        removed=log.removed,
    )


def _not_in_instructions(project: Project, rules: list[Item]) -> list[Item]:
    """Return the rules whose words are in none of the files that agents read, the user's own first."""
    folder, instructions = folder_at(project), ""
    for name in _INSTRUCTION_FILES if rules else ():
        with suppress(EarmarkError):
            instructions += comparable(folder.read(folder.root / name) or "")
    missing = [rule for rule in rules if comparable(rule.text) not in instructions]
    return sorted(missing, key=lambda rule: rule.source != "user")
