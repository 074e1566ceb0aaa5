"""Claude Code's records as events."""

from collections.abc import Iterator

from msgspec import Struct

from earmark.agents.claude.records import Message, Origin, Record
from earmark.agents.claude.tools import ToolState, call_events, notice_events, result_events
from earmark.agents.decoding import EPOCH, digest, epoch_time, text_in
from earmark.agents.lines import continues, read_records, record_at
from earmark.agents.prompts import inside, prompts_in, without_blocks
from earmark.agents.reading import USER_SHELL, head_and_tail, remember, stop_at_error
from earmark.model.errors import Warn
from earmark.model.events import Call, Compaction, Event, Interrupt, Limit, Proposal, Reply, Result, Rewind
from earmark.model.sessions import Cursor, Transcript

__all__ = ["continues", "read_events"]

_TITLES = {"custom-title", "ai-title", "summary"}
_READ = {"user", "assistant", "attachment", "queue-operation", *_TITLES}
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
_TAKE_A_REQUEST = ("plan", "goal")
_SUMMARY = "This session is being continued from a previous conversation"


class _State(ToolState, Struct):
    turns: dict[str, str] = {}
    """The first event of each recent turn, by the record that it followed."""
    queue: dict[str, int] = {}
    """The offset of each prompt that was typed during a turn and waits to be sent."""
    dequeued: bool = False
    sent: dict[str, str] = {}
    """The type of the record that told of each mid-turn prompt. Newer versions tell of it twice."""
    named: bool = False
    shell: str = ""


def read_events(transcript: Transcript, cursor: Cursor, warn: Warn) -> Iterator[Event]:
    state = _State.at_cursor(cursor)
    path = transcript.path
    place = None
    for offset, record in read_records(path, cursor, Record, warn, _READ, noise=_PROGRESS):
        kind = record.type
        if kind not in _READ or record.is_sidechain:
            continue
        state.advance(record.timestamp)
        id = record.uuid or str(offset)
        if record.message is not None:
            if place != (record.cwd, record.git_branch):
                place = (record.cwd, record.git_branch)
                branch = "" if record.git_branch == "HEAD" else record.git_branch or ""
                yield from state.changed_context(id, cwd=record.cwd, branch=branch)
            if kind == "assistant":
                yield from _assistant(state, record, record.message, id, offset)
            elif kind == "user":
                yield from _user(state, record, record.message, id, path)
        elif kind == "queue-operation":
            yield from _queued(state, record, offset, path)
        elif (attached := record.attachment) is not None:
            if attached.type == "queued_command":
                typed = attached.command_mode == "prompt" and not attached.is_meta and _human(attached.origin)
                yield from _mid_turn(state, text_in(attached.prompt), id, kind, typed=typed)
        elif kind in _TITLES:
            yield from _title(state, record, id)
    state.keep_in(cursor)


def _assistant(state: _State, record: Record, message: Message, id: str, offset: int) -> list[Event]:
    if record.is_api_error_message:
        quota = record.quota_limits
        if quota and quota.status == "rejected":
            return [Limit(id, state.at, _text(message), epoch_time(quota.resets_at))]
        return [stop_at_error(id, state.at, _text(message))]
    if message.model == "<synthetic>":
        return []
    events: list[Event] = []
    spoke = isinstance(message.content, str)
    for block in () if isinstance(message.content, str) else message.content:
        if block.type == "tool_use":
            events += call_events(state, block, offset)
        elif block.text:
            spoke = True
    return [Reply(id, state.at, text), *events] if spoke and (text := _text(message)) else events


