"""Telling the user's words from Codex's own in a message that has the user's role."""

import re
from collections.abc import Iterator

from msgspec import Struct

from earmark.agents.codex.preamble import Words, split_request
from earmark.agents.codex.records import Origins, Part, Payload, name_for_shape
from earmark.agents.decoding import decode, decode_text, is_string

# Codex adds these beside the user's messages. An undo does not count them as turns.
_CONTEXT_TAGS = {
    "agent_message_board_notification",
    "apps_instructions",
    "codex_internal_context",
    "collaboration_mode",
    "command_sessions",
    "context_window",
    "context_window_reminder",
    "current_time_reminder",
    "environment_context",
    "goal_context",
    "hook_prompt",
    "image_resize_notice",
    "model_switch",
    "permissions",
    "personality_spec",
    "plugins_instructions",
    "realtime_conversation",
    "recommended_plugins",
    "rollout_budget",
    "skill",
    "skills_instructions",
    "startup_context",
    "subagent_notification",
    "turn_aborted",
    "user_action",
    "user_instructions",
    "user_shell_command",
    "user_verification_notice",
}
_CONTEXT_OPENINGS = (
    r"# AGENTS\.md instructions(?: for .*)?(?:\n|$)"
    r"|Warning: (?:apply_patch was|The maximum number of|Your account was flagged)"
)
# The families of `content_item_kinds` that are Codex's own.
_CONTEXT_KINDS = {
    "additional_content",
    "agents_md",
    "apps",
    "compaction",
    "current_time",
    "environments",
    "generic",
    "goal",
    "guardian",
    "hooks",
    "images",
    "memories",
    "model_switch",
    "multi_agent",
    "permissions",
    "plugins",
    "shell",
    "skills",
    "token_budget",
}
# Apps send these as if they were typed. Sessions that Codex imports from other agents have some too.
_APP_TAGS = {
    "heartbeat",
    "in-app-browser-context",
    "ide_selection",
    "local-command-caveat",
    "local-command-stdout",
    "system-reminder",
    "task-notification",
}
_QUESTION_REPLY = "send_user_message_question_reply"
_IMAGE_LABEL = r"</?(?:image|audio)\b[^>]*>|The next image (?:shows|is|was) .*\b[Cc]omment \d.*"
_OPENING_TAG = re.compile(r"\s*<([a-z][\w-]{0,60})( [^<>]*)?>")


class _QuestionReply(Struct):
    answer: str | list[str]
    question: str = ""


def parts_of(item: Payload) -> list[Part]:
    if is_string(item.content):
        return [Part(text=decode_text(item.content))]
    return decode(item.content, list[Part]) or []


def words_in(parts: list[Part], origins: Origins | None) -> list[Words] | None:
    """Return the words in a message that are the user's, or may be. None if it is only Codex's context."""
    words: list[Words] = []
    typed: list[str] = []
    is_turn = False
    for number, part in enumerate(parts):
        kind = origins.kind_of(number, len(parts)) if origins else ""
        text = part.text.strip()
        if text and kind != "user.text":
            is_context = kind.partition(".")[0] in _CONTEXT_KINDS or (origins and origins.is_harness(number))
            text = "" if is_context else _without_context(text)
            if not text:
                continue
        is_turn = True
        if not text or re.fullmatch(_IMAGE_LABEL, text):
            continue
        if kind and not kind.startswith(("user.", "unknown")):
            words.append(Words(text, unknown_shape=f"user message of kind {name_for_shape(kind)}"))
        else:
            typed.append(text)
    # A preamble and its request may be separate parts.
    kept, request = split_request("\n".join(typed))
    requests = typed if request == "\n".join(typed) else [request]
    words += kept
    for request in requests:
        words += _request_words(request)
    return words if is_turn else None


def _without_context(text: str) -> str:
    """Return what follows the context that a text starts with."""
    if re.match(_CONTEXT_OPENINGS, text):
        _, closing, rest = text.rpartition("</INSTRUCTIONS>")
        text = rest if closing else ""
    position = 0
    for tag, _, end in _leading_elements(text):
        if tag not in _CONTEXT_TAGS and not tag.startswith("external_"):
            break
        if text.endswith(f"</{tag}>"):
            return ""  # A skill or a command's output may quote the closing tag.
        position = end
    return text[position:].strip()


def _request_words(text: str) -> Iterator[Words]:
    position = 0
    for tag, content, end in _leading_elements(text):
        if tag == _QUESTION_REPLY:
            yield from _answers(content)
        elif tag == "user_query":
            yield Words(content)
        elif tag not in _APP_TAGS:
            break
        position = end
    rest = text[position:].strip()
    if tag := _unknown_wrapper(rest):
        yield Words(rest, unknown_shape=f"user message in <{tag}>")
    elif rest:
        yield Words(rest)


def _unknown_wrapper(text: str) -> str:
    """Return the first tag of a text that is nothing but elements with names such as Codex gives its own.

    Pasted HTML or XML mostly has one-word tags, or comes with words outside them.
    """
    elements = list(_leading_elements(text))
    if not elements:
        return ""
    (tag, _, _), (_, _, end) = elements[0], elements[-1]
    return tag if end == len(text) and ("_" in tag or "-" in tag) else ""


def _leading_elements(text: str) -> Iterator[tuple[str, str, int]]:
    """Yield the tag, the content and the end of each element that a text starts with."""
    position = 0
    while opening := _OPENING_TAG.match(text, position):
        tag = opening[1]
        closing = re.compile(rf"</{tag}(?: \w+)?>").search(text, opening.end())
        if not closing:
            return
        position = closing.end()
        yield tag, text[opening.end() : closing.start()].strip(), position


def _answers(content: str) -> list[Words]:
    """Return the answers to questions that the model asked without waiting."""
    listed = content if content.startswith("[") else f"[{content}]"
    replies = decode(listed.encode(), list[_QuestionReply])
    if replies is None:
        return [Words(content, unknown_shape=f"user message in <{_QUESTION_REPLY}>")]
    return [
        Words(reply.answer if isinstance(reply.answer, str) else ", ".join(reply.answer), reply.question)
        for reply in replies
        if reply.answer
    ]
