"""OpenCode has plugins instead of hooks. plugin.js passes these events on."""

from earmark.agents import hooking


class OpenCodeHooks(hooking.Hooks):
    takes_context_at_start = False

    def is_headless(self, payload: dict[str, object]) -> bool:
        return payload.get("headless") is True


HOOKS = OpenCodeHooks(
    {
        "session.created": hooking.START,
        "chat.message": hooking.PROMPT,
        "session.idle": hooking.STOP,
        "session.status": hooking.FAILURE,
        "session.error": hooking.FAILURE,
        "experimental.session.compacting": hooking.COMPACTING,
        "experimental.text.complete": hooking.COMPACTED,
        "dispose": hooking.END,
    }
)
