"""Claude Code's records as events."""

from collections.abc import Iterator

from msgspec import Struct

from earmark.agents.claude.records import Attachment, Block, Message, Origin, Record
from earmark.agents.claude.tools import ToolState, call_events, notice_events, result_events
from earmark.agents.decoding import EPOCH, decode_text, digest, epoch_time
from earmark.agents.jsonl import continues, read_record_at, read_records
from earmark.agents.prompts import inside, prompts_in, without_blocks
from earmark.agents.reading import USER_SHELL, error_event, head_and_tail, remember
from earmark.model.errors import Warn
from earmark.model.events import Call, Compaction, Event, Interrupt, Limit, Proposal, Reply, Result, Rewind
from earmark.model.sessions import Cursor, Transcript

__all__ = ["continues", "read_events"]

_TITLE_TYPES = {"custom-title", "ai-title", "summary"}
_KNOWN_TYPES = {"user", "assistant", "attachment", "queue-operation", *_TITLE_TYPES}
# A third of the bytes that older versions wrote. Inside a string, the quotes would be escaped.
_PROGRESS = b',"type":"progress","data":{"'
_ADDED_BLOCKS = (
    "system-reminder",
    "ide_opened_file",
    "ide_selection",
    "ide_diagnostics",
    "user-prompt-submit-hook",
)
_NOT_TYPED = (
    "<local-command-",
    "<bash-notification>",
    "<agent-notification>",
    "<teammate-message",
    "<cross-session-message",
    "<channel ",
    "<tick>",
    '{"task_id"',
    "Caveat: The messages below",
    "Base directory for this skill:",
    "Stop hook feedback:",
    "Tool loaded.",
)
_COMMANDS_WITH_A_REQUEST = ("plan", "goal")
_SUMMARY_START = "This session is being continued from a previous conversation"


class _State(ToolState, Struct):
    turns: dict[str, str] = {}
    """The first event of each recent turn, by the record that it followed."""
    queue: dict[str, int] = {}
    """The offset of each prompt that was typed during a turn and waits to be sent."""
    dequeued: bool = False
    """The next prompt comes from the queue."""
    sent: dict[str, str] = {}
    """The type of the record that held each mid-turn prompt. Newer versions record it twice."""
    named: bool = False
    """The user has set the title."""
    shell: str = ""
    """The command that the user ran with `!`, until its output comes."""


def read_events(transcript: Transcript, cursor: Cursor, warn: Warn) -> Iterator[Event]:
    state = _State.load(cursor)
    path = transcript.path
    cwd = branch = None
    for offset, record in read_records(path, cursor, Record, warn, _KNOWN_TYPES, skip=_PROGRESS):
        kind = record.type
        if kind not in _KNOWN_TYPES or record.is_sidechain:
            continue
        state.set_time(record.timestamp)
        id = record.uuid or str(offset)
        if record.message is not None:
            if record.cwd != cwd or record.git_branch != branch:
                cwd, branch = record.cwd, record.git_branch
                named_branch = branch if branch and branch != "HEAD" else ""
                yield from state.context_changes(id, cwd=cwd, branch=named_branch)
            if kind == "assistant":
                yield from _assistant_events(state, record, record.message, id, offset)
            elif kind == "user":
                yield from _user_events(state, record, record.message, id, path)
        elif kind == "queue-operation":
            yield from _queue_events(state, record, offset, path)
        elif record.attachment is not None:
            yield from _attachment_events(state, record.attachment, id, kind)
        elif kind in _TITLE_TYPES:
            yield from _title_events(state, record, id)
    state.save(cursor)


def _assistant_events(state: _State, record: Record, message: Message, id: str, offset: int) -> list[Event]:
    if record.is_api_error_message:
        quota = record.quota_limits
        if quota and quota.status == "rejected":
            return [Limit(id, state.at, _message_text(message), epoch_time(quota.resets_at))]
        return [error_event(id, state.at, _message_text(message))]
    if message.model == "<synthetic>":
        return []
    events: list[Event] = []
    has_text = False
    for block in _blocks(message):
        if block.type == "tool_use":
            events += call_events(state, block, offset)
        elif block.text:
            has_text = True
    if has_text and (text := _message_text(message)):
        events.insert(0, Reply(id, state.at, text))
    return events


def _user_events(state: _State, record: Record, message: Message, id: str, path: str) -> list[Event]:
    events: list[Event] = []
    has_results = has_text = False
    for block in _blocks(message):
        if block.type == "tool_result":
            events += result_events(state, block, record, path)
            has_results = True
        elif block.text:
            has_text = True
    if has_text and (text := _message_text(message)):
        events += _user_text_events(state, record, text, id, mid_turn=has_results)
    return events


def _user_text_events(state: _State, record: Record, text: str, id: str, *, mid_turn: bool) -> list[Event]:
    if record.is_compact_summary or text.startswith(_SUMMARY_START):
        return [Compaction(id, state.at, text)]
    if text.startswith("[Request interrupted by user"):
        return [Interrupt(id, state.at)]
    if not mid_turn:
        _remove_from_queue(state, text)
    if record.plan_content:
        events: list[Event] = [Proposal(id, state.at, record.plan_content, "approved")]
    else:
        typed = not record.is_meta and _is_human(record.origin)
        events = _text_events(state, text, id, typed=typed, mid_turn=mid_turn)
    starts_turn = not mid_turn and events and events[0].id == id
    return _start_turn(state, record, id, events) if starts_turn else events


