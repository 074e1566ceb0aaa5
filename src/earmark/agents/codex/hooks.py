"""Codex's hooks. None fires at a usage limit."""

from earmark.agents import hooking


class CodexHooks(hooking.Hooks):
    resume_command = "$earmark-resume"
    # Codex shows the model the names of skills, but not what they are for.
    introduction = (
        "If the user wants to pause or stop for now, in any language, use the skill earmark-pause; "
        "to pick up earlier work, earmark-resume."
    )

    def caller(self, tool: str, meta: dict[str, object]) -> str | None:
        thread = meta.get("threadId")
        return thread if isinstance(thread, str) else None


HOOKS = CodexHooks(
    {
        "SessionStart": hooking.START,
        "UserPromptSubmit": hooking.PROMPT,
        "Stop": hooking.STOP,
        "PreCompact": hooking.COMPACTING,
        "SessionEnd": hooking.END,
    }
)
