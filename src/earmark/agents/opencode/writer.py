"""OpenCode as a writer."""

import json
import os
import re
import sqlite3
from contextlib import closing, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from msgspec import Struct, field

from earmark.agents.decoding import decode
from earmark.agents.limits import usage_limit
from earmark.agents.opencode import sessions
from earmark.agents.writing import Call, Output, WriterAnswer
from earmark.model.errors import EarmarkError
from earmark.system.jsonc import JsonText

_AGENT = "earmark-writer"
_FLAGS = (
    "--pure",  # No plugins, so no hooks.
    "--format=json",
    f"--agent={_AGENT}",
    "--title=earmark",  # Or a second model call makes one up.
    "--print-logs",
    "--log-level=ERROR",
)
_ENVIRONMENT = {
    "OPENCODE_DISABLE_PROJECT_CONFIG": "1",
    "OPENCODE_DISABLE_CLAUDE_CODE": "1",
    "OPENCODE_DISABLE_AUTOCOMPACT": "1",
    "OPENCODE_DISABLE_AUTOUPDATE": "1",
}
_CLEAN_UP_SECONDS = 30


class _Config(Struct):
    mcp: dict[str, Any] = {}


class _Cache(Struct):
    read: int = 0
    write: int = 0


class _Tokens(Struct):
    input: int = 0
    output: int = 0
    reasoning: int = 0
    cache: _Cache = field(default_factory=_Cache)

    def total(self) -> int:
        return self.input + self.output + self.reasoning + self.cache.read + self.cache.write


class _Part(Struct):
    text: str = ""
    tokens: _Tokens = field(default_factory=_Tokens)


class _ErrorData(Struct):
    message: str = ""
    status: int | None = field(default=None, name="statusCode")


class _Error(Struct):
    name: str = ""
    data: _ErrorData = field(default_factory=_ErrorData)


class _Line(Struct):
    type: str
    part: _Part = field(default_factory=_Part)
    error: _Error | None = None


def ask(call: Call, prompt: str) -> WriterAnswer:
    # A database in memory saves no session, but would lose a login that the real one holds.
    needs_database = _database_has_login()
    environment = _ENVIRONMENT | ({} if needs_database else {"OPENCODE_DB": ":memory:"})
    config = _config(call, _server_names(call, environment))
    try:
        output = call.run(
            ["run", *_FLAGS, *call.model_flags],
            environment | {"OPENCODE_CONFIG_CONTENT": json.dumps(config)},
            prompt,
            give_up=lambda log: bool(_limit_message(log)),
        )
    finally:
        if needs_database:
            _delete_sessions(call, environment)
    return _answer(call, output)


def _database_has_login() -> bool:
    """Return whether a login is kept beside the sessions, as a console account is.

    Most are in `auth.json`.
    """
    for path in sessions.databases():
        address = f"{Path(path).absolute().as_uri()}?mode=ro"
        for query in ("SELECT 1 FROM account", "SELECT 1 FROM credential"):
            # An older database lacks these tables.
            with suppress(sqlite3.Error), closing(sqlite3.connect(address, uri=True)) as database:
                if database.execute(query).fetchone():
                    return True
    return False


def _server_names(call: Call, environment: dict[str, str]) -> list[str]:
    """Return the MCP servers from all of OpenCode's settings. They can only be switched off by name."""
    output = call.run(["debug", "config", "--pure"], environment)
    config = decode(output.stdout, _Config)
    if config is None:
        raise call.failure(output)
    return list(config.mcp)


def _config(call: Call, servers: list[str]) -> dict[str, Any]:
    """Return the user's own OPENCODE_CONFIG_CONTENT, which may name their provider, with ours on top."""
    try:
        config = dict(JsonText(os.environ.get("OPENCODE_CONFIG_CONTENT", "")).data)
    except (ValueError, TypeError) as error:
        raise EarmarkError(
            "OpenCode's OPENCODE_CONFIG_CONTENT is no JSON object", way_out="Fix or unset that variable"
        ) from error
    # Written out here, a `{file:…}` or `{env:…}` in the instructions would be filled in.
    instructions = f"{{file:{call.instructions_file.as_posix()}}}"
    own_servers = config.get("mcp", {})
    return config | {
        "agent": {_AGENT: {"mode": "primary", "prompt": instructions, "permission": {"*": "deny"}}},
        "mcp": {name: own_servers.get(name, {}) | {"enabled": False} for name in servers},
        "share": "disabled",
        "snapshot": False,
    }


def _limit_message(log: str) -> str:
    """Return a usage limit's message from the log. OpenCode prints nothing else as it waits for the reset."""
    for message in re.findall(r'message="stream error".* error\.error="(?:\w+Error: )?(.*)"', log):
        if usage_limit(message, id="", at=datetime.now(UTC)):
            return str(message)
    return ""


def _delete_sessions(call: Call, environment: dict[str, str]) -> None:
    call.extend_deadline(_CLEAN_UP_SECONDS)
    # One that stays belongs to the scratch folder, so it is in no project.
    with suppress(EarmarkError):
        for session in sessions.sessions_under([call.folder]):
            call.run(["session", "delete", "--pure", session.id], environment)


def _answer(call: Call, output: Output) -> WriterAnswer:
    lines = output.json_lines(_Line)
    if errors := [line.error for line in lines if line.error]:
        error = errors[-1]
        raise call.failure(output, error.data.message or error.name, is_limit=error.data.status == 429)
    steps = [line.part for line in lines if line.type == "step_finish"]
    if output.status or not steps:
        raise call.failure(output, _limit_message(output.stderr))
    texts: list[str] = []
    for line in lines:
        if line.type == "step_start":
            texts = []  # Only the last step holds the answer.
        elif line.type == "text":
            texts.append(line.part.text)
    return WriterAnswer("".join(texts), sum(step.tokens.total() for step in steps))
