"""Gemini CLI's hooks. None fires at a usage limit.

`PreCompress` is of no use: it fires before every model request, whether or not a compaction follows.
"""

import os

from earmark.agents import hooking

_ACTIVATED = rb"<activated_skill name=\"earmark-"
_TAIL = 16_384


class GeminiHooks(hooking.Hooks):
    reply_key = "prompt_response"
    # It is lost at a clear. Headless, it is put before the prompt, which then is no slash command.
    hears_at_start = False
    compaction_mark = b'"removeIds":['

    def matcher(self, event: str) -> str | None:
        return "^mcp_earmark_" if event == "BeforeTool" else None

    def typed(self, prompt: str, transcript_path: str) -> str:
        """A skill's slash command has been run by now, and only the words after it are left."""
        try:
            with open(transcript_path, "rb") as transcript:
                transcript.seek(max(0, transcript.seek(0, os.SEEK_END) - _TAIL))
                messages = [line for line in transcript if not line.startswith(b'{"$')]
        except OSError:
            return prompt
        skill = b"".join(messages[-1:]).partition(_ACTIVATED)[2].partition(b"\\")[0]
        return f"/earmark-{skill.decode(errors='replace')} {prompt}" if skill else prompt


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
