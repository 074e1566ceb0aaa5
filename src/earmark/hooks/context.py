"""From a hook's call to the session and the project that it is about."""

from functools import partial
from pathlib import Path

from earmark import agents
from earmark.agents.hooking import HookCall
from earmark.hooks.failures import log_warning
from earmark.hooks.watching import transcript_of
from earmark.model.sessions import Transcript
from earmark.project import Project
from earmark.sessions.state import SessionState


def find_transcript(key: str, path: str) -> Transcript | None:
    """By its id where the agent keeps its sessions, or else in the file that a hook has named."""
    if (found := transcript_of(key)) or not Path(path).is_file():
        return found
    inside = agents.finder(key.partition(":")[0]).sessions_in_file(Path(path))
    return next((transcript for transcript in inside if transcript.key == key), None)


def project_for(call: HookCall, session: SessionState) -> Project:
    """In the folder where the session started: the agent's own may have wandered since."""
    return Project(
        Path(session.folder or call.field("cwd")),
        warn=partial(log_warning, call.agent, call.event),
        caller=find_transcript(call.key, call.field("transcript_path")),
        explicit=False,
    )
