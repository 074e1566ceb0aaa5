"""Gemini CLI's hooks. None fires at a usage limit.

`PreCompress` is of no use: it fires before every model request, whether or not a compaction follows.
"""

from earmark.agents import hooking


class GeminiHooks(hooking.Hooks):
    reply_key = "prompt_response"
    # It is lost at a clear. Headless, it is put before the prompt, which then is no slash command.
    hears_at_start = False
    compaction_mark = b'"removeIds":['

    def matcher(self, event: str) -> str | None:
        return "^mcp_earmark_" if event == "BeforeTool" else None


HOOKS = GeminiHooks(
    {
        "SessionStart": hooking.START,
        "BeforeAgent": hooking.PROMPT,
        "BeforeTool": hooking.OWN_TOOL,
        "AfterTool": hooking.STEP,
        "AfterAgent": hooking.STOP,
        "SessionEnd": hooking.END,
    }
)
