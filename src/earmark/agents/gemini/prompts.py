"""The user's words in a Gemini CLI message, apart from what the client, an editor or a hook put there."""

import re
from collections.abc import Sequence
from datetime import datetime

from msgspec import Raw
from msgspec.structs import replace

from earmark.agents.decoding import is_string
from earmark.agents.gemini.records import texts_in
from earmark.agents.prompts import prompts_in, without_blocks
from earmark.model.events import Prompt

_ADDED_BLOCKS = ("session_context", "hook_context", "loaded_context")
# How the client's own parts open. Each is long enough that nobody types it by chance.
_NOT_TYPED = (
    "This is the Gemini CLI. We are setting up",
    "I ran the following shell command:\n```sh\n",
    "Here is the user's editor context",
    "Here is a summary of changes in the user's editor context",
    "System: Please continue.",
    "System: Potential loop detected.",
    "[System: You successfully executed a tool",
    "User has manually exited Plan Mode.",
    "Background execution update:\n<background_output>",
    "- **Workspace Directories:**\n",
)
_REFERENCED_FILES = r"(?ms)^--- Content from referenced files ---(?:.*^--- End of content ---|.*)"
_STEERING = r"(?s)User (?:steering update|hints):\n<user_input>\n(.*)\n</user_input>"
# The client sends the end of a background command as if it were a hint of the user's.
_BACKGROUND_RESULT = "[Background command completed "
_INIT = "You are an AI agent that brings the power of Gemini directly into the terminal. Your task is to"
_ONE_ELEMENT = r"(?s)<([a-zA-Z]+[_-][\w-]+)[ >].*</\1>\Z"


def without_additions(content: Raw, blocks: Sequence[str] = _ADDED_BLOCKS) -> str:
    """Return a message's text without the files and the `blocks` of context that were added to it."""
    text = "\n".join(part for part in texts_in(content) if not part.lstrip().startswith(_NOT_TYPED))
    text = re.sub(_REFERENCED_FILES, "", without_blocks(text, blocks)).strip()
    # Old versions, whose contents are strings, do not tell their own nudge from a prompt.
    return "" if text == "Please continue." and is_string(content) else text


def typed_prompts(id: str, at: datetime, sent: str, shown: str, *, is_working: bool) -> list[Prompt]:
    """Return the prompt, from what the model was sent and, if that differs, what the user was shown."""
    text = shown or sent
    if hint := re.match(_STEERING, text):
        return _hint_prompts(id, at, hint[1], is_working)
    command = re.match(r"/([\w:.-]+)(?:\s+|\Z)", shown)
    # A command is replaced by its template. A prompt that only starts with a path is sent as it is.
    if command and not sent.startswith(command[0]):
        return prompts_in(text[command.end() :], id, at, command=command[1])
    if text.startswith(_INIT):
        return prompts_in("", id, at, command="init")
    # What a skill's slash command sends when nothing was typed after it.
    text = re.sub(r"\AUse the skill (earmark-\w+)\Z", r"/\1", text)
    return [
        replace(prompt, unknown_origin=True) if re.match(_ONE_ELEMENT, prompt.text) else prompt
        for prompt in prompts_in(text, id, at)
    ]


def _hint_prompts(id: str, at: datetime, hint: str, is_working: bool) -> list[Prompt]:
    """Return what the user typed while the model worked."""
    typed, _, after = hint.partition(_BACKGROUND_RESULT)
    prompts = prompts_in(typed, id, at, mid_turn=is_working)
    # More hints may follow the command's output, and nothing tells where that ends.
    if rest := after.partition("]")[2].strip():
        prompts.append(Prompt(f"{id}/rest", at, rest, mid_turn=True, unknown_origin=True))
    return prompts
