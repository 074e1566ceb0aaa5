"""The records in the user's role as events: typed, queued or added by a program."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from earmark.agents.claude import markup
from earmark.agents.claude.records import Attachment, Message, Record, blocks_of
from earmark.agents.claude.tools import notice_events, result_events
from earmark.agents.claude.turns import ReaderState, expect_copies, remove_from_queue, start_turn
from earmark.agents.claude.unknown import not_understood
from earmark.agents.decoding import decode_text, decode_texts, digest
from earmark.agents.jsonl import read_record_at
from earmark.agents.prompts import inside, prompts_in
from earmark.agents.reading import USER_SHELL, head_and_tail, remember
from earmark.model.errors import Warn
from earmark.model.events import (
    Call,
    Compaction,
    Event,
    Interrupt,
    Prompt,
    Proposal,
    Result,
)

_BLOCKS_WITHOUT_WORDS = ("text", "image", "document")
_INTERRUPTED = "[Request interrupted by user"
_GOAL_SET = "Goal set: "
_SUMMARY_START = "This session is being continued from a previous conversation"


def user_events(
    state: ReaderState, record: Record, message: Message, id: str, path: str, warn: Warn
) -> list[Event]:
    events: list[Event] = []
    texts = []
    has_results = False
    for block in blocks_of(message):
        if block.type == "tool_result":
            events += result_events(state, block, record, path, warn)
            has_results = True
        elif block.text.strip():
            texts.append(block.text)
        elif block.type and block.type not in _BLOCKS_WITHOUT_WORDS:
            warn(not_understood("content type", block.type))
    if texts:
        events += _user_text_events(state, record, texts, id, warn, mid_turn=has_results)
    return events


def _user_text_events(
    state: ReaderState, record: Record, texts: list[str], id: str, warn: Warn, *, mid_turn: bool
) -> list[Event]:
    text = "\n".join(texts).strip()
    if record.is_compact_summary or text.startswith(_SUMMARY_START):
        if id in state.summaries:
            expect_copies(state)
            return []
        remember(state.summaries, id, True)
        return [Compaction(id, state.at, text)]
    is_generated = record.is_meta or (record.prompt_source == "system" and not record.origin)
    sender = markup.sender(record.origin, is_generated=is_generated)
    if text.startswith(_INTERRUPTED):
        said = [text.partition("]")[2]]
        return [
            Interrupt(id, state.at),
            *_text_events(state, said, f"{id}/prompt", sender, warn, mid_turn=False),
        ]
    was_queued = not mid_turn and remove_from_queue(state, text)
    if record.plan_content:
        feedback = text.partition("User feedback on this plan:")[2]
        events: list[Event] = [Proposal(id, state.at, record.plan_content, "approved")]
        events += prompts_in(feedback, f"{id}/feedback", state.at)
    else:
        events = _text_events(state, texts, id, sender, warn, mid_turn=mid_turn)
    starts_turn = not mid_turn and events and events[0].id == id
    return start_turn(state, record, id, events, was_queued=was_queued) if starts_turn else events


def _text_events(
    state: ReaderState, texts: list[str], id: str, sender: str, warn: Warn, *, mid_turn: bool
) -> list[Event]:
    """Return what the texts of a message in the user's role are: prompts, a command or a task's result."""
    text = "\n".join(texts).strip()
    if text.startswith(("<bash-input>", "<bash-std")):
        return _user_shell_events(state, text, id)
    notices = notice_events(state, text) if "<task-notification>" in text else []
    if sender == "machine":
        # This is the only record of a `/goal` that was typed during a turn.
        goal = text.removeprefix(_GOAL_SET)
        is_new_goal = text.startswith(_GOAL_SET) and digest(goal) != state.goal
        return [*prompts_in(goal, id, state.at, command="goal")] if is_new_goal else notices
    if sender == "channel" or text.startswith("<channel "):
        # The user may have sent it from a chat service, but so may anyone else, or a webhook.
        return [Prompt(id, state.at, markup.without_channel(text), mid_turn=mid_turn, unknown_origin=True)]

    by_human = sender == "human"
    typed, unknown = [], []
    for block in texts:
        words = markup.typed_words(block, by_human=by_human)
        if not words:
            continue
        if sender and not by_human:
            warn(not_understood("prompt from", sender))
            unknown.append(words)
        elif tag := _unknown_tag(words, is_typed_alone=by_human and len(texts) == 1):
            warn(not_understood("prompt in tag", tag))
            unknown.append(words)
        else:
            typed.append(words)
    prompts = typed_prompts(state, "\n".join(typed), id, mid_turn=mid_turn)
    if not unknown:
        return [*notices, *prompts]
    unknown_id = f"{id}/unknown" if prompts else id
    others = prompts_in("\n".join(unknown), unknown_id, state.at, mid_turn=mid_turn or bool(prompts))
    return [*notices, *prompts, *(replace(other, unknown_origin=True) for other in others)]


def _unknown_tag(words: str, *, is_typed_alone: bool) -> str:
    if is_typed_alone or not words.startswith("<") or words.startswith(("<command-", "<earmark")):
        return ""
    return markup.unknown_wrapper(words)


def typed_prompts(state: ReaderState, text: str, id: str, *, mid_turn: bool) -> list[Prompt]:
    command = ""
    if text.startswith(("<command-message>", "<command-name>")):
        state.command = digest(inside(text, "command-name"))
        command, text = markup.split_command(text)
        if command == "goal":
            state.goal = digest(text)
    # What `/compact` is told to keep starts no turn.
    return prompts_in(text, id, state.at, command=command, mid_turn=mid_turn or command == "compact")


def _user_shell_events(state: ReaderState, text: str, id: str) -> list[Event]:
    """Return the command that the user ran with `!`, or its output, which is the next record."""
    if text.startswith("<bash-input>"):
        state.shell = id
        return [Call(id, state.at, "run", USER_SHELL, inside(text, "bash-input"))]
    call, state.shell = state.shell, ""
    output = f"{inside(text, 'bash-stdout')}\n{inside(text, 'bash-stderr')}".strip()
    return [Result(f"{call}/result", state.at, call, "ok", head_and_tail(output))] if call else []


def queue_events(state: ReaderState, record: Record, offset: int, path: str, warn: Warn) -> Iterator[Event]:
    """Track Claude Code's queue, and yield the prompts that leave it to join the running turn.

    A prompt is dequeued to start a turn, removed to join the running one, or popped to be edited.
    """
    text = decode_text(record.content).strip()
    if record.operation == "enqueue":
        if not re.match(r"/[\w:-]+(?:\s|$)", text):  # A command, but not a path.
            remember(state.queue, digest(text), offset)
    elif record.operation == "dequeue":
        state.dequeued = True
    elif record.operation == "remove":
        # Older versions do not say which one; they send all that wait.
        removed = [key for key in state.queue if not text or key == digest(text)]
        was_sent = record.reason in (None, "absorbed_mid_turn")
        for key in removed:
            queued_at = state.queue.pop(key)
            if was_sent and (queued := read_record_at(path, queued_at, Record)):
                texts = decode_texts(queued.content)
                sender = markup.sender(queued.origin, is_generated=queued.is_meta)
                yield from _mid_turn_events(state, texts, str(queued_at), record.type, sender, warn)
    elif text:
        state.queue.pop(digest(text), None)
    else:
        state.queue.clear()


def attachment_events(state: ReaderState, attachment: Attachment, id: str, warn: Warn) -> list[Event]:
    if attachment.type != "queued_command":
        if attachment.origin and attachment.origin.kind == "human":
            warn(not_understood("attachment type", attachment.type))
        return []
    is_generated = attachment.is_meta or attachment.command_mode != "prompt"
    sender = markup.sender(attachment.origin, is_generated=is_generated)
    return _mid_turn_events(state, decode_texts(attachment.prompt), id, "attachment", sender, warn)


def _mid_turn_events(
    state: ReaderState, texts: list[str], id: str, record_type: str, sender: str, warn: Warn
) -> list[Event]:
    key = digest("\n".join(texts).strip())
    earlier_type = state.sent.pop(key, None)
    if earlier_type not in (None, record_type):
        return []  # The second record of one prompt.
    remember(state.sent, key, record_type)
    return _text_events(state, texts, id, sender, warn, mid_turn=True)
