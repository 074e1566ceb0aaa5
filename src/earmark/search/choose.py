"""Choosing what to resume by words that were said in it, when no thread or session is called so."""

from earmark.model.errors import AmbiguityError, EarmarkError
from earmark.model.text import one_line
from earmark.project import Project
from earmark.redact import redact
from earmark.threads.choose import Choice, choose

_MOST_CHOICES = 20
_EXCERPT_WIDTH = 100
_LEAD_IN = 30


def choose_to_resume(project: Project, wanted: str | None) -> Choice:
    """Return what `choose` does or, if that knows no such thread, the one where the words were said."""
    try:
        return choose(project, wanted)
    except AmbiguityError:
        raise
    except EarmarkError as error:
        if not wanted:
            raise
        if choice := _where_said(project, wanted):
            return choice
        if project.caller:
            raise  # An agent is not sent to other projects.
        way_out = f"{error.way_out}. `earmark search --all-projects` finds words in your other projects"
        raise EarmarkError(error.cause, way_out=way_out) from error


def _where_said(project: Project, words: str) -> Choice | None:
    # Imported late, since nearly every resume does without a search.
    from contextlib import closing

    from msgspec.structs import replace

    from earmark.model.hits import KINDS, Filters
    from earmark.search.search import QUERY_LENGTH, Searcher

    if len(words) > QUERY_LENGTH or not any(map(str.isalnum, words)):
        return None
    # A word in some command or path says too little about a session.
    filters = Filters(kinds=tuple(kind for kind in KINDS if kind not in ("tool", "file", "command")))
    with closing(Searcher(project)) as searcher:
        hits = searcher.best_of_each_thread(words, filters, _MOST_CHOICES)
    quotations = {}
    for hit in hits:
        first_match = hit.report.matches[0][0] if hit.report.matches else 0
        start = hit.report.excerpt.rfind(" ", 0, max(0, first_match - _LEAD_IN)) + 1
        said = one_line("…" * bool(start) + hit.report.excerpt[start:], _EXCERPT_WIDTH)
        quotations[hit.argument] = f'"{said}" ({hit.report.at.astimezone():%Y-%m-%d})'
    if len(quotations) > 1:
        raise AmbiguityError(f"Several threads or sessions mention {redact(words)[:80]!r}", quotations)
    for argument, quotation in quotations.items():
        return replace(choose(project, argument), why=f"it has those words, in {quotation}")
    return None
