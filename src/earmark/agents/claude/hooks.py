"""Claude Code's hooks."""

import os

from earmark.agents import hooking


class ClaudeHooks(hooking.Hooks):
    shows_failure_message = False

    def is_headless(self, payload: dict[str, object]) -> bool:
        return os.environ.get("CLAUDE_CODE_ENTRYPOINT", "").startswith("sdk")

    def caller(self, meta: dict[str, object]) -> str | None:
        # The session id in the server's environment goes stale at `--continue` and `/clear`.
        from earmark.agents.claude.calls import session_that_called

        call_id = meta.get("claudecode/toolUseId")
        return session_that_called(call_id) if isinstance(call_id, str) and call_id else None


HOOKS = ClaudeHooks(
    {
        "SessionStart": hooking.START,
        "UserPromptSubmit": hooking.PROMPT,
        "Stop": hooking.STOP,
        "StopFailure": hooking.FAILURE,
        "PreCompact": hooking.COMPACTING,
        "SessionEnd": hooking.END,
    }
)
