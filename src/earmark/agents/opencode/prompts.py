"""The user's words in an OpenCode message, apart from what the app, a command or a plugin put there."""

import re
from collections.abc import Iterator
from datetime import datetime

from msgspec import Struct
from msgspec.structs import replace

from earmark.agents.decoding import decode
from earmark.agents.not_understood import NotUnderstood
from earmark.agents.opencode.commands import Command, Commands
from earmark.agents.opencode.records import Part
from earmark.agents.prompts import prompts_in, without_blocks
from earmark.model.errors import Warn
from earmark.model.events import Prompt

PART_TYPES = {
    "text",
    "reasoning",
    "tool",
    "file",
    "agent",
    "subtask",
    "compaction",
    "step-start",
    "step-finish",
    "snapshot",
    "patch",
    "retry",
}
_COMMENT = r"(?s)The user made the following comment regarding (this file|lines? [\w ]+?) of (.+?): (.+)"
_QUEUED = (
    r"(?s)\A<system-reminder>\s*The user sent the following message:\n(.*)"
    r"\nPlease address this message.{0,60}</system-reminder>\Z"
)
# A plugin can only speak as the user. Some sign their prompts, or put a mode's instructions before a rule.
_SIGNED_BY_PLUGIN = r"<!-- \w{1,40}_INTERNAL_INITIATOR -->(?:\s*<!-- \w{1,60} -->)*\Z"
_MODE_PREAMBLE = r"(?s)(?:<([a-z]+-mode)>.*?</\1>|\[[a-z]+-mode\]\n.*?)\n\n---\n(?:\s*---\n)*"
_PROGRAM_LIKE = {
    "a prompt under a heading in brackets": r"\[(?:[A-Z]{2,}:? [A-Z][^a-z\]\n]*|[a-z]+-mode)\]\n",
    "a prompt that is one element": r"(?s)<([a-zA-Z]+[_-][\w-]+)[ >].*</\1>\Z",
    "a prompt with a plugin's command": r"<(?:command-instruction|auto-slash-command)>",
}


class _Comment(Struct):
    comment: str
    path: str = ""


class _Metadata(Struct, rename="camel"):
    earmark_command: bool = False
    """plugin.js added this part, which holds a slash command as it was typed."""
    opencode_comment: _Comment | None = None


def user_prompts(
    parts: list[Part], id: str, at: datetime, *, mid_turn: bool, commands: Commands, warn: Warn
) -> Iterator[Prompt]:
    """Yield the prompts of a message in the user's role."""
    text = "\n".join(
        part.text for part in parts if part.type == "text" and not (part.synthetic or part.ignored)
    )
    subtask = next((part for part in parts if part.type == "subtask"), None)
    text = _without_additions(text or (subtask.prompt if subtask else ""))
    command = _noted_command(parts) or commands.recognise(text)
    if command:
        name, text, shape = command.name, command.arguments, ""
    elif subtask:
        name, shape = subtask.command or "", "a subtask's template"
    else:
        name, shape = "", _program_like_shape(text)
    comments = "\n".join(comment for part in parts if (comment := _comment(part, text)))
    if not shape:
        text, comments = f"{text}\n{comments}", ""
    for prompt in prompts_in(text, id, at, command=name, mid_turn=mid_turn):
        if shape and prompt.text:
            warn(NotUnderstood("opencode", shape))
            prompt = replace(prompt, unknown_origin=True)
        yield prompt
    yield from prompts_in(comments, f"{id}/comments", at, mid_turn=mid_turn)
    for number, part in enumerate(parts):
        if part.type not in PART_TYPES and part.text.strip():
            yield Prompt(f"{id}/{number}", at, part.text.strip(), mid_turn=mid_turn, unknown_origin=True)


def _without_additions(text: str) -> str:
    text = text.strip()
    if text.endswith("-->") and re.search(_SIGNED_BY_PLUGIN, text[-300:]):
        return ""
    if not text.startswith(("[", "<")) and "</" not in text:
        return text
    if queued := re.match(_QUEUED, text):
        text = queued[1]
    text = without_blocks(text, ["system-reminder"])
    while preamble := re.match(_MODE_PREAMBLE, text):
        text = text[preamble.end() :].strip()
    return text


def _program_like_shape(text: str) -> str:
    if not text.startswith(("[", "<")):
        return ""
    return next((shape for shape, pattern in _PROGRAM_LIKE.items() if re.match(pattern, text)), "")


def _noted_command(parts: list[Part]) -> Command | None:
    for part in parts:
        if part.ignored and (decode(part.metadata, _Metadata) or _Metadata()).earmark_command:
            name, _, arguments = part.text.removeprefix("/").partition(" ")
            return Command(name, arguments)
    return None


def _comment(part: Part, typed: str) -> str:
    """Return a comment that the user left on a file. The app marks it as its own text."""
    if not part.synthetic:
        return ""
    if found := re.match(_COMMENT, part.text):
        lines, path, comment = found.groups()
        place = path if lines == "this file" else f"{path}, {lines}"
    elif noted := (decode(part.metadata, _Metadata) or _Metadata()).opencode_comment:
        place, comment = noted.path, noted.comment
    else:
        return ""
    return "" if comment.strip() == typed else f"{place}: {comment}"
