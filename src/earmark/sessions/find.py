"""Finding sessions by their folder, id or file."""

import os
from codecs import BOM_UTF8
from collections.abc import Sequence
from pathlib import Path

import msgspec
from msgspec.structs import replace

from earmark import agents
from earmark.model.errors import EarmarkError, Warn
from earmark.model.limits import RECORD_BYTES, SHORTEST_PREFIX
from earmark.model.sessions import Transcript
from earmark.project import Project
from earmark.store.deletions import deletions_in
from earmark.store.store import Store

SAVED_HERE = "outside-sessions"  # It once listed only the sessions from other folders.


def saved_here(store: Store) -> list[str]:
    """Return the keys of the sessions that this machine has saved to the store."""
    return store.read_local_or_none(SAVED_HERE, list[str]) or []


def transcript_given(project: Project, path: Path | None, session_id: str | None) -> Transcript | None:
    """Return the transcript with that file, that id or both; None if neither is given."""
    if path:
        return transcript_in(path, session_id)
    return transcript_called(project, session_id) if session_id else None


def transcript_in(path: Path, session_id: str | None = None) -> Transcript:
    """Return the session in a file of any agent. From a database: the one named, or else the newest."""
    if not path.is_file():
        raise EarmarkError(
            f"There is no file {path}", way_out="Run `earmark sessions` to see the transcripts here"
        )
    path = Path(os.path.abspath(path))
    for agent in agents.agents_with("sessions"):
        if found := agents.finder(agent).sessions_in_file(path):
            break
    else:
        fault = _why_no_transcript(path)
        known = ", ".join(map(agents.agent_title, agents.agents_with("sessions")))
        raise EarmarkError(f"{path} {fault}", way_out=f"earmark reads those of {known}")
    named = [transcript for transcript in found if transcript.id.startswith(session_id or "")]
    if not named:
        raise EarmarkError(
            f"{path} holds no session {session_id!r}", way_out="Leave out --session for its newest"
        )
    return max(named, key=lambda transcript: transcript.modified)


def _why_no_transcript(path: Path) -> str:
    if not path.stat().st_size:
        return "is empty, so it is not a transcript"
    if path.suffix.lower() == ".json" and path.stat().st_size <= RECORD_BYTES:
        try:
            msgspec.json.decode(path.read_bytes().removeprefix(BOM_UTF8))
        except (ValueError, RecursionError) as error:
            return f"is not a transcript, since it is not JSON in UTF-8 ({error})"
    return "is not a transcript, or has no message from the user"


def transcript_by_key(key: str, path: str = "") -> Transcript | None:
    """Return the transcript of `agent:id` from the agent's own folder, or else from the file at `path`.

    A session has none until its agent has written something.
    """
    agent, _, session_id = key.partition(":")
    if not agents.has(agent, "sessions") or not session_id:
        return None
    finder = agents.finder(agent)
    found = finder.session_by_id(session_id)
    if found or not Path(path).is_file():
        return found
    try:
        return next((inside for inside in finder.sessions_in_file(Path(path)) if inside.key == key), None)
    except EarmarkError:
        return None


def transcripts_under(folders: Sequence[Path], warn: Warn) -> list[Transcript]:
    """Return every agent's sessions in or below the folders."""
    found: list[Transcript] = []
    for agent in agents.agents_with("sessions"):
        try:
            found += agents.finder(agent).sessions_under(folders, warn)
        except (EarmarkError, OSError) as error:
            warn(f"The sessions of {agents.agent_title(agent)} were not read: {error}")
    return found


def transcripts_here(project: Project) -> list[Transcript]:
    """Return this worktree's sessions, newest first, without those that were deleted."""
    place = project.location
    found = transcripts_under([place.root, *project.former_roots], project.warn)
    if deletions := deletions_in(project.store):
        found = [transcript for transcript in found if not deletions.hides(transcript)]
    # A finder yields a session from a folder above only if it has worked here.
    folders = {cwd: project.path_now(cwd) for cwd in {transcript.cwd for transcript in found} if cwd}
    owned = {cwd for cwd, now in folders.items() if place.owns(str(now)) or now in place.root.parents}
    return sorted((t for t in found if t.cwd in owned), key=lambda t: t.modified, reverse=True)


def transcripts_called(project: Project, session_id: str) -> list[Transcript]:
    """Return the sessions with that id. For this project's sessions, its start or end is enough."""
    stored = {
        info.session_key: info.session.transcript
        for info in project.store.catalog().snapshot_infos
        if info.session
    }
    for agent in agents.agents_with("sessions"):
        if transcript := agents.finder(agent).session_by_id(session_id.removeprefix(f"{agent}:")):
            return [transcript]
    known = stored | {transcript.key: transcript for transcript in transcripts_here(project)}
    return [
        one for one in known.values() if session_id in (one.id, one.key) or is_part_of_id(session_id, one.id)
    ]


def is_part_of_id(part: str, whole: str) -> bool:
    """Return whether it is the start or the end of an id, and long enough to mean that."""
    return len(part) >= SHORTEST_PREFIX and (whole.startswith(part) or whole.endswith(part))


def transcript_called(project: Project, session_id: str) -> Transcript:
    found = transcripts_called(project, session_id)
    if len(found) > 1:
        ids = ", ".join(transcript.id for transcript in found)
        raise EarmarkError(f"Several sessions match {session_id!r}", way_out=f"Name one of {ids}")
    if not found:
        raise EarmarkError(
            f"There is no session {session_id!r}", way_out="Run `earmark sessions` to see them"
        )
    return refreshed(found[0]) or found[0]


def refreshed(known: Transcript, *, search: bool = True) -> Transcript | None:
    """Return the transcript as it is on disk now; with `search`, even if its agent has moved it."""
    if not agents.has(known.agent, "sessions"):
        return None
    finder, path = agents.finder(known.agent), Path(known.path)
    # An agent may also carry a session on in a new file, and leave the old one as it was.
    found = finder.session_by_id(known.id) if search else None
    if not path.is_file():
        return found
    if found and (found.path == known.path or found.modified > path.stat().st_mtime):
        return found
    if (path.stat().st_size, path.stat().st_mtime) == (known.size, known.modified):
        return known
    try:
        inside = finder.sessions_in_file(path)
    except EarmarkError:
        return found  # The file now holds something else, which must not stop the thread's resume.
    if not inside and not found and path.suffix == ".jsonl":
        # The file has lost its header, but the records after that can still be read.
        return replace(known, size=path.stat().st_size, modified=path.stat().st_mtime)
    return next((transcript for transcript in inside if transcript.id == known.id), found)
