"""Claude Code's hooks."""

import os

from earmark.agents import hooking


class ClaudeHooks(hooking.Hooks):
    shows_failure_message = False

    def standard_payload(self, event: str, payload: dict[str, object]) -> dict[str, object]:
        return {} if _is_from_another_agent(payload) else payload

    def is_headless(self, payload: dict[str, object]) -> bool:
        return os.environ.get("CLAUDE_CODE_ENTRYPOINT", "").startswith("sdk")

    def moved_to(self, folder: str, cwd: str, transcript_path: str) -> str:
        # `/cd` and entering a worktree fire no start, but file the transcript under the new folder's name.
        filed_under = _letters(os.path.basename(os.path.dirname(transcript_path)))
        while cwd not in (folder, os.path.dirname(cwd)):
            if _letters(cwd) == filed_under != _letters(folder):
                return cwd
            cwd = os.path.dirname(cwd)
        return ""

    def goes_on_by_itself(self, prompt: str) -> bool:
        # The payload does not say who wrote a prompt. The first sentence varies with how the limit ended.
        return ". Continue the task you were working on when the " in prompt[:200]

    def caller(self, tool: str, meta: dict[str, object]) -> str | None:
        # The session id in the server's environment goes stale at `--continue` and `/clear`.
        from earmark.agents.claude.calls import session_that_called

        call_id = meta.get("claudecode/toolUseId")
        return session_that_called(call_id) if isinstance(call_id, str) and call_id else None


def _is_from_another_agent(payload: dict[str, object]) -> bool:
    """Return whether the caller is Cursor or Copilot, which also run the hooks in Claude Code's settings."""
    if "cursor_version" in payload:
        return True
    # Copilot adds the time. That alone is not enough, since Claude Code may come to add it too.
    is_own_transcript = str(payload.get("transcript_path")).endswith(f"{payload.get('session_id')}.jsonl")
    return "timestamp" in payload and not is_own_transcript


def _letters(name: str) -> str:
    """Return what a folder and Claude Code's name for it have in common."""
    return "".join(character for character in name if character.isascii() and character.isalnum())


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
