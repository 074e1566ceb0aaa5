"""How facts read in a brief. Each line says what was seen, and nothing that it may mean."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import TypeVar

from earmark.brief.input import BriefInput
from earmark.brief.lines import FACTS, FILES, MEANTIME, SINCE_PAUSE, WARNINGS, Line
from earmark.conversation.items import describe_fact, fact_item
from earmark.model import facts as f
from earmark.model.sessions import Session
from earmark.model.text import one_line, some_of
from earmark.model.times import local_time

F = TypeVar("F", bound=f.Fact)
_NAMED = 5
_UNCOMMITTED_NAMED = 8
_TOKENS_A_WHOLE_PATH = 250
_PROSE = (".md", ".txt", ".rst")
_PLANS = {
    "approved": "The user approved a plan",
    "pending": "A plan awaits the user's approval",
    "rejected": "The user rejected a plan",
}


def fact_lines(brief: BriefInput, budget: float) -> Iterator[Line]:
    yield from (
        Line(WARNINGS, one_line(warning)) for warning in (*brief.warnings, brief.work_in_place) if warning
    )
    # Where room is short, the end of a wake matters more than its start.
    yield from (Line(FACTS, one_line(text), -number) for number, text in enumerate(brief.wake, 1))
    texts = [*_last_turn(brief), *_tests(brief), *_uncommitted(brief), *_written_plan(brief)]
    yield from (Line(FACTS, one_line(text), rank) for rank, text in enumerate(texts))
    yield from _shipped(brief)
    yield from _todo_list(brief)
    yield from _users_choices(brief)
    yield from _files(brief, budget)
    since = SINCE_PAUSE if brief.is_git_of_pause else MEANTIME
    yield from (Line(since, one_line(change)) for change in brief.changes)


def _of(kind: type[F], facts: Iterable[f.Fact]) -> list[F]:
    return [fact for fact in facts if isinstance(fact, kind)]


def _last_session(brief: BriefInput) -> Session | None:
    return next((session for session in reversed(brief.sessions) if session.did_work), None)


def _changed(brief: BriefInput) -> list[f.File]:
    return [file for file in _of(f.File, brief.facts) if file.change != "read"]


def _last_turn(brief: BriefInput) -> Iterator[str]:
    if not (session := _last_session(brief)):
        return
    turn = next((turn for turn in _of(f.LastTurn, brief.facts) if turn.session == session.key), None)
    if session.ending == "limit" and session.limit_is_guess:
        yield "The last request failed, and no cause was recorded. It may have been a usage limit."
    elif session.ending == "limit":
        is_ahead = session.resets and session.resets > brief.now
        until = f", until {local_time(session.resets, brief.now)}" if session.resets and is_ahead else ""
        yield f"A usage limit stopped the last turn{until}."
    elif session.ending == "interrupted":
        yield (
            f"An error stopped the last turn: {turn.error}"
            if turn and turn.error
            else "The user interrupted the last turn."
        )
    elif session.ending == "cut-off":
        yield "The last turn was cut off."
    if not turn:
        return
    if turn.asking:
        yield f"The agent asked, and has no answer yet: {turn.asking}"
    if session.ending in ("limit", "interrupted", "cut-off"):
        if edited := [
            file.path for file in _changed(brief) if file.at >= turn.at and file.session == session.key
        ]:
            yield f"Edited in that turn: {some_of(edited[::-1], _NAMED)}."
        if turn.failure:
            yield f"Its last command, {turn.failed_command}, failed: {turn.failure}"
        if turn.unfinished_calls:
            yield f"No result was recorded for {', '.join(turn.unfinished_calls)}."
    if turn.background_calls:
        yield f"Started and not heard from: {', '.join(turn.background_calls)}."


def _tests(brief: BriefInput) -> Iterator[str]:
    for run in _of(f.TestRun, brief.facts)[-1:]:
        later = [file for file in _changed(brief) if file.at > run.at and not file.path.endswith(_PROSE)]
        if brief.work_missing_since and run.at <= brief.work_missing_since:
            yield f"{describe_fact(run)} The code that it ran on is not in this tree."
        else:
            yield describe_fact(run) + (" Files were edited after it." if later else "")


def _uncommitted(brief: BriefInput) -> Iterator[str]:
    if git := brief.git:
        if paths := list(dict.fromkeys((*git.staged, *git.modified, *git.untracked))):
            moment = "the pause" if brief.is_git_of_pause else "the last saved turn"
            yield f"Uncommitted at {moment}: {some_of(paths, _UNCOMMITTED_NAMED)}."
        return
    for commit in _of(f.Committed, brief.facts)[-1:]:
        if later := [
            file.path for file in _changed(brief) if file.at > commit.at and file.path[0] not in "/~"
        ]:
            names = [_name(path) for path in reversed(later)]
            yield f"Edited after the last commit seen: {some_of(names, _NAMED)}."


def _written_plan(brief: BriefInput) -> Iterator[str]:
    session = _last_session(brief)
    for plan in _of(f.WrittenPlan, brief.facts)[-1:]:
        lead = _PLANS[plan.verdict]
        is_waiting = session and session.key == plan.session and session.ending == "approval"
        if plan.verdict == "pending" and not is_waiting:
            lead = "The agent proposed a plan earlier"
        item = fact_item(plan)
        pointer = f" Read it: `earmark show {item.id}`" if brief.stored and item else ""
        yield f"{lead}: {plan.title.rstrip('.')}.{pointer}"


def _shipped(brief: BriefInput) -> Iterator[Line]:
    """Yield the pull requests and commits.

    Of earlier commits only the subject is given, since an amend or a rebase may have changed the rest.
    """
    commits = _of(f.Committed, brief.facts)
    for back, request in enumerate(_of(f.PullRequest, brief.facts)[::-1][:_NAMED]):
        yield Line(FACTS, one_line(describe_fact(request)), 10 + 20 * back, is_extra=back > 0)
    for commit in commits[-1:]:
        yield Line(FACTS, one_line(describe_fact(commit)).replace("Commit", "Last commit seen", 1), 10)
    earlier = [commit.subject for commit in reversed(commits) if commit.subject != commits[-1].subject]
    for back, subject in enumerate(list(dict.fromkeys(earlier))[:_NAMED]):
        yield Line(FACTS, f"[{one_line(subject)}]", 30 + back, "commits", "Earlier commits", is_extra=True)


def _todo_list(brief: BriefInput) -> Iterator[Line]:
    """Show the open steps of the last list, until a later session has worked and has written notes."""
    todos = _of(f.Todo, brief.facts)
    if not todos:
        return
    owner = todos[-1].session
    todos = [todo for todo in todos if todo.session == owner]
    working = [session.key for session in brief.sessions if session.calls]
    if working and owner != working[-1] and all(message.session != owner for message in brief.messages):
        return
    turns = [turn for turn in _of(f.LastTurn, brief.facts) if turn.at > todos[-1].at]
    if turns and any(commit.at > todos[-1].at for commit in _of(f.Committed, brief.facts)):
        return  # The agent has stopped keeping it: work was committed, and another turn began.
    done = sum(todo.status == "done" for todo in todos)
    as_of = ", as of an earlier turn," if turns else ""
    lead = f"The agent's to-do list{as_of} has {done} of {len(todos)} done. Open"
    for number, todo in enumerate(todo for todo in todos if todo.status != "done"):
        state = " (in progress)" if todo.status == "in-progress" else ""
        yield Line(FACTS, f"[{one_line(todo.text)}{state}]", 11 + number / 100, "todo", lead)


def _users_choices(brief: BriefInput) -> Iterator[Line]:
    """Yield answers and refusals, unless the conversation below has them."""
    said = {(message.session, message.event) for message in brief.messages}
    last_turn = max((turn.at for turn in _of(f.LastTurn, brief.facts)), default=brief.now)
    choices = [fact for fact in brief.facts if isinstance(fact, f.Answered | f.Rejected)]
    choices = [fact for fact in choices if (fact.session, fact.event) not in said]
    choices = choices[-_NAMED:]
    for number, fact in enumerate(choices):
        back = len(choices) - 1 - number
        is_earlier = fact.at < last_turn
        if isinstance(fact, f.Answered):
            lead = (
                "Answered in an earlier turn, so it may have changed since: " if is_earlier else "Answered: "
            )
        else:
            lead = "In an earlier turn: " if is_earlier else ""
        text = lead + one_line(describe_fact(fact))
        yield Line(FACTS, text, 20 + back, is_extra=back >= 2)


def _files(brief: BriefInput, budget: float) -> Iterator[Line]:
    """Yield the files that were changed or read.

    A path takes three times the tokens of its name, so only the latest files get theirs.
    """
    noted = {item.text for item in brief.notes if item.kind == "file"}
    changed = {file.path: file for file in _changed(brief)}
    read = [file.path for file in _of(f.File, brief.facts) if file.path not in changed]
    names = Counter(map(_name, {*changed, *read}))
    latest = [
        file for file in sorted(changed.values(), key=lambda file: file.at)[::-1] if file.path not in noted
    ]
    whole = budget / _TOKENS_A_WHOLE_PATH
    for number, file in enumerate(latest):
        in_full = number < whole or len(latest) <= whole + 2 or names[_name(file.path)] > 1
        path = one_line(file.path if in_full else _name(file.path))
        change = "" if file.change == "edited" else f" ({file.change})"
        yield Line(
            FILES, path + change, number, "changed", "Changed, latest first", is_extra=number >= _NAMED
        )
    for number, path in enumerate(dict.fromkeys(path for path in read[::-1] if path not in noted)):
        if number < 2 * _NAMED and brief.uncovered:
            shown = one_line(path if len(latest) + number < whole else _name(path))
            yield Line(FILES, shown, len(latest) + number, "read", "Last read", is_extra=True)


def _name(path: str) -> str:
    return path.replace("\\", "/").rpartition("/")[2]
