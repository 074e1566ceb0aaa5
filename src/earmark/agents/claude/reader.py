"""Claude Code's records as events."""

from collections.abc import Iterator
from functools import partial

from earmark.agents.claude.errors import api_error_event
from earmark.agents.claude.records import Message, Record, blocks_of
from earmark.agents.claude.tools import call_events
from earmark.agents.claude.turns import ReaderState, is_copy
from earmark.agents.claude.unknown import BOOKKEEPING, check_unknown_record
from earmark.agents.claude.user import attachment_events, queue_events, typed_prompts, user_events
from earmark.agents.decoding import EPOCH, decode_text, digest
from earmark.agents.jsonl import continues, read_records
from earmark.agents.prompts import inside
from earmark.model.errors import Warn
from earmark.model.events import (
    Event,
    Recap,
    Reply,
)
from earmark.model.sessions import Cursor, Transcript

__all__ = ["continues", "read_events"]

_TITLE_TYPES = {"custom-title", "ai-title", "summary"}
_KNOWN_TYPES = {"user", "assistant", "attachment", "queue-operation", "system", *_TITLE_TYPES}
# A third of the bytes that older versions wrote. Inside a string, the quotes would be escaped.
_PROGRESS = b',"type":"progress","data":{"'
_RECORD_START = b'{"parentUuid":'


def read_events(transcript: Transcript, cursor: Cursor, warn: Warn) -> Iterator[Event]:
    state = ReaderState.load(cursor)
    path = transcript.path
    cwd = branch = None
    check_unknown = partial(check_unknown_record, path, warn=warn)
    for offset, record in read_records(
        path,
        cursor,
        Record,
        warn,
        _KNOWN_TYPES,
        skip=_PROGRESS,
        record_start=_RECORD_START,
        on_unknown=check_unknown,
    ):
        kind = record.type
        if kind not in _KNOWN_TYPES or record.is_sidechain:
            if kind not in BOOKKEEPING and not record.is_sidechain:
                check_unknown(offset)
            continue
        if kind == "system" and record.subtype not in ("away_summary", "local_command"):
            continue
        state.set_time(record.timestamp)
        if state.copies_until and record.uuid and is_copy(state):
            continue
        id = record.uuid or str(offset)
        if record.message is not None:
            if record.cwd != cwd or record.git_branch != branch:
                cwd, branch = record.cwd, record.git_branch
                named_branch = branch if branch and branch != "HEAD" else ""
                yield from state.context_changes(id, cwd=cwd, branch=named_branch)
            if kind == "assistant":
                yield from _assistant_events(state, record, record.message, id, offset)
            elif kind == "user":
                yield from user_events(state, record, record.message, id, path, warn)
            state.said_at = state.at
        elif kind == "queue-operation":
            yield from queue_events(state, record, offset, path, warn)
        elif record.attachment is not None:
            yield from attachment_events(state, record.attachment, id, warn)
        elif kind == "system":
            yield from _system_events(state, record, id)
        elif kind in _TITLE_TYPES:
            yield from _title_events(state, record, id)
        else:
            check_unknown(offset)
    state.save(cursor)


def _assistant_events(
    state: ReaderState, record: Record, message: Message, id: str, offset: int
) -> list[Event]:
    if record.is_api_error_message:
        return [api_error_event(record, _message_text(message), id, state.at)]
    if message.model == "<synthetic>":
        return []
    events: list[Event] = []
    has_text = False
    for block in blocks_of(message):
        if block.type == "tool_use":
            events += call_events(state, block, offset)
        elif block.text:
            has_text = True
    if has_text and (text := _message_text(message)):
        events.insert(0, Reply(id, state.at, text))
    return events


def _system_events(state: ReaderState, record: Record, id: str) -> list[Event]:
    """Return a recap, or the words after a command that Claude Code ran by itself."""
    text = decode_text(record.content).strip()
    if text.startswith("<command-"):
        return [*typed_prompts(state, text, id, mid_turn=False)]
    if record.subtype == "local_command":
        is_recap = (
            record.command_run.command == "recap" if record.command_run else state.command == digest("/recap")
        )
        text = inside(text, "local-command-stdout") if is_recap else ""
    text = text.removesuffix("(disable recaps in /config)").strip()
    is_recap = bool(text) and not text.startswith(("Nothing to recap", "Couldn't generate", "Recap cancel"))
    return [Recap(id, state.at, text)] if is_recap else []


def _title_events(state: ReaderState, record: Record, id: str) -> list[Event]:
    # A summary above the first message is that of the session before.
    if state.at == EPOCH or (state.named and not record.custom_title):
        return []
    state.named = bool(record.custom_title)
    summary = record.summary if isinstance(record.summary, str) else ""
    return [*state.context_changes(id, title=record.custom_title or record.ai_title or summary)]


def _message_text(message: Message) -> str:
    if isinstance(message.content, str):
        return message.content.strip()
    return "\n".join([block.text for block in message.content if block.text]).strip()
