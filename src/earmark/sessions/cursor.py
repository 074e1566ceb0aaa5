"""Where the last read of a session ended, so that the next save reads only what is new."""

from pathlib import Path

from msgspec import Struct, field
from msgspec.structs import replace

from earmark import agents
from earmark.conversation.facts import FactReader
from earmark.conversation.messages import MessageReader
from earmark.model.sessions import Cursor, Session, Transcript
from earmark.model.threads import automatic_id
from earmark.project import Project
from earmark.sessions.progress import Progress


class ReadPosition(Struct):
    """A cache, good while `snapshot` is the session's last."""

    progress: Progress
    cursor: Cursor = field(default_factory=Cursor)
    messages: MessageReader = field(default_factory=MessageReader)
    facts: FactReader = field(default_factory=FactReader)
    snapshot: str = ""
    id_suffix: str = ""
    """Keeps new events apart from saved ones, once the transcript has been rewritten."""


def at_start(transcript: Transcript) -> ReadPosition:
    return ReadPosition(Progress(Session(transcript=transcript)))


def load_position(project: Project, transcript: Transcript) -> ReadPosition | None:
    """Return None unless it still fits both the store and the transcript."""
    infos = project.threads.infos_of_session(transcript.key)
    position = project.store.read_cache(_cache_name(transcript), ReadPosition) if infos else None
    if not position or position.snapshot != infos[-1].id or not Path(transcript.path).is_file():
        return None
    if not agents.reader(transcript.agent).continues(transcript, position.cursor):
        return None
    position.progress.session = replace(position.progress.session, transcript=transcript)
    return position


def has_position(project: Project, transcript: Transcript) -> bool:
    return (project.store.cache / f"{_cache_name(transcript)}.json").is_file()


def save_position(project: Project, position: ReadPosition) -> None:
    """Call it once all that was read up to the position is written."""
    transcript = position.progress.session.transcript
    if infos := project.threads.infos_of_session(transcript.key):
        position.snapshot = infos[-1].id
        project.store.write_cache(_cache_name(transcript), position)


def _cache_name(transcript: Transcript) -> str:
    return f"positions/{automatic_id(transcript.key)}"
