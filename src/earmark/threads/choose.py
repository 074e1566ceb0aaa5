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
from earmark.sessions.find import is_part_of_id, transcripts_called, transcripts_here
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


class _Candidate(Struct, frozen=True):
    """A thread that may be the one meant, with when it was last worked on."""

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
        return _by_argument(project, wanted)
    if caller := project.caller:
        thread, session = project.threads.of_session(caller.key), session_status(project, caller)
        has_finished_a_turn = session.did_work and session.ending != "cut-off"
        if thread.name or session.calls or session.prompts > 1 or has_finished_a_turn:
            return Choice(thread, "this session's thread", caller)
    return _newest(project)


def catch_up_and_name(project: Project, choice: Choice) -> Thread:
    """Save what the chosen thread's sessions have done, and name it if need be. Call it while `writing`."""
    if choice.unsaved:
        save_session(project, choice.unsaved, "catch-up")
    if not choice.until:
        catch_up(project, choice.thread)
    return ensure_name(project, choice.thread)


def latest_transcript(project: Project) -> Transcript | None:
    """Return this worktree's latest session. A headless one or a greeting counts only if it is alone."""
    best: _Candidate | None = None
    found = transcripts_here(project)
    for transcript, older in zip_longest(found, found[1:]):
        if best and _can_skip(transcript, best, best.at):
            continue
        rival = max(older.modified if older else 0, best.at.timestamp() if best else 0)
        session = session_status(project, transcript, enough=partial(_worked_since, rival))
        if session.did_work and session.updated:
            candidate = _Candidate(Thread(id="", ids=frozenset()), session.updated, session)
            if not best or (candidate.rank, candidate.at) > (best.rank, best.at):
                best = candidate
    return best.session.transcript if best and best.session else None


def snapshot_called(project: Project, wanted: str) -> tuple[Thread, SnapshotInfo] | None:
    """Return the snapshot whose id starts or ends with `wanted`, and its thread."""
    found = [
        (thread, info)
        for thread in project.threads
        for info in thread.snapshot_infos
        if is_part_of_id(wanted, info.id)
    ]
    if len(found) > 1:
        raise AmbiguityError(f"Several snapshots match {wanted!r}", {info.id: t.name for t, info in found})
    return found[0] if found else None


def _worked_since(rival: float, so_far: Session) -> bool:
    """Return whether a session is already known to be the latest, so that its rest need not be read."""
    return bool(so_far.calls and so_far.updated and so_far.updated.timestamp() > rival)


def _can_skip(transcript: Transcript, best: _Candidate, since: datetime) -> bool:
    """Return whether `best` beats the transcript unread. One that changed after `since` may still win."""
    is_real, is_interactive, is_active = best.rank
    if not is_real or not is_active:
        return False
    best_is_headless = not is_interactive
    if transcript.headless != best_is_headless:
        return transcript.headless  # An interactive session always beats a headless one.
    # A file's modification time is never earlier than its last event.
    return transcript.modified < since.timestamp()


def _newest(project: Project) -> Choice:
    found = _candidates_here(project)
    if not found:
        return _newest_on_branch(project)
    best = max(one.rank for one in found)
    found = sorted((one for one in found if one.rank == best), key=lambda one: one.at, reverse=True)
    recent = [one for one in found if project.now() - one.at < _RECENT]
    if len(recent) < 2:
        return found[0].chosen("the newest work in this worktree")
    stopped = [one for one in recent if one.session and one.session.ending == "limit"]
    if len(stopped) == 1:
        return stopped[0].chosen(
            "of the threads that worked here within the hour, it stopped at a usage limit"
        )
    recent, active = stopped or recent, project.active

    def last_by_hand(candidate: _Candidate) -> tuple[bool, str]:
        pauses = [info.id for info in candidate.thread.snapshot_infos if info.trigger == "pause"]
        return bool(active and active.id == candidate.thread.id), max(pauses, default="")

    favoured = max(recent, key=last_by_hand)
    is_active, last_pause = last_by_hand(favoured)
    if is_active or last_pause:
        return favoured.chosen(
            "of the threads that worked here within the hour, it was last paused or resumed"
        )
    raise _ambiguity(project, "Several threads worked here within the hour", recent)