def _start_turn(state: _State, record: Record, id: str, events: list[Event]) -> list[Event]:
    """Return the events of a turn's first record, after a `Rewind` if it replaces an earlier turn.

    A rewind leaves no record: the next prompt just has the same parent as the undone one.
    """
    is_first_turn = record.turn_position is not None and record.turn_position.turn_index == 1
    parent = record.parent_uuid or ("start" if is_first_turn else None)
    if parent is None:
        return events  # The chain is broken.
    undone = state.turns.get(parent)
    if undone == id:
        return []  # The record was written twice.
    if undone:
        forgotten = None
        while forgotten != undone:
            _, forgotten = state.turns.popitem()
        events = [Rewind(f"{id}/rewind", state.at, undone), *events]
    remember(state.turns, parent, id)
    return events


def _text_events(state: _State, text: str, id: str, *, typed: bool, mid_turn: bool) -> list[Event]:
    """Return what a text in the user's name is: a prompt, a command, a task's result or nothing."""
    if "<task-notification>" in text and (not typed or text.startswith(("<task-not", "<system-rem"))):
        return notice_events(state, text)
    if text.startswith(("<bash-input>", "<bash-std")):
        return _user_shell_events(state, text, id)
    text = without_blocks(text, _ADDED_BLOCKS)
    if not typed or text.startswith(_NOT_TYPED):
        return []
    command = ""
    if text.startswith(("<command-message>", "<command-name>")):
        built_in = text.startswith("<command-name>")
        command, text = inside(text, "command-name").removeprefix("/"), inside(text, "command-args")
        if built_in and (command not in _COMMANDS_WITH_A_REQUEST or text in ("", "open", "clear")):
            return []
    return [*prompts_in(text, id, state.at, command=command, mid_turn=mid_turn)]


def _user_shell_events(state: _State, text: str, id: str) -> list[Event]:
    """Return the command that the user ran with `!`, or its output, which is the next record."""
    if text.startswith("<bash-input>"):
        state.shell = id
        return [Call(id, state.at, "run", USER_SHELL, inside(text, "bash-input"))]
    call, state.shell = state.shell, ""
    output = f"{inside(text, 'bash-stdout')}\n{inside(text, 'bash-stderr')}".strip()
    return [Result(f"{call}/result", state.at, call, "ok", head_and_tail(output))] if call else []


def _queue_events(state: _State, record: Record, offset: int, path: str) -> Iterator[Event]:
    """Track Claude Code's queue, and yield the prompts that leave it to join the running turn.

    A prompt is dequeued to start a turn, removed to join the running one, or popped to be edited.
    """
    text = decode_text(record.content).strip()
    if record.operation == "enqueue":
        if not text.startswith("/"):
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
                prompt = decode_text(queued.content)
                yield from _mid_turn_events(state, prompt, str(queued_at), record.type, typed=True)
    else:
        state.queue.clear()


def _remove_from_queue(state: _State, text: str) -> None:
    """Take the prompt that starts a turn off the queue: by its text, or else the oldest."""
    if state.queue:
        key = digest(text)
        if key in state.queue:
            del state.queue[key]
        elif state.dequeued:
            del state.queue[next(iter(state.queue))]
    state.dequeued = False


def _attachment_events(state: _State, attachment: Attachment, id: str, record_type: str) -> list[Event]:
    if attachment.type != "queued_command":
        return []
    typed = attachment.command_mode == "prompt" and not attachment.is_meta and _is_human(attachment.origin)
    return _mid_turn_events(state, decode_text(attachment.prompt), id, record_type, typed=typed)


def _mid_turn_events(state: _State, text: str, id: str, record_type: str, *, typed: bool) -> list[Event]:
    text = text.strip()
    key = digest(text)
    earlier_type = state.sent.pop(key, None)
    if earlier_type not in (None, record_type):
        return []  # The second record of one prompt.
    remember(state.sent, key, record_type)
    return _text_events(state, text, id, typed=typed, mid_turn=True)


def _title_events(state: _State, record: Record, id: str) -> list[Event]:
    # A summary above the first message is that of the session before.
    if state.at == EPOCH or (state.named and not record.custom_title):
        return []
    state.named = bool(record.custom_title)
    summary = record.summary if isinstance(record.summary, str) else ""
    return [*state.context_changes(id, title=record.custom_title or record.ai_title or summary)]


def _blocks(message: Message) -> list[Block]:
    return [Block(text=message.content)] if isinstance(message.content, str) else message.content


def _message_text(message: Message) -> str:
    if isinstance(message.content, str):
        return message.content.strip()
    return "\n".join([block.text for block in message.content if block.text]).strip()


def _is_human(origin: Origin | None) -> bool:
    return origin is None or origin.kind == "human"
