"""Choosing the thread that a command means. When in doubt, it asks rather than guesses."""

import re
from collections import Counter
from collections.abc import Iterator
from datetime import datetime, timedelta
from functools import partial
from itertools import islice, zip_longest

from msgspec import Struct

from earmark.conversation.contents import Contents
from earmark.git import repository
from earmark.model.errors import AmbiguityError, EarmarkError
from earmark.model.limits import SHORTEST_PREFIX
from earmark.model.sessions import Session, Transcript
from earmark.model.threads import SnapshotInfo, Thread
from earmark.notes.current import current_notes
from earmark.project import Project
from earmark.sessions.find import transcripts_called, transcripts_here
from earmark.sessions.peek import session_status
from earmark.sessions.save import catch_up, save_session
from earmark.threads.describe import describe_session, describe_thread, short_id
from earmark.threads.names import ensure_name, find_named, unknown_thread

_RECENT = timedelta(hours=1)
_SESSIONS_SEARCHED = 20


class Choice(Struct, frozen=True):
    thread: Thread
    why: str
    unsaved: Transcript | None = None
    """A session that has worked on the thread since its last snapshot."""
    until: str = ""
    """The snapshot that was asked for, if one was."""


class _Work(Struct, frozen=True):
    thread: Thread
    at: datetime
    session: Session | None
    unsaved: bool = False

    @property
    def rank(self) -> tuple[bool, bool, bool]:
        """A greeting, a script's session and work that was put away lose to any other work."""
        unnamed = None if self.thread.name else self.session
        is_greeting = unnamed is not None and unnamed.is_greeting
        is_scripted = unnamed is not None and unnamed.transcript.headless
        return not is_greeting, not is_scripted, self.thread.status == "active"

    def chosen(self, why: str) -> Choice:
        return Choice(self.thread, why, self.session.transcript if self.session and self.unsaved else None)


def choose(project: Project, wanted: str | None) -> Choice:
    """Find a thread by name, snapshot, session, branch or words; else the caller's, or the newest work."""
    if wanted is not None:
        return _called(project, wanted)
    if caller := project.caller:
        thread, session = project.threads.of_session(caller.key), session_status(project, caller)
        has_finished_a_turn = session.did_work and session.ending != "cut-off"
        if thread.name or session.calls or session.prompts > 1 or has_finished_a_turn:
            return Choice(thread, "this session's thread", caller)
    return _newest(project)


def caught_up(project: Project, choice: Choice) -> Thread:
    """Return the chosen thread, named, with all that its sessions have done. Call it while `writing`."""
    if choice.unsaved:
        save_session(project, choice.unsaved, "catch-up")
    if not choice.until:
        catch_up(project, choice.thread)
    return ensure_name(project, choice.thread)


def latest_transcript(project: Project) -> Transcript | None:
    """Return this worktree's latest session. A headless one or a greeting counts only if it is alone."""
    best: _Work | None = None
    found = transcripts_here(project)
    for transcript, older in zip_longest(found, found[1:]):
        if best and _can_skip(transcript, best, best.at):
            continue
        rival = max(older.modified if older else 0, best.at.timestamp() if best else 0)
        session = session_status(project, transcript, enough=partial(_worked_since, rival))
        if session.did_work and session.updated:
            work = _Work(Thread(id="", ids=frozenset()), session.updated, session)
            if not best or (work.rank, work.at) > (best.rank, best.at):
                best = work
    return best.session.transcript if best and best.session else None


def snapshot_called(project: Project, wanted: str) -> tuple[Thread, SnapshotInfo] | None:
    """Return the snapshot whose id starts or ends with `wanted`, and its thread."""
    found = [
        (thread, info)
        for thread in project.threads
        for info in thread.snapshot_infos
        if len(wanted) >= SHORTEST_PREFIX and (info.id.startswith(wanted) or info.id.endswith(wanted))
    ]
    if len(found) > 1:
        raise AmbiguityError(f"Several snapshots match {wanted!r}", {info.id: t.name for t, info in found})
    return found[0] if found else None


def _worked_since(rival: float, so_far: Session) -> bool:
    """Return whether a session is already known to be the latest, so that its rest need not be read."""
    return bool(so_far.calls and so_far.updated and so_far.updated.timestamp() > rival)


def _can_skip(transcript: Transcript, best: _Work, since: datetime) -> bool:
    """Return whether `best` beats the transcript unread. One that changed after `since` may still win."""
    is_real, is_interactive, is_active = best.rank
    if not is_real or not is_active:
        return False
    if transcript.headless == is_interactive:
        return transcript.headless  # An interactive session always beats a headless one.
    # A file's modification time is never earlier than its last event.
    return transcript.modified < since.timestamp()


def _newest(project: Project) -> Choice:
    found = _work_here(project)
    if not found:
        return _newest_on_branch(project)
    best = max(work.rank for work in found)
    found = sorted((work for work in found if work.rank == best), key=lambda work: work.at, reverse=True)
    recent = [work for work in found if project.now() - work.at < _RECENT]
    if len(recent) < 2:
        return found[0].chosen("the newest work in this worktree")
    stopped = [work for work in recent if work.session and work.session.ending == "limit"]
    if len(stopped) == 1:
        return stopped[0].chosen(
            "of the threads that worked here within the hour, it stopped at a usage limit"
        )
    recent, active = stopped or recent, project.active

    def last_by_hand(work: _Work) -> tuple[bool, str]:
        pauses = [info.id for info in work.thread.snapshot_infos if info.trigger == "pause"]
        return bool(active and active.id == work.thread.id), max(pauses, default="")

    favoured = max(recent, key=last_by_hand)
    is_active, last_pause = last_by_hand(favoured)
    if is_active or last_pause:
        return favoured.chosen(
            "of the threads that worked here within the hour, it was last paused or resumed"
        )
    raise _ambiguity(project, "Several threads worked here within the hour", recent)


