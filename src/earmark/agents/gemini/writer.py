"""Gemini CLI as a writer. It has few flags for this, so the scratch folder gets settings of its own."""

import json
import shutil
from contextlib import suppress
from pathlib import Path

from msgspec import Struct, field

from earmark.agents.decoding import decode
from earmark.agents.folders import FolderSet, list_folder
from earmark.agents.gemini import sessions
from earmark.agents.writing import Call, Output, WriterAnswer
from earmark.system.files import write_atomic

_SETTINGS = {
    "hooksConfig": {"enabled": False},
    "skills": {"enabled": False},
    "ide": {"enabled": False},
    "general": {"checkpointing": {"enabled": False}},
    # No GEMINI.md from the folders above. Nothing drops those that the user's own settings include.
    "context": {"includeDirectoryTree": False, "memoryBoundaryMarkers": []},
}
_DENY_ALL = '[[rule]]\ntoolName = "*"\ndecision = "deny"\npriority = 999\n'
# Gemini CLI looks for `@path` in any prompt but the text after a custom command, which it passes on as it is.
# A backslash would stop it too, but would reach the model and spoil its quotations.
_COMMAND = "earmark-writer"
_COMMAND_FILE = 'prompt = "The input follows the name of the command below."\n'


class _Tokens(Struct):
    total: int = 0


class _Model(Struct):
    tokens: _Tokens = field(default_factory=_Tokens)


class _Stats(Struct):
    models: dict[str, _Model] = {}


class _Error(Struct):
    message: str = ""
    code: int | str | None = None


class _Result(Struct):
    response: str | None = None
    stats: _Stats = field(default_factory=_Stats)
    error: _Error | None = None


def ask(call: Call, prompt: str) -> WriterAnswer:
    call.write(call.folder / ".gemini" / "settings.json", json.dumps(_SETTINGS))
    call.write(call.folder / ".gemini" / "commands" / f"{_COMMAND}.toml", _COMMAND_FILE)
    # It takes the nearest such file above its folder. Without this one, that could be anybody's in /tmp.
    call.write(".gemini/.env", _users_variables())
    arguments = [
        "--output-format=json",
        "--approval-mode=default",
        "--extensions=none",
        "--allowed-mcp-server-names=earmark-none",
        f"--policy={call.write('deny.toml', _DENY_ALL)}",
        *call.model_flags,
    ]
    environment = {
        "GEMINI_SYSTEM_MD": str(call.instructions_file),
        "GEMINI_WRITE_SYSTEM_MD": "false",
        "GEMINI_CLI_TRUST_WORKSPACE": "true",
        "GEMINI_CLI_IDE_WORKSPACE_PATH": "",  # The projects that are open in the user's editor.
        "GEMINI_SANDBOX": "false",  # A container would not have the files above, and no tool runs.
    }
    try:
        output = call.run(arguments, environment, f"/{_COMMAND} \n{prompt}")
    finally:
        _remove_sessions(call.folder)
        _unregister(call.folder)
    return _answer(call, output)


def _answer(call: Call, output: Output) -> WriterAnswer:
    result = _last_result(output.stdout) or _last_result(output.stderr.encode()) or _Result()
    if result.error:
        raise call.failure(output, result.error.message, is_limit=result.error.code == 429)
    if output.status or result.response is None:
        raise call.failure(output)
    return WriterAnswer(result.response, sum(model.tokens.total for model in result.stats.models.values()))


def _last_result(printed: bytes) -> _Result | None:
    """Return the indented JSON object that ends the output. Warnings and a stack trace may come first."""
    start = printed.rfind(b"\n{") + 1
    return decode(printed[start:], _Result)


def _users_variables() -> str:
    """Return the `.env` file in the user's home, which may hold their key."""
    for path in (sessions.home() / ".env", sessions.home().parent / ".env"):
        if path.is_file():
            return path.read_text(encoding="utf-8", errors="replace")
    return ""


def _remove_sessions(folder: Path) -> None:
    """Remove what Gemini CLI keeps for this folder. It saves every session, prompt and all."""
    within = FolderSet([folder])
    for kept in (*list_folder(sessions.home() / "tmp"), *list_folder(sessions.home() / "history")):
        with suppress(OSError):
            if Path(kept, ".project_root").read_text(encoding="utf-8", errors="replace").strip() in within:
                shutil.rmtree(kept)


def _unregister(folder: Path) -> None:
    """Take the folder off Gemini CLI's list of projects, unless that is in use: a stale line does no harm."""
    path = sessions.home() / "projects.json"
    lock = path.with_name("projects.json.lock")  # Whoever makes this folder holds Gemini CLI's lock.
    within = FolderSet([folder])
    with suppress(OSError):
        lock.mkdir()
        try:
            registry = decode(path.read_bytes(), dict[str, dict[str, str]]) or {}
            projects = registry.get("projects", {})
            others = {root: name for root, name in projects.items() if root not in within}
            if others != projects:
                data = json.dumps(registry | {"projects": others}, indent=2).encode()
                write_atomic(path.resolve(), data, mode=path.stat().st_mode & 0o777)
        finally:
            lock.rmdir()
