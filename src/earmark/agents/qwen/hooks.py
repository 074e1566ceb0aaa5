"""Qwen Code's hooks. They have Claude Code's names. A headless run fires none at a failure or at its end."""

import os

from earmark.agents import hooking
from earmark.agents.qwen import CALLER_VARIABLE

_TAIL_BYTES = 1024 * 1024
_ATTACHED_FILES = "\n--- Content from referenced files ---"


class QwenHooks(hooking.Hooks):
    # Context from a start goes into the system prompt, and is gone when the session is reopened.
    takes_context_at_start = False
    escaped_characters = "<>"
    shows_messages = False
    shows_failure_message = False
    compaction_mark = b'"subtype":"chat_compression"'

    def matcher(self, event: str) -> str | None:
        # It does not wait for the start after a compaction, so that context could come many requests late.
        return "^(?!compact)" if event == "SessionStart" else None

    def standard_payload(self, event: str, payload: dict[str, object]) -> dict[str, object]:
        return payload | {"prompt": _typed_prompt(payload)} if "prompt" in payload else payload

    def moment_of(self, event: str, payload: dict[str, object]) -> str:
        # It also fires when tool results are sent. To block those as a prompt would lose them.
        if event == "UserPromptSubmit" and _is_mid_turn(payload):
            return hooking.AFTER_TOOL
        return super().moment_of(event, payload)

    def moved_to(self, folder: str, cwd: str, transcript_path: str) -> str:
        return cwd if cwd != folder else ""  # It is the session's own folder, never its shell's.

    def caller(self, tool: str, meta: dict[str, object]) -> str | None:
        if not (started_for := os.environ.get(CALLER_VARIABLE)):
            return None
        from earmark.agents.qwen.calls import session_that_is_calling

        return session_that_is_calling(started_for)


def _typed_prompt(payload: dict[str, object]) -> str:
    # What was submitted has a placeholder for a long paste, so it serves only for a command.
    submitted = str(payload.get("submitted_prompt", ""))
    sent = str(payload.get("prompt", "")).partition(_ATTACHED_FILES)[0]
    is_expanded = submitted.startswith("/") and not sent.startswith(submitted.split()[0])
    return submitted if is_expanded else sent


def _is_mid_turn(payload: dict[str, object]) -> bool:
    if payload.get("submitted_prompt"):
        return False
    if not payload.get("prompt"):
        return True
    # Either words that were typed during the turn, or a new prompt from the history or from Vim mode.
    request = f'"prompt_id":"{payload.get("prompt_id")}"'.encode(errors="replace")
    try:
        with open(str(payload.get("transcript_path")), "rb") as transcript:
            transcript.seek(max(0, transcript.seek(0, os.SEEK_END) - _TAIL_BYTES))
            return request in transcript.read()
    except OSError:
        return False


HOOKS = QwenHooks(
    {
        "SessionStart": hooking.START,
        "UserPromptSubmit": hooking.PROMPT,
        "Stop": hooking.STOP,
        "StopFailure": hooking.FAILURE,
        "PreCompact": hooking.COMPACTING,
        "SessionEnd": hooking.END,
    }
)