def _candidates_here(project: Project) -> list[_Candidate]:
    found = {}
    for thread in filter(project.is_own, project.threads):
        if infos := [info for info in thread.snapshot_infos if info.worktree == project.location.worktree]:
            found[thread.id] = _Candidate(thread, max(info.worked for info in infos), thread.last_session)
    unnamed_by_headless: Counter[bool] = Counter()
    for transcript in transcripts_here(project):
        joined = project.threads.of_session(transcript.key).name
        if not joined and unnamed_by_headless[transcript.headless] >= _SESSIONS_SEARCHED:
            continue  # No more than this are ever offered as choices.
        if best := max(found.values(), key=lambda one: (one.rank, one.at), default=None):
            since = min(best.at, project.now() - _RECENT)
            is_older = transcript.modified < since.timestamp()
            is_beaten = is_older if joined else _can_skip(transcript, best, since)
            if is_beaten:
                continue
        candidate = _unsaved_candidate(project, transcript)
        if candidate and not joined:
            unnamed_by_headless[transcript.headless] += 1
        if candidate and (candidate.thread.id not in found or found[candidate.thread.id].at < candidate.at):
            found[candidate.thread.id] = candidate
    return list(found.values())


def _newest_on_branch(project: Project) -> Choice:
    branch = repository.current_branch(project.location.root) if project.location.git_folder else ""
    found = sorted(_saved_candidates(project), key=lambda one: (one.rank, one.at), reverse=True)
    for candidate in found:
        if branch and candidate.thread.branch == branch and project.is_own(candidate.thread):
            return candidate.chosen(f"the newest work on branch {branch}")
    if found:
        raise _ambiguity(project, "Nothing of yours was done in this worktree or on this branch", found)
    raise EarmarkError(
        f"There is no thread or session in {project.location.root}",
        way_out="Work with an agent here first, or give a file to `earmark pause --transcript`",
    )


def _by_argument(project: Project, wanted: str) -> Choice:
    if thread := find_named(project, wanted):
        return Choice(thread, "by its name" if thread.name == wanted else f"it was once called {wanted}")
    if snapshot := snapshot_called(project, wanted):
        return Choice(snapshot[0], f"as of snapshot {snapshot[1].id}", until=snapshot[1].id)
    for why, found in _matches(project, wanted) if wanted.strip() else ():
        distinct = list({one.thread.id: one for one in reversed(found)}.values())
        if len(distinct) == 1:
            return distinct[0].chosen(why)
        if distinct:
            raise _ambiguity(project, f"Several threads match {wanted!r}", distinct)
    raise unknown_thread(project, wanted)


def _matches(project: Project, wanted: str) -> Iterator[tuple[str, list[_Candidate]]]:
    """Yield each way of matching, with the work that it finds. The surest and cheapest come first."""
    folded, saved = wanted.casefold(), _saved_candidates(project)
    yield "by its name", [one for one in saved if one.thread.name.casefold() == folded]
    yield f"its name starts with {wanted}", [w for w in saved if w.thread.name.casefold().startswith(folded)]
    yield (
        f"it is on branch {wanted}",
        [one for one in saved if one.thread.branch == wanted and one.thread.name],
    )
    if len(wanted) >= SHORTEST_PREFIX and re.fullmatch(r"[\w:-]+", wanted):
        sessions = [
            _unsaved_candidate(project, transcript) for transcript in transcripts_called(project, wanted)
        ]
        yield f"session {wanted} is on it", [one for one in sessions if one]
    newest = islice(transcripts_here(project), _SESSIONS_SEARCHED)
    every = [one for transcript in newest if (one := _unsaved_candidate(project, transcript))] + saved
    on_branch = [w for w in every if wanted in (w.thread.branch, w.session.branch if w.session else None)]
    yield f"it is on branch {wanted}", on_branch
    fitting = [one for one in every if all(word in _searchable_text(project, one) for word in folded.split())]
    yield "its goal has those words", [one for one in fitting if one.thread.name] or fitting


def _searchable_text(project: Project, candidate: _Candidate) -> str:
    thread, session = candidate.thread, candidate.session
    goals = [item.text for item in current_notes(Contents(project, thread).items) if item.kind == "goal"]
    opening = [session.title, session.first_prompt] if session else []
    return " ".join([thread.name, thread.title, *goals, *opening]).casefold()


def _saved_candidates(project: Project) -> list[_Candidate]:
    return [
        _Candidate(thread, thread.last.worked, thread.last_session)
        for thread in project.threads
        if thread.last
    ]


def _unsaved_candidate(project: Project, transcript: Transcript) -> _Candidate | None:
    session = session_status(project, transcript)
    is_caller = project.caller is not None and project.caller.key == transcript.key
    if is_caller or not session.did_work or not session.updated:
        return None
    return _Candidate(project.threads.of_session(transcript.key), session.updated, session, unsaved=True)


def _ambiguity(project: Project, cause: str, found: list[_Candidate]) -> AmbiguityError:
    now, choices = project.now(), {}
    for candidate in sorted(found, key=lambda one: one.at, reverse=True):
        thread, session = candidate.thread, candidate.session
        if session:
            choices[thread.name or short_id(session)] = describe_session(session, now)
        else:
            choices[thread.name or thread.snapshot_infos[-1].id] = describe_thread(thread, now)
    return AmbiguityError(cause, choices)
