"""Asking the user's own agent to write: one headless call that can do nothing but answer.

Each agent's `writer` module meets `Writer`.
"""

import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Protocol, TypeVar

from msgspec import Struct

from earmark.agents import agent_title, agents_with, has, load
from earmark.agents.decoding import decode
from earmark.agents.launching import outside_any_session, program
from earmark.agents.limits import usage_limit
from earmark.model.errors import EarmarkError
from earmark.model.text import one_line, strip_control_chars
from earmark.model.times import local_time
from earmark.redact import redact

T = TypeVar("T")

_POLL_SECONDS = 0.5
_GRACE_SECONDS = 2
_MESSAGE_WIDTH = 300


class WriterAnswer(Struct, frozen=True):
    text: str
    """The model's final answer."""
    tokens: int
    """Input and output together, as the agent reports them; 0 if it does not."""


class Writer(Protocol):
    def ask(self, call: "Call", prompt: str) -> WriterAnswer:
        """Run the agent through `call.run` and return its answer, or raise `call.failure`."""


def ask_writer(
    agent: str, instructions: str, prompt: str, *, model: str = "", timeout: float = 600
) -> WriterAnswer:
    """Return what the agent's model answers to `prompt`, with `instructions` as its system prompt.

    The call uses the user's login. It has no tools, hooks, MCP servers or project instructions,
    attaches no file and leaves no session.
    """
    if not has(agent, "writer"):
        raise EarmarkError(
            f"No agent named {agent!r} can write notes",
            way_out=f"Name one of {', '.join(agents_with('writer'))}",
        )
    writer: Writer = load(agent, "writer")
    try:
        with tempfile.TemporaryDirectory(prefix="earmark-", ignore_cleanup_errors=True) as scratch:
            call = Call(agent, Path(scratch).resolve(), instructions, model, timeout)
            answer = writer.ask(call, prompt)
    except OSError as error:
        raise EarmarkError(
            f"Cannot run {agent_title(agent)}: {error}",
            way_out=f"Check that `{agent}` runs, and that the temporary folder has room",
        ) from error
    if not answer.text.strip():
        raise EarmarkError(
            f"{agent_title(agent)} gave an empty answer", way_out="Try again, or name another model or agent"
        )
    return answer


class Output(Struct, frozen=True):
    """How one run of an agent's program ended."""

    status: int
    stdout: bytes
    stderr: str

    def json_lines(self, shape: type[T]) -> list[T]:
        """Return the lines of standard output that are JSON of this shape."""
        decoded = (decode(line, shape) for line in self.stdout.splitlines())
        return [line for line in decoded if line is not None]


class Call:
    """The scratch folder and the deadline of one request, which may take several runs of the program."""

    def __init__(self, agent: str, scratch: Path, instructions: str, model: str, timeout: float) -> None:
        self._agent = agent
        self._program = program(agent)
        self._timeout = timeout
        self._deadline = time.monotonic() + timeout
        self.scratch = scratch
        self.folder = scratch / "earmark-writer"
        """Where the agent runs. Files that it should not see go beside this folder."""
        self.folder.mkdir()
        self.instructions_file = self.write("instructions.md", instructions)
        # With `=`, a name that starts with a dash is still a value.
        self.model_flags = [f"--model={model}"] if model else []

    def write(self, name: str | Path, text: str) -> Path:
        """Write a file in the scratch folder, and return its path."""
        path = self.scratch / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode(errors="replace"))
        return path

    def run(
        self,
        arguments: Sequence[str],
        environment: Mapping[str, str],
        stdin: str = "",
        *,
        give_up: Callable[[str], bool] = lambda stderr: False,
    ) -> Output:
        """Run the agent until it ends or `give_up` says so. Raise if the deadline comes first."""
        # Files rather than pipes, which block on a long prompt, or when a child holds them open.
        prompt = self.write("stdin", stdin)
        out, err = self.scratch / "stdout", self.scratch / "stderr"
        with prompt.open("rb") as source, out.open("wb") as stdout, err.open("wb") as stderr:
            process = subprocess.Popen(
                [*self._program, *arguments],
                cwd=self.folder,
                env=self._environment() | dict(environment),
                stdin=source,
                stdout=stdout,
                stderr=stderr,
                start_new_session=True,
            )
        try:
            while not _ends_within(process, _POLL_SECONDS) and not give_up(_read_text(err)):
                if time.monotonic() > self._deadline:
                    raise EarmarkError(
                        f"{agent_title(self._agent)} did not answer within {self._timeout:g} seconds",
                        way_out="Try again, or name a faster model or another agent",
                    )
        finally:
            _end_group(process)
        return Output(process.returncode, out.read_bytes(), _read_text(err))

    def extend_deadline(self, seconds: float) -> None:
        """Leave at least this long for the next run, such as one that cleans up after a timeout."""
        self._deadline = max(self._deadline, time.monotonic() + seconds)

    def failure(self, output: Output, message: str = "", *, is_limit: bool = False) -> EarmarkError:
        """Return the error for a run without an answer. `message` is the agent's own account of it."""
        name, now = agent_title(self._agent), datetime.now(UTC)
        # Redacted before it is cut, since half a secret is no longer recognised.
        words = redact(strip_control_chars(message or output.stderr))
        limit = usage_limit(message or words, id="", at=now)
        if limit and limit.resets:
            return EarmarkError(
                f"{name} is at its usage limit, which resets at {local_time(limit.resets, now)}",
                way_out="Try again then, or name another agent",
            )
        if not message:
            words = "\n".join(words.strip().splitlines()[-3:])
        said = one_line(words, _MESSAGE_WIDTH).rstrip(".!")
        detail = f": {said}" if said else ""
        if limit or is_limit:
            return EarmarkError(
                f"{name} is at its usage limit{detail}", way_out="Try again later, or name another agent"
            )
        if output.status or message:
            status = f" with exit status {output.status}" if output.status else ""
            return EarmarkError(
                f"{name} failed{status}{detail}",
                way_out=f"Check that `{self._agent}` is up to date and logged in, and has the model",
            )
        return EarmarkError(
            f"{name} printed no answer that earmark can read",
            way_out=f"Update `{self._agent}` and earmark, or name another agent",
        )

    def _environment(self) -> dict[str, str]:
        # Agents write error reports, with the whole prompt in them, to the temporary folder.
        temporary = dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(self.scratch))
        return outside_any_session(os.environ) | temporary | {"PWD": str(self.folder), "EARMARK_OFF": "1"}


def _read_text(path: Path) -> str:
    return path.read_text(encoding="utf-8", errors="replace")


def _ends_within(process: subprocess.Popen[bytes], seconds: float) -> bool:
    with suppress(subprocess.TimeoutExpired):
        process.wait(seconds)
    return process.returncode is not None


def _end_group(process: subprocess.Popen[bytes]) -> None:
    """End the process, if it still runs, and whatever it started."""
    if sys.platform == "win32":
        import psutil

        if process.poll() is None:
            with suppress(psutil.Error):
                for child in psutil.Process(process.pid).children(recursive=True):
                    child.kill()
            process.kill()
    else:
        # For a group that is gone, macOS may raise PermissionError.
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGTERM)
            _ends_within(process, _GRACE_SECONDS)
            os.killpg(process.pid, signal.SIGKILL)
    process.wait()
