"""`earmark search`."""

import re
from contextlib import closing, suppress
from datetime import date, datetime, time, timedelta
from pathlib import Path
from typing import TYPE_CHECKING

import click

from earmark.cli.context import KindChoice, ask_if_ambiguous, complete_thread, open_project
from earmark.cli.output import complain, json_option, say_json
from earmark.model.errors import EarmarkError
from earmark.model.hits import HITS_SHOWN, KINDS, Filters, HitReport
from earmark.model.text import one_line, strip_control_chars
from earmark.model.times import seconds_in
from earmark.project import Project

if TYPE_CHECKING:
    from earmark.search.search import Hit


class _CommandWithDashedWords(click.Command):
    """Takes `-rf` and `->` as words. A leading space hides them from click, and a query ignores it."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        is_word = re.compile(r"-(?!h$)[^-]|--[^a-z]|--[^\s=]*\s").match
        return super().parse_args(ctx, [f" {arg}" if is_word(arg) else arg for arg in args])


@click.command(cls=_CommandWithDashedWords)
@click.argument("words", nargs=-1, required=True)
@click.option("--all-projects", is_flag=True, help="In every project that an agent has worked in.")
@click.option("--thread", metavar="THREAD", shell_complete=complete_thread, help="Only in this thread.")
@click.option(
    "--kind",
    "kinds",
    metavar="KIND",
    type=KindChoice(KINDS),
    multiple=True,
    help="Only items of this kind, or prompt, reply, plan or tool. May be repeated.",
)
@click.option("--since", metavar="DAY", help="From this day on: 2026-03-01, yesterday, or 7d.")
@click.option("--until", metavar="DAY", help="Up to and including this day.")
@click.option(
    "--limit", metavar="N", type=click.IntRange(1), default=HITS_SHOWN, help=f"At most N hits ({HITS_SHOWN})."
)
@json_option
def search(
    words: tuple[str, ...],
    all_projects: bool,
    thread: str | None,
    kinds: tuple[str, ...],
    since: str | None,
    until: str | None,
    limit: int,
    as_json: bool,
) -> None:
    """Search the notes and all that was said, paused or not.

    A hit has all of the words, and the best comes first. No character has a special meaning.

    \b
    Examples:
      earmark search credit note
      earmark search billing/vat.py --kind decision --since 7d
      earmark search flaky login test --all-projects
      earmark search -- --no-verify
    """
    from earmark.search import search as searching

    project = open_project(reading="Indexing sessions")
    start = None if since is None else _parse_day(since, project.now())
    end = None if until is None else _parse_day(until, project.now(), end=True)
    user_is_here = click.get_current_context().find_root().params["folder"] == Path()

    def find(wanted: str | None) -> searching.Found:
        filters = Filters(thread=wanted, kinds=kinds, since=start, until=end)
        return searcher.search(" ".join(words), filters, limit)

    with closing(
        searching.Searcher(project, all_projects=all_projects, user_is_here=user_is_here)
    ) as searcher:
        found = ask_if_ambiguous(find, thread)
    if as_json:
        say_json(found.hits)
    elif found.best:
        _print_hits(project, found.best)
        show = next((f"All of a hit, with its exchange: `{hit.show}`." for hit in found.best if hit.show), "")
        more = f" More hits: --limit {limit * 5}" if found.more else ""
        complain(f"\n{show}{more}")
    else:
        wider = "" if all_projects else " `--all-projects` looks in the other projects too."
        complain(searching.NOTHING + wider)


def _print_hits(here: Project, hits: list["Hit"]) -> None:
    """Print the hits of each thread or session together, and then the command that resumes it."""
    from earmark.search.search import about

    by_command: dict[str, list[Hit]] = {}
    for hit in hits:
        by_command.setdefault(hit.report.resume, []).append(hit)
    for number, (command, group) in enumerate(by_command.items()):
        if number:
            click.echo()
        if title := group[0].report.title:
            click.secho(one_line(title), bold=True)
        for hit in group:
            # Asking another project who its user is takes a call of git, which few hits need.
            line = about(here if hit.report.author in here.own_authors else hit.project, hit.report)
            click.echo(f"{click.style(hit.report.id, fg='cyan')}  {click.style(line, dim=True)}")
            click.echo(f"  {_highlighted(hit.report)}")
        click.echo(f"Resume: {click.style(strip_control_chars(command), fg='green')}")


def _highlighted(hit: HitReport) -> str:
    text = hit.excerpt
    for start, end in reversed(hit.matches):
        text = text[:start] + click.style(text[start:end], fg="yellow", bold=True) + text[end:]
    return text


def _parse_day(text: str, now: datetime, *, end: bool = False) -> datetime:
    """Parse `2026-03-01`, `yesterday`, `7d` (ago) or ISO 8601. A day means its start, or its `end`."""
    if (seconds := seconds_in(text)) is not None:
        return now - timedelta(seconds=min(seconds, now.timestamp()))
    days_ago = {"today": 0, "yesterday": 1}.get(text.strip().lower())
    with suppress(ValueError, OverflowError, OSError):
        if ":" in text:
            return datetime.fromisoformat(text.strip()).astimezone()
        if days_ago is None:
            day = date.fromisoformat(text.strip().replace("/", "-"))
        else:
            day = now.astimezone().date() - timedelta(days=days_ago)
        return datetime.combine(day + timedelta(days=end), time()).astimezone()
    raise EarmarkError(
        f"{one_line(text, 40)!r} is not a day",
        way_out="Write it like 2026-03-01, yesterday, or 7d for seven days ago",
    )