def _work_here(project: Project) -> list[_Work]:
    found = {}
    for thread in filter(project.is_own, project.threads):
        if infos := [info for info in thread.snapshot_infos if info.worktree == project.location.worktree]:
            found[thread.id] = _Work(thread, max(info.worked for info in infos), thread.last_session)
    unnamed_by_headless: Counter[bool] = Counter()
    for transcript in transcripts_here(project):
        joined = project.threads.of_session(transcript.key).name
        if not joined and unnamed_by_headless[transcript.headless] >= _SESSIONS_SEARCHED:
            continue  # No more than this are ever offered as choices.
        if best := max(found.values(), key=lambda work: (work.rank, work.at), default=None):
            since = min(best.at, project.now() - _RECENT)
            is_older = transcript.modified < since.timestamp()
            is_beaten = is_older if joined else _can_skip(transcript, best, since)
            if is_beaten:
                continue
        work = _unsaved_work(project, transcript)
        if work and not joined:
            unnamed_by_headless[transcript.headless] += 1
        if work and (work.thread.id not in found or found[work.thread.id].at < work.at):
            found[work.thread.id] = work
    return list(found.values())


def _newest_on_branch(project: Project) -> Choice:
    branch = repository.current_branch(project.location.root) if project.location.git_folder else ""
    found = sorted(_saved_work(project), key=lambda work: (work.rank, work.at), reverse=True)
    for work in found:
        if branch and work.thread.branch == branch and project.is_own(work.thread):
            return work.chosen(f"the newest work on branch {branch}")
    if found:
        raise _ambiguity(project, "Nothing of yours was done in this worktree or on this branch", found)
    raise EarmarkError(
        f"There is no thread or session in {project.location.root}",
        way_out="Work with an agent here first, or give a file to `earmark pause --transcript`",
    )


def _called(project: Project, wanted: str) -> Choice:
    if thread := find_named(project, wanted):
        return Choice(thread, "by its name" if thread.name == wanted else f"it was once called {wanted}")
    if snapshot := snapshot_called(project, wanted):
        return Choice(snapshot[0], f"as of snapshot {snapshot[1].id}", until=snapshot[1].id)
    for why, found in _matches(project, wanted) if wanted.strip() else ():
        distinct = list({work.thread.id: work for work in reversed(found)}.values())
        if len(distinct) == 1:
            return distinct[0].chosen(why)
        if distinct:
            raise _ambiguity(project, f"Several threads match {wanted!r}", distinct)
    raise unknown_thread(project, wanted)


def _matches(project: Project, wanted: str) -> Iterator[tuple[str, list[_Work]]]:
    """Yield each way of matching, with the work that it finds. The surest and cheapest come first."""
    folded, saved = wanted.casefold(), _saved_work(project)
    yield "by its name", [work for work in saved if work.thread.name.casefold() == folded]
    yield f"its name starts with {wanted}", [w for w in saved if w.thread.name.casefold().startswith(folded)]
    yield (
        f"it is on branch {wanted}",
        [work for work in saved if work.thread.branch == wanted and work.thread.name],
    )
    if len(wanted) >= SHORTEST_PREFIX and re.fullmatch(r"[\w:-]+", wanted):
        sessions = [_unsaved_work(project, transcript) for transcript in transcripts_called(project, wanted)]
        yield f"session {wanted} is on it", [work for work in sessions if work]
    newest = islice(transcripts_here(project), _SESSIONS_SEARCHED)
    every = [work for transcript in newest if (work := _unsaved_work(project, transcript))] + saved
    on_branch = [w for w in every if wanted in (w.thread.branch, w.session.branch if w.session else None)]
    yield f"it is on branch {wanted}", on_branch
    fitting = [
        work for work in every if all(word in _searchable_text(project, work) for word in folded.split())
    ]
    yield "its goal has those words", [work for work in fitting if work.thread.name] or fitting


def _searchable_text(project: Project, work: _Work) -> str:
    goals = [item.text for item in current_notes(Contents(project, work.thread).items) if item.kind == "goal"]
    opening = [work.session.title, work.session.first_prompt] if work.session else []
    return " ".join([work.thread.name, work.thread.title, *goals, *opening]).casefold()


def _saved_work(project: Project) -> list[_Work]:
    return [
        _Work(thread, thread.last.worked, thread.last_session) for thread in project.threads if thread.last
    ]


def _unsaved_work(project: Project, transcript: Transcript) -> _Work | None:
    session = session_status(project, transcript)
    is_caller = project.caller is not None and project.caller.key == transcript.key
    if is_caller or not session.did_work or not session.updated:
        return None
    return _Work(project.threads.of_session(transcript.key), session.updated, session, unsaved=True)


def _ambiguity(project: Project, cause: str, found: list[_Work]) -> AmbiguityError:
    now, choices = project.now(), {}
    for work in sorted(found, key=lambda work: work.at, reverse=True):
        if work.session:
            choices[work.thread.name or short_id(work.session)] = describe_session(work.session, now)
        else:
            choices[work.thread.name or work.thread.snapshot_infos[-1].id] = describe_thread(work.thread, now)
    return AmbiguityError(cause, choices)
