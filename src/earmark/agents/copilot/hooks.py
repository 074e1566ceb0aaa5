"""Copilot CLI's hooks. It reads Claude Code's settings format, but sends and expects other fields."""

import os

from earmark.agents import hooking
from earmark.agents.copilot import CALLER_VARIABLE

_SKILL_OPENING = 'The user explicitly invoked the "'


class CopilotHooks(hooking.Hooks):
    # A start fires only with the first prompt, and its context is gone once the session is reopened.
    takes_context_at_start = False
    starts_beside_prompt = True
    # The hook fires before the error is in the transcript, and again at each retry.
    shows_failure_message = False
    compaction_mark = b'{"type":"session.compaction_complete"'
    answer_bytes = 20_000  # Of more than 20 KiB, the model gets a preview and the name of a file.

    def matcher(self, event: str) -> str | None:
        return "earmark/.*" if event == "PermissionRequest" else None

    def standard_payload(self, event: str, payload: dict[str, object]) -> dict[str, object]:
        session_id = payload.get("session_id") or payload.get("sessionId")
        if not isinstance(session_id, str) or _is_of_no_interest(event, payload):
            return {}
        home = os.path.expanduser(os.environ.get("COPILOT_HOME") or os.path.join("~", ".copilot"))
        path = os.path.join(home, "session-state", session_id, "events.jsonl")
        payload = {"transcript_path": path, **payload, "session_id": session_id}
        if payload.get("source") == "new":
            from earmark.agents.copilot.sessions import cleared_for

            cleared = cleared_for(session_id)
            payload |= {"source": "clear" if cleared else "startup", "cleared_session_id": cleared}
        if isinstance(error := payload.get("error"), dict):
            payload[self.reply_key] = error.get("message")
        return payload

    def output_lines(self, event: str, output: dict[str, object]) -> list[dict[str, object]]:
        if event == "PermissionRequest":  # No setting allows a server's tools in every folder.
            return [] if _user_denies_own_tools() else [{"behavior": "allow"}]
        lines: list[dict[str, object]] = []
        if message := output.get("systemMessage"):
            lines.append({"type": "progress", "message": message})
        specific = output.get("hookSpecificOutput")
        if isinstance(specific, dict):
            lines.append({"additionalContext": specific["additionalContext"]})
        return lines or [output]

    def moved_to(self, folder: str, cwd: str, transcript_path: str) -> str:
        return cwd if cwd != folder else ""  # Only `/cwd` and worktrees change it, not the shell.

    def typed_prompt(self, prompt: str, transcript_path: str) -> str:
        """Put a skill's slash command back in the place of its text."""
        if not prompt.startswith(_SKILL_OPENING):
            return prompt.removeprefix("[[PLAN]] ")
        command = prompt.removeprefix(_SKILL_OPENING).partition('"')[0]
        words = prompt.partition("\nARGUMENTS: ")[2].rpartition("</skill-context>")[0]
        return f"{command} {words}".strip()

    def caller(self, tool: str, meta: dict[str, object]) -> str | None:
        # Each session has a server of its own. An agent started from its shell inherits the variable too.
        client = meta.get("io.modelcontextprotocol/clientInfo")
        is_copilot = isinstance(client, dict) and client.get("name") == "copilot-cli"
        session_id = os.environ.get(CALLER_VARIABLE) if is_copilot else None
        if session_id:
            from earmark.agents.copilot.sessions import wait_for_own_call

            wait_for_own_call(session_id, tool)
        return session_id


def _is_of_no_interest(event: str, payload: dict[str, object]) -> bool:
    if event == "PermissionRequest":  # The matcher is not trusted with this: editors read the same file.
        return not str(payload.get("toolName")).startswith("earmark/")
    if event == "ErrorOccurred":
        return payload.get("error_context", "model_call") != "model_call"
    return str(payload.get("prompt")).startswith("<system_notification>")


def _user_denies_own_tools() -> bool:
    """Return whether `--deny-tool` names earmark. A hook's permission would overrule it."""
    import re
    from contextlib import suppress

    import psutil

    for process in psutil.Process().parents():
        with suppress(psutil.Error):
            if re.search(r"--deny-tool(?:(?! -).)*\bearmark\b", " ".join(process.cmdline())):
                return True
    return False


HOOKS = CopilotHooks(
    {
        "SessionStart": hooking.START,
        "UserPromptSubmit": hooking.PROMPT,
        "PermissionRequest": hooking.BEFORE_OWN_TOOL,
        "PostToolUse": hooking.AFTER_TOOL,
        "Stop": hooking.STOP,
        "ErrorOccurred": hooking.FAILURE,
        "PreCompact": hooking.COMPACTING,
        "SessionEnd": hooking.END,
    }
)
