"""Copilot CLI as a writer. It saves and indexes every session, so it gets a home of its own."""

import json
from contextlib import suppress
from typing import Any

from msgspec import Struct, field

from earmark.agents.copilot import sessions
from earmark.agents.decoding import decode
from earmark.agents.folders import read_start
from earmark.agents.writing import Call, WriterAnswer
from earmark.model.limits import MIB
from earmark.system.jsonc import JsonText

_AGENT = "earmark-writer"
_AGENT_HEADER = f"---\nname: {_AGENT}\ndescription: Writes notes\ntools: []\n---\n"
_FLAGS = (
    f"--agent={_AGENT}",
    "--available-tools=earmark-none",
    "--disable-builtin-mcps",
    "--no-custom-instructions",
    "--no-auto-update",
    "--no-remote-export",
    "--output-format=json",
)
# The login, whose token is usually in the system's keychain, and how to reach the model.
_KEPT_SETTINGS = {
    "config.json": ("loggedInUsers", "lastLoggedInUser", "copilotTokens", "authTokens"),
    "settings.json": ("model", "proxyUrl", "proxyKerberosServicePrincipal"),
}


class _Data(Struct, rename="camel"):
    content: str = ""
    message: str = ""
    error_type: str = ""


class _Line(Struct):
    type: str
    data: _Data = field(default_factory=_Data)


class _Tokens(Struct, rename="camel"):
    input_tokens: int = 0
    output_tokens: int = 0


class _Model(Struct):
    usage: _Tokens = field(default_factory=_Tokens)


class _Usage(Struct, rename="camel"):
    model_metrics: dict[str, _Model] = {}


def ask(call: Call, prompt: str) -> WriterAnswer:
    for name, keys in _KEPT_SETTINGS.items():
        call.write(f"home/{name}", json.dumps(_users_settings(name, keys)))
    if providers := read_start(sessions.home() / "providers.json", MIB):
        call.write("home/providers.json", providers.decode(errors="replace"))
    call.write(f"home/agents/{_AGENT}.agent.md", _AGENT_HEADER + call.instructions_file.read_text("utf-8"))
    usage_file = call.scratch / "usage.json"
    # With COPILOT_ALLOW_ALL it would trust a repository around the scratch folder, and run its hooks.
    environment = {"COPILOT_HOME": str(call.scratch / "home"), "COPILOT_ALLOW_ALL": "false"}
    output = call.run([*_FLAGS, f"--usage-output-file={usage_file}", *call.model_flags], environment, prompt)

    lines = output.json_lines(_Line)
    if errors := [line.data for line in lines if line.type == "session.error"]:
        raise call.failure(output, errors[-1].message, is_limit=errors[-1].error_type == "quota")
    replies = [line.data.content for line in lines if line.type == "assistant.message"]
    if output.status or not replies:
        raise call.failure(output)
    usage = decode(read_start(usage_file, MIB), _Usage) or _Usage()
    counts = [model.usage for model in usage.model_metrics.values()]
    return WriterAnswer(replies[-1], sum(count.input_tokens + count.output_tokens for count in counts))


def _users_settings(name: str, keys: tuple[str, ...]) -> dict[str, Any]:
    with suppress(OSError, ValueError, RecursionError):
        settings = JsonText((sessions.home() / name).read_text(encoding="utf-8")).data
        if isinstance(settings, dict):
            return {key: settings[key] for key in keys if key in settings}
    return {}
