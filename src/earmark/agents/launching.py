"""Starting an agent. Each agent's `launch` module meets `Launcher`."""

import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Protocol

from earmark.agents import agent_title, agents_with, has, load
from earmark.model.errors import EarmarkError
from earmark.model.limits import MIB
from earmark.model.sessions import Transcript
from earmark.system import processes

_INTERPRETER = r"(node(js)?|bun|deno|python[\d.]*|(ba|da|z)?sh)(\.exe)?"


class Launcher(Protocol):
    """Builds an agent's arguments, without the program. Only the user's `arguments` grant permissions."""

    HOME_VARIABLES: tuple[str, ...]
    """Where its settings and sessions are."""
    SESSION_VARIABLES: tuple[str, ...]
    """What it sets for its own children. A new agent that inherited them would take itself for one."""
    REOPENS_WITH_PROMPT: bool
    """Whether `interactive` works when given both a session and a prompt."""

    def headless(self, session_id: str | None, arguments: Sequence[str]) -> list[str]:
        """Return the arguments for a run that reads its prompt from standard input."""

    def interactive(self, session_id: str | None, arguments: Sequence[str], prompt: str) -> list[str]: ...

    def escape(self, text: str) -> str:
        """Return the text in a form that attaches no file and runs no skill, as part of a prompt."""

    def is_claimed(self, transcript: Transcript) -> bool:
        """Return whether the agent's own files say that a live process has this session."""

    def mentions(self, transcript: Transcript, mark: str) -> bool:
        """Return whether the transcript contains this word of letters and digits."""


def launcher(agent: str) -> Launcher:
    module: Launcher = load(agent, "launch")
    return module


def program(agent: str) -> list[str]:
    """Return the command that starts an agent."""
    if not (path := processes.find_program(agent)):
        raise EarmarkError(f"{agent_title(agent)} is not installed", way_out=f"Put `{agent}` on the PATH")
    return behind_shim(Path(path)) if path.endswith((".cmd", ".bat")) else [path]


def installed() -> list[str]:
    """Return the agents to offer. Another program may have an agent's name, which its set-up can tell."""
    from earmark.agents.setup import setup_of

    on_path = [agent for agent in agents_with("launch") if processes.find_program(agent)]
    return [agent for agent in on_path if not has(agent, "setup") or setup_of(agent).is_present]


def behind_shim(shim: Path) -> list[str]:
    """Return what npm's batch file would run. cmd.exe would cut a prompt short, and run parts of it."""
    targets = re.findall(r'"%~?dp0%?\\([^"%]+)"\s+%\*', shim.read_text(encoding="utf-8", errors="replace"))
    if not targets:
        raise EarmarkError(
            f"{shim} is a batch file, which cannot pass a prompt on intact",
            way_out="Install the agent with npm or its own installer",
        )
    target = shim.parent.joinpath(*targets[-1].split("\\"))
    if target.suffix == ".exe":
        return [str(target)]
    beside = shim.with_name("node.exe")
    node = str(beside) if beside.exists() else processes.find_program("node")
    if not node:
        raise EarmarkError(f"{shim} needs Node", way_out="Put `node` on the PATH")
    return [node, str(target)]


def outside_any_session(environ: Mapping[str, str]) -> dict[str, str]:
    """Return the environment without the variables that agents set for their own children."""
    inherited = {name for agent in agents_with("launch") for name in launcher(agent).SESSION_VARIABLES}
    return {name: value for name, value in environ.items() if name not in inherited}


def running() -> list[tuple[str, str]]:
    """Return each agent that the user has running, with its folder."""
    import psutil

    found, known = [], agents_with("launch")
    for process in psutil.process_iter(["cmdline", "cwd"]):
        words = [word for word in process.info["cmdline"] or () if not word.startswith("-")]
        # A server outlives the sessions that it served.
        if not words or not process.info["cwd"] or "app-server" in words:
            continue
        is_script = len(words) > 1 and re.fullmatch(_INTERPRETER, Path(words[0]).name, re.IGNORECASE)
        name = Path(words[1] if is_script else words[0]).stem
        if name in known:
            found.append((name, process.info["cwd"]))
    return found


def is_in_process_files(folder: Path, session_id: str) -> bool:
    """Return whether a live process names the session in its `PID.json` in the folder."""
    for file in folder.glob("*.json"):
        with suppress(OSError, ValueError, LookupError, TypeError):
            if json.loads(file.read_bytes())["sessionId"] == session_id and is_writer_alive(file, file.stem):
                return True
    return False


def is_writer_alive(file: Path, pid: str) -> bool:
    """Return whether the process that wrote a file still runs. After a crash, its id may be in use again."""
    with suppress(OSError, ValueError, OverflowError):
        return processes.was_running_at(int(pid), file.stat().st_mtime)
    return False


def file_mentions(transcript: Transcript, mark: str) -> bool:
    """Return whether the transcript's file contains `mark`."""
    with open(transcript.path, "rb") as file:
        overlap = b""
        while block := file.read(MIB):
            if mark.encode() in overlap + block:
                return True
            overlap = block[-len(mark) :]
    return False
