"""Taking the user's words out of what Claude Code and its front ends put in the user's role."""

import re

from earmark.agents.claude.records import Origin
from earmark.agents.decoding import decode
from earmark.agents.prompts import inside, without_blocks

_ADDED_BLOCKS = (
    "system-reminder",
    "local-command-caveat",
    "local-command-stdout",
    "local-command-stderr",
    "task-notification",
    "user-prompt-submit-hook",
    "session-start-hook",
    # From the editor extensions.
    "ide_opened_file",
    "ide_selection",
    "ide_diagnostics",
    "browser_instruction",
    # From the desktop app.
    "launch-selected-element",
    "mobile-simulator-selected-element",
    "preview-annotation-context",
    "uploaded_files",
    # From front ends on the Agent SDK.
    "system_instruction",
    "system-instruction",
)
_ADDED_LINES = (
    r"(?m)^(?:\(Content above is [^\n]*\)|Read the output file to retrieve the result: .*"
    r"|Full transcript available at: .*)$"
)
_WRAPPERS = r"</?(?:pasted_content id=\"\w+\"[^>\n]*|user-memory-input)>"
_MACHINE_STARTS = (
    "<local-command-",
    "<task-notification>",
    "<bash-notification>",
    "<agent-notification>",
    "<teammate-message",
    "<cross-session-message",
    "<agent-message",
    "<fork-boilerplate>",
    "<tick>",
    '{"task_id"',
    "Another Claude session sent a message",
    "Caveat: The messages below",
    "Base directory for this skill:",
    "Stop hook feedback:",
)
_MACHINE_TEXTS = ("Tool loaded.", "Continue from where you left off.")
_MACHINE_ORIGINS = (
    "auto-continuation",
    "coordinator",
    "observer",
    "observer-activity",
    "peer",
    "plugin",
    "scheduled-trigger",
    "task-notification",
)
_COMMAND_TAGS = ("command-message", "command-name", "command-args")
_COMMANDS_WITH_A_REQUEST = ("plan", "goal", "compact")
_COMMANDS_FOR_SETTINGS = (
    *("add-dir", "agents", "branch", "btw", "bug", "cd", "clear", "config", "copy", "export", "feedback"),
    *("fork", "mcp", "model", "permissions", "plugin", "plugins", "remote-control", "rename", "resume"),
    "sandbox",
)


def sender(origin: Origin | None, *, is_generated: bool) -> str:
    """Return "human", "machine", "" if the record does not say, or else the kind of its origin."""
    kind = origin.kind if origin else ""
    if kind in _MACHINE_ORIGINS or (is_generated and kind in ("", "human")):
        return "machine"
    return kind


def typed_words(text: str, *, by_human: bool) -> str:
    """Return a text block without a program's additions. `by_human`: the record says that it was typed."""
    if "</" in text:
        closed = set(re.findall(r"</([\w-]+)", text))
        if added := [tag for tag in _ADDED_BLOCKS if tag in closed]:
            text = re.sub(_ADDED_LINES, "", without_blocks(text, added))
        if closed & {"pasted_content", "user-memory-input"}:
            text = re.sub(_WRAPPERS, "", text)
        if "user-instruction" in closed:
            text = re.sub(r'<user-instruction>(".*")</user-instruction>', _unquoted, text)
    text = text.strip()
    if not by_human and (text.startswith(_MACHINE_STARTS) or text in _MACHINE_TEXTS):
        return ""
    return text


def _unquoted(note: re.Match[str]) -> str:
    """Return the user's note on an element that they picked in the app, which is a JSON string."""
    return decode(note[1].encode(errors="replace"), str) or note[1]


def unknown_wrapper(text: str) -> str:
    """Return the name of a program's tag that encloses all of the text, if one does.

    Programs join words in their tags' names. HTML does not, and people add words to what they paste.
    """
    opening = re.match(r"<([a-z]{1,20}(?:[-_][a-z]{1,20}){1,4})[ >]", text)
    return opening[1] if opening and text.endswith(f"</{opening[1]}>") else ""


def without_channel(text: str) -> str:
    """Return a message that came through a chat service or a webhook, without its envelope."""
    return "\n".join(re.findall(r"(?s)<channel [^>]*>(.*?)</channel>", text)).strip() or text


def split_command(text: str) -> tuple[str, str]:
    """Return a slash command's name and the user's words. A command that asks nothing has neither."""
    name, arguments = inside(text, "command-name").removeprefix("/"), inside(text, "command-args")
    beside = without_blocks(text, _COMMAND_TAGS)
    is_built_in = text.startswith("<command-name>")  # A skill's record starts with its message.
    if is_built_in and not _is_request(name, arguments):
        return "", beside
    return name, f"{arguments}\n{beside}".strip()


def _is_request(command: str, arguments: str) -> bool:
    if command in _COMMANDS_WITH_A_REQUEST:
        return arguments not in ("", "open", "clear")
    is_prose = " " in arguments or not arguments.isascii()
    return is_prose and command not in _COMMANDS_FOR_SETTINGS
