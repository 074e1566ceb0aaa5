"""One tool call: whose it is, and what becomes of a failure."""

from pathlib import Path
from typing import Any

import msgspec

from earmark import agents
from earmark.agents.hooking import hooks_of
from earmark.mcp.tools import ARGUMENTS
from earmark.model.errors import EarmarkError
from earmark.model.limits import NOTES_BYTES, refuse_above
from earmark.model.sessions import Transcript
from earmark.model.text import one_line, strip_control_chars
from earmark.project import Project
from earmark.redact import redact
from earmark.sessions import state
from earmark.sessions.find import transcript_by_key


def call_tool(name: str, arguments: dict[str, Any], meta: dict[str, object]) -> tuple[str, bool]:
    """Return the answer, and whether it tells of a failure."""
    warnings: list[str] = []
    given = {key: value for key, value in arguments.items() if value not in (None, "")}
    try:
        caller = _caller(name, meta, given.pop("session", ""))
        tool = _parsed(name, given)
        started = Path(caller.cwd) if caller and caller.cwd else Path.cwd()
        project = Project(started if started.is_dir() else Path.cwd(), warn=warnings.append, caller=caller)
        project.note_source = "agent"
        text, failed = tool.run(project), False
    except EarmarkError as error:
        text, failed = redact(f"{error.unsaved}\n{error}").strip(), True
    except OSError as error:
        text, failed = str(error), True
    return strip_control_chars("\n".join([text, *(f"Warning: {warning}" for warning in warnings)])), failed


def _parsed(name: str, arguments: dict[str, Any]) -> Any:
    if name not in ARGUMENTS:
        raise EarmarkError(f"There is no tool {one_line(name, 40)!r}", way_out=f"Use {', '.join(ARGUMENTS)}")
    try:
        refuse_above(NOTES_BYTES, len(msgspec.json.encode(arguments)), "The arguments")
        return msgspec.convert(arguments, ARGUMENTS[name])
    except (ValueError, RecursionError) as error:
        fault = one_line(str(error), 200).replace("`$.", "`")
        raise EarmarkError(f"Bad arguments for {name}: {fault}", way_out="Fix them and call again") from error


def _caller(tool: str, meta: dict[str, object], labelled: object) -> Transcript | None:
    """Return the calling session.

    It is found for each call, since one server may serve many sessions. A hook may have `labelled` it.
    """
    for agent in agents.agents_with("hooks"):
        if session_id := hooks_of(agent).caller(tool, meta):
            return agents.finder(agent).session_by_id(session_id)
    # Only its hooks know where a session is that the user keeps outside the agent's folder.
    key = str(labelled)
    return transcript_by_key(key) or transcript_by_key(key, state.read(key).transcript)
