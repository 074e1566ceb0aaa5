"""Codex as a writer. It always offers its model `exec` or `apply_patch`, so these are made useless."""

import json
import re

from msgspec import Struct, field

from earmark.agents.decoding import decode
from earmark.agents.writing import Call, WriterAnswer

_FLAGS = ("--json", "--ephemeral", "--skip-git-repo-check", "--sandbox=read-only")
_FEATURES_OFF = (
    "apps",
    "browser_use",
    "code_mode_host",  # What runs the scripts that are given to `exec`.
    "computer_use",
    "goals",
    "hooks",
    "image_generation",
    "memories",
    "multi_agent",
    "multi_agent_v2",
    "plugins",
    "shell_snapshot",
    "shell_tool",
    "tool_suggest",
    "view_image",
)
_SETTINGS = (
    'approval_policy="never"',
    'web_search="disabled"',
    'developer_instructions=""',
    "notify=[]",
    "agents.enabled=false",
    "skills.include_instructions=false",
    "include_environment_context=false",
    "include_permissions_instructions=false",
    "project_doc_max_bytes=0",
    "project_root_markers=[]",
    *(f"features.{name}=false" for name in _FEATURES_OFF),
)
# No machine to work on. In a read-only sandbox, `apply_patch` still tells whether a file has a given line.
_ENVIRONMENT = {"CODEX_EXEC_SERVER_URL": "none"}
# `$name` in a prompt attaches that skill, unless this invisible character follows the `$`.
_WORD_JOINER = "\u2060"


class _Server(Struct):
    name: str


class _Item(Struct):
    type: str = ""
    text: str = ""


class _Usage(Struct):
    input_tokens: int = 0
    output_tokens: int = 0


class _Error(Struct):
    message: str = ""


class _Line(Struct):
    type: str
    item: _Item = field(default_factory=_Item)
    usage: _Usage = field(default_factory=_Usage)
    error: _Error = field(default_factory=_Error)


def ask(call: Call, prompt: str) -> WriterAnswer:
    settings = [f"--config={setting}" for setting in _SETTINGS]
    settings += [
        f"--config=mcp_servers={_servers_off(call, settings)}",
        f"--config=model_instructions_file={_toml_string(str(call.instructions_file))}",
    ]
    stdin = re.sub(r"\$(?=[\w:-])", f"${_WORD_JOINER}", prompt)
    output = call.run(["exec", *_FLAGS, *settings, *call.model_flags, "-"], _ENVIRONMENT, stdin)
    lines = output.json_lines(_Line)
    endings = [line for line in lines if line.type in ("turn.completed", "turn.failed")]
    if not endings:
        raise call.failure(output)
    ending = endings[-1]
    if ending.type == "turn.failed" or output.status:
        raise call.failure(output, ending.error.message)
    messages = [line.item.text for line in lines if line.item.type == "agent_message"]
    # A quotation may have the added character, as it is or as JSON escapes it.
    text = re.sub(rf"\$({_WORD_JOINER}|\\u2060)", "$", messages[-1]) if messages else ""
    return WriterAnswer(text, ending.usage.input_tokens + ending.usage.output_tokens)


def _servers_off(call: Call, settings: list[str]) -> str:
    """Return a TOML table that disables each MCP server. An empty table would change nothing."""
    output = call.run(["mcp", "list", "--json", *settings], _ENVIRONMENT)
    servers = decode(output.stdout, list[_Server])
    if servers is None:
        raise call.failure(output)
    return "{" + ",".join(f"{_toml_string(server.name)}={{enabled=false}}" for server in servers) + "}"


def _toml_string(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