def _user(state: _State, record: Record, message: Message, id: str, path: str) -> list[Event]:
    events: list[Event] = []
    results, spoke = False, isinstance(message.content, str)
    for block in () if isinstance(message.content, str) else message.content:
        if block.type == "tool_result":
            events += result_events(state, block, record, path)
            results = True
        elif block.text:
            spoke = True
    if not (spoke and (text := _text(message))):
        return events
    if record.is_compact_summary or text.startswith(_SUMMARY):
        return [*events, Compaction(id, state.at, text)]
    if text.startswith("[Request interrupted by user"):
        return [*events, Interrupt(id, state.at)]
    if not results:
        _leave_queue(state, text)
    if record.plan_content:
        said: list[Event] = [Proposal(id, state.at, record.plan_content, "approved")]
    else:
        said = _said(state, text, id, typed=not record.is_meta and _human(record.origin), mid_turn=results)
    # Having no parent is a broken chain, unless the record says that it is the first turn.
    first = record.turn_position is not None and record.turn_position.turn_index == 1
    parent = record.parent_uuid or ("start" if first else "")
    if said and said[0].id == id and parent and not results:
        # A rewind leaves no record: the next prompt just follows the same record as the undone one.
        undone = state.turns.get(parent)
        if undone == id:
            return events
        if undone:
            while state.turns.popitem()[1] != undone:
                pass
            events.append(Rewind(f"{id}/rewind", state.at, undone))
        remember(state.turns, parent, id)
    return events + said


def _said(state: _State, text: str, id: str, *, typed: bool, mid_turn: bool) -> list[Event]:
    if "<task-notification>" in text and (not typed or text.startswith(("<task-not", "<system-rem"))):
        return notice_events(state, text)
    if text.startswith(("<bash-input>", "<bash-std")):
        return _shell(state, text, id)
    text = without_blocks(text, _ADDED_BLOCKS)
    if not typed or text.startswith(_NOT_TYPED):
        return []
    command = ""
    if text.startswith(("<command-message>", "<command-name>")):
        built_in = text.startswith("<command-name>")
        command, text = inside(text, "command-name").removeprefix("/"), inside(text, "command-args")
        if built_in and (command not in _TAKE_A_REQUEST or text in ("", "open", "clear")):
            return []
    return [*prompts_in(text, id, state.at, command=command, mid_turn=mid_turn)]


def _shell(state: _State, text: str, id: str) -> list[Event]:
    """A command that the user ran with `!`, and in the next record its output."""
    if text.startswith("<bash-input>"):
        state.shell = id
        return [Call(id, state.at, "run", USER_SHELL, inside(text, "bash-input"))]
    call, state.shell = state.shell, ""
    output = f"{inside(text, 'bash-stdout')}\n{inside(text, 'bash-stderr')}".strip()
    return [Result(f"{call}/result", state.at, call, "ok", head_and_tail(output))] if call else []


def _queued(state: _State, record: Record, offset: int, path: str) -> Iterator[Event]:
    """A prompt is dequeued to start a turn, removed to join the running one, or popped to be edited."""
    text = text_in(record.content).strip()
    if record.operation == "enqueue":
        if not text.startswith("/"):
            remember(state.queue, digest(text), offset)
    elif record.operation == "dequeue":
        state.dequeued = True
    elif record.operation != "remove":
        state.queue.clear()
    else:
        # Older versions do not say which one; they send all that wait.
        for key in [key for key in state.queue if not text or key == digest(text)]:
            start = state.queue.pop(key)
            if record.reason in (None, "absorbed_mid_turn") and (entry := record_at(path, start, Record)):
                yield from _mid_turn(state, text_in(entry.content), str(start), record.type, typed=True)


def _leave_queue(state: _State, text: str) -> None:
    if state.queue.pop(digest(text), None) is None and state.dequeued and state.queue:
        del state.queue[next(iter(state.queue))]
    state.dequeued = False


def _mid_turn(state: _State, text: str, id: str, told_by: str, *, typed: bool) -> list[Event]:
    key = digest(text := text.strip())
    if state.sent.pop(key, told_by) != told_by:
        return []
    remember(state.sent, key, told_by)
    return _said(state, text, id, typed=typed, mid_turn=True)


def _title(state: _State, record: Record, id: str) -> list[Event]:
    # A summary above the first message is that of the session before.
    if state.at == EPOCH or (state.named and not record.custom_title):
        return []
    state.named = bool(record.custom_title)
    summary = record.summary if isinstance(record.summary, str) else ""
    return [*state.changed_context(id, title=record.custom_title or record.ai_title or summary)]


def _text(message: Message) -> str:
    if isinstance(message.content, str):
        return message.content.strip()
    return "\n".join([block.text for block in message.content if block.text]).strip()


def _human(origin: Origin | None) -> bool:
    return origin is None or origin.kind == "human"
