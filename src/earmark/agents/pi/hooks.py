"""Pi has extensions instead of hooks. extension.js passes these events on."""

from earmark.agents import hooking


class PiHooks(hooking.Hooks):
    takes_context_at_start = False

    def is_headless(self, payload: dict[str, object]) -> bool:
        return payload.get("headless") is True

    def typed_prompt(self, prompt: str, transcript_path: str) -> str:
        return "/" + prompt.removeprefix("/skill:") if prompt.startswith("/skill:earmark-") else prompt


HOOKS = PiHooks(
    {
        "session_start": hooking.START,
        "input": hooking.PROMPT,
        "agent_settled": hooking.STOP,
        "agent_failed": hooking.FAILURE,  # `agent_settled`, after an error
        "session_before_compact": hooking.COMPACTING,
        "session_compact": hooking.COMPACTED,
        "session_shutdown": hooking.END,
    }
)
