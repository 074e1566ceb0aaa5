"""What every command starts from: the project, and the arguments that several of them share."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

import click

from earmark.cli import output
from earmark.cli.output import can_ask, complain
from earmark.model.errors import AmbiguityError, EarmarkError, Warn
from earmark.model.limits import MIB
from earmark.model.records import PROJECT
from earmark.project import Project, calling_session

T = TypeVar("T")
_LONG_READ = 30 * MIB


def open_project(warn: Warn = output.warn, *, reading: str = "Reading the session") -> Project:
    """Return the project here. On a terminal, a long read shows a bar with `reading` as its label."""
    project = Project(Path.cwd(), warn=warn, caller=calling_session(warn))
    if sys.stderr.isatty():
        project.on_progress = _Bar(reading)
    if (project.store.records / PROJECT).is_dir():  # Otherwise nothing was ever purged or deleted.
        _finish_deletions(project)
    return project


def _finish_deletions(project: Project) -> None:
    from earmark.store.purge import has_unfinished_deletion

    if has_unfinished_deletion(project.store):
        from earmark.erase.finish import finish_deletions

        # On a read-only disk, a later command does it.
        with suppress(OSError), project.writing():
            if finish_deletions(project) is not None:
                project.warn("Finished a deletion that was cut short")


@contextmanager
def warnings_last() -> Iterator[Project]:
    """Open the project, and hold its warnings back, so that stderr can first say what was chosen."""
    warnings: list[str] = []
    try:
        yield open_project(warnings.append)
    finally:
        for warning in warnings:
            output.warn(warning)


def complete_thread(ctx: click.Context, param: click.Parameter, incomplete: str) -> list[str]:
    try:
        threads = Project(ctx.find_root().params.get("folder") or Path.cwd()).threads
    except (EarmarkError, OSError):
        return []
    return [thread.name for thread in threads if thread.name and thread.name.startswith(incomplete)]


thread_argument = click.argument("thread", required=False, shell_complete=complete_thread)
thread_option = click.option(
    "--thread", metavar="THREAD", shell_complete=complete_thread, help="Its exact name."
)
all_projects_option = click.option(
    "--all-projects", is_flag=True, help="Of every project that an agent has worked in."
)


def ask_if_ambiguous(action: Callable[[str | None], T], wanted: str | None) -> T:
    """Run the action. If `wanted` is ambiguous, ask on a terminal which is meant, and run it again."""
    try:
        return action(wanted)
    except AmbiguityError as error:
        if not can_ask():
            raise
        complain(f"{error.cause}:")
        for number, (argument, description) in enumerate(error.choices.items(), 1):
            complain(f"{number:3}. {argument}  {description}")
        picked = click.prompt("Which", type=click.IntRange(1, len(error.choices)), err=True)
        return action(list(error.choices)[picked - 1])


class KindChoice(click.Choice[str]):
    """Takes `dead-end`, `Dead end` and `dead_end` alike."""

    def normalize_choice(self, choice: object, ctx: click.Context | None) -> str:
        return str(choice).lower().replace("_", "-").replace(" ", "-")


class _Bar:
    def __init__(self, label: str) -> None:
        self._label = label
        self._bar: Any = None

    def __call__(self, done: int, total: int) -> None:
        if total < _LONG_READ or (not self._bar and total - done < _LONG_READ // 2):
            return
        if not self._bar:
            self._bar = click.progressbar(length=total, label=self._label, file=sys.stderr)
        self._bar.update(max(done - self._bar.pos, 0))
        if done >= total:
            self._bar.render_finish()
            self._bar = None
