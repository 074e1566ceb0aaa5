"""Finding Copilot CLI's sessions: `session-state/<id>/events.jsonl`, with `workspace.yaml` beside it."""

import os
import re
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from msgspec import Struct, field

from earmark.agents.copilot import CALLER_VARIABLE
from earmark.agents.decoding import decode, parse_time
from earmark.agents.folders import FolderSet, agent_folder, file_transcript, list_folder, read_end, read_start
from earmark.agents.jsonl import read_first_records
from earmark.model.errors import Warn
from earmark.model.limits import MIB
from earmark.model.sessions import Transcript

_LOG = "events.jsonl"
_WORKSPACE_BYTES = 16_384
_END_BYTES = 65_536
_CLEAR_SECONDS = 10
_WAITS = (0, 0.05, 0.1, 0.2, 0.4, 0.8, 1.6)
_OWN_CALL = rb'"tool.execution_start","data":\{"toolCallId":"([^"]+)","toolName":"earmark-([^"]+)"'


class _Folder(Struct):
    cwd: str = ""


class _Start(Struct, rename="camel"):
    session_id: str
    context: _Folder = field(default_factory=_Folder)


class _Header(Struct):
    type: str
    data: _Start


def home() -> Path:
    return agent_folder("COPILOT_HOME", ".copilot")


def sessions_under(folders: Sequence[Path], warn: Warn = lambda _: None) -> Iterator[Transcript]:
    entries = list_folder(home() / "session-state")
    wanted = FolderSet(folders if entries else ())
    for entry in entries:
        path = os.path.join(entry.path, _LOG)
        # All projects share this folder, and the small file spares opening the others' transcripts.
        cwd = workspace_field(path, "cwd")
        if cwd and cwd not in wanted:
            continue
        session = _read_header(path, cwd)
        if session and session.cwd in wanted:
            yield session


def session_by_id(session_id: str) -> Transcript | None:
    if not re.fullmatch(r"[\w-]+", session_id):
        return None
    found = sessions_in_file(home() / "session-state" / session_id / _LOG)
    return found[0] if found else None


def sessions_in_file(path: Path) -> list[Transcript]:
    session = _read_header(str(path), workspace_field(str(path), "cwd"))
    return [session] if session else []


def was_undone(transcript: Transcript, since: Transcript) -> bool:
    """Return whether the user went back.

    `/rewind` cuts the turns off the file, and leaves a notice in their place.
    """
    with suppress(OSError), open(transcript.path, "rb") as file:
        return transcript.modified > since.modified and any(b'"infoType":"rewind"' in line for line in file)
    return False


def calling_session(environ: Mapping[str, str]) -> str | None:
    return environ.get(CALLER_VARIABLE) or None


def wait_for_own_call(session_id: str, tool: str) -> None:
    """Wait until a call to this tool that has no result is in the transcript, and so all before it.

    Copilot CLI writes its records in batches. Without the prompt, a rule would not be known as the user's.
    Without a compaction, notes would pass for covering what their writer can no longer see.
    """
    path = home() / "session-state" / session_id / _LOG
    for wait in _WAITS if path.parent.is_dir() else ():
        time.sleep(wait)
        end = read_end(path, 4 * MIB)
        finished = end.split(b'{"type":"tool.execution_complete"')[1:]
        results = b"".join(record.partition(b"\n")[0] for record in finished)
        # An earlier call to another tool may lack its result only because that is not written yet.
        calls = [call for call, name in re.findall(_OWN_CALL, end) if name.decode(errors="replace") == tool]
        if any(call not in results for call in calls):
            return


def cleared_for(session_id: str) -> str:
    """Return the id of the session that `/clear` closed to open this one, or "".

    Nothing links the two. But the old one is shut down just after the new one is made, in the same folder.
    """
    path = str(home() / "session-state" / session_id / _LOG)
    created, cwd = parse_time(workspace_field(path, "created_at")), workspace_field(path, "cwd")
    if not created or not cwd:
        return ""
    for other in sessions_under([Path(cwd)]):
        ended_just_after = 0 <= other.modified - created.timestamp() <= _CLEAR_SECONDS
        if ended_just_after and other.id != session_id and other.cwd == cwd and not other.headless:
            end = read_end(other.path, _END_BYTES)
            if end.rfind(b'{"type":"session.shutdown"') > end.rfind(b'{"type":"session.resume"'):
                return other.id
    return ""


def workspace_field(transcript_path: str, key: str) -> str:
    """Return a value of the `workspace.yaml` beside a transcript; "" unless it is on one line."""
    folder, name = os.path.split(transcript_path)
    text = read_start(os.path.join(folder, "workspace.yaml"), _WORKSPACE_BYTES) if name == _LOG else b""
    found = re.search(rb"(?m)^%b: ([^|>\r\n][^\r\n]*)\r?\n(?![ \t])" % key.encode(), text)
    if not found:
        return ""
    if found[1].startswith(b'"'):
        return decode(found[1], str) or ""
    value = found[1].decode(errors="replace")
    return value[1:-1].replace("''", "'") if value.startswith("'") else value


def _read_header(path: str, cwd: str) -> Transcript | None:
    """Return the session that a file starts, if it is Copilot CLI's. `cwd` outranks the first folder."""
    header = next(read_first_records(path, _Header, 1), None)
    if not header or header.type != "session.start":
        return None
    start = header.data
    return file_transcript(
        "copilot", start.session_id, path, cwd or start.context.cwd, headless=_is_headless(path)
    )


def _is_headless(path: str) -> bool:
    """Return whether no run of the session had a terminal. Only the system prompts tell."""
    is_headless = False
    with suppress(OSError), open(path, "rb") as file:
        for line in file:
            if line.startswith(b'{"type":"system.message"'):
                if b"You are an interactive tool" in line[:1000]:
                    return False
                is_headless = is_headless or b"running in non-interactive mode" in line[:1000]
            elif not is_headless and line.startswith(b'{"type":"assistant.'):
                return False
    return is_headless
