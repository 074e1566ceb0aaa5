"""Gemini CLI's hooks. None fires at a usage limit.

`PreCompress` is of no use: it fires before every model request, whether or not a compaction follows.
"""

import os

from earmark.agents import hooking

_SKILL_TAG = rb"<activated_skill name=\"earmark-"
_TAIL_BYTES = 16_384


class GeminiHooks(hooking.Hooks):
    reply_key = "prompt_response"
    # Context from a start is lost at a clear. Headless, it goes before the prompt and hides a slash command.
    takes_context_at_start = False
    escaped_characters = "<>"
    compaction_mark = b'"removeIds":['

    def matcher(self, event: str) -> str | None:
        return "^mcp_earmark_" if event == "BeforeTool" else None

    def typed_prompt(self, prompt: str, transcript_path: str) -> str:
        """Put a skill's slash command back: Gemini CLI has run it, and passes only the words after it."""
        try:
            with open(transcript_path, "rb") as transcript:
                transcript.seek(max(0, transcript.seek(0, os.SEEK_END) - _TAIL_BYTES))
                messages = [line for line in transcript if not line.startswith(b'{"$')]
        except OSError:
            return prompt
        last_message = messages[-1] if messages else b""
        skill = last_message.partition(_SKILL_TAG)[2].partition(b"\\")[0]
        return f"/earmark-{skill.decode(errors='replace')} {prompt}" if skill else prompt


HOOKS = GeminiHooks(
    {
        "SessionStart": hooking.START,
        "BeforeAgent": hooking.PROMPT,
        "BeforeTool": hooking.BEFORE_OWN_TOOL,
        "AfterTool": hooking.AFTER_TOOL,
        "AfterAgent": hooking.STOP,
        "SessionEnd": hooking.END,
    }
)
