"""Checkpoints run in a process of their own, so that the agent neither waits for one nor kills it."""

import json

from earmark.agents.hooking import HookCall
from earmark.system.processes import detach

_PASSED_ON = ("session_id", "transcript_path", "cwd")
_LONGEST_REPLY = 8000  # characters, which fit in a pipe in any script


def start(call: HookCall) -> None:
    payload = {name: call.field(name) for name in _PASSED_ON}
    payload[call.hooks.reply_key] = call.field(call.hooks.reply_key)[-_LONGEST_REPLY:]
    # The reply may hold a secret, so it goes through no file and no argument.
    stdin = json.dumps(payload, ensure_ascii=False).encode(errors="replace")
    detach("earmark.hooks.checkpoint", call.agent, call.event, stdin=stdin)
