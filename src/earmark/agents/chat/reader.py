"""Chat messages as events."""

from collections.abc import Iterator

from msgspec import Raw, Struct

from earmark.agents import jsonl
from earmark.agents.chat import messages as chat
from earmark.agents.chat.messages import Block, Message, blocks_of
from earmark.agents.decoding import (
    EPOCH,
    decode,
    decode_output,
    digest,
    epoch_time,
    is_string,
    parse_time,
)
from earmark.agents.not_understood import NotUnderstood
from earmark.agents.prompts import prompts_in, without_blocks
from earmark.agents.reading import Arguments, State, head_and_tail, make_call, remember
from earmark.model.errors import Warn
from earmark.model.events import Action, Call, Event, Outcome, Reply, Result
from earmark.model.sessions import Cursor, Transcript

USES_FILE_TIME = True
"""A message with no time of its own gets the file's, which changes as the session goes on."""

# Every program names its own tools. These names are the usual ones, in small letters and without `_`.
_ACTIONS: dict[str, Action] = {
    **dict.fromkeys(("bash", "shell", "terminal", "runcommand", "runshellcommand", "execcommand"), "run"),
    **dict.fromkeys(("write", "writefile", "createfile"), "create"),
    **dict.fromkeys(("edit", "editfile", "strreplace"), "edit"),
    **dict.fromkeys(("delete", "deletefile"), "delete"),
    **dict.fromkeys(("read", "readfile"), "read"),
    **dict.fromkeys(("grep", "glob", "websearch"), "search"),
}
_LATEST_SECONDS = 10**11
"""A larger number is of milliseconds."""


class ChatState(State, Struct):
    count: int = 0
    """Of the messages so far. They have no ids."""
    calls: dict[str, str] = {}
    """The event of each call that has no result yet, by the digest of the id that the program gave it."""

    def open_call(self, given_id: str, event_id: str) -> str:
        """Remember a call until its result. Some programs give every turn's first call the same id."""
        remember(self.calls, digest(given_id), event_id)
        return event_id

    def next_id(self, blocks: list[Block]) -> str:
        """Return an id for the next message. Other words in the same place get another."""
        self.count += 1
        return f"m{self.count}-{digest(text_of(blocks))}"


def continues(transcript: Transcript, cursor: Cursor) -> bool:
    return not cursor.offset or (chat.is_json_lines(transcript.path) and jsonl.continues(transcript, cursor))


def read_events(transcript: Transcript, cursor: Cursor, warn: Warn) -> Iterator[Event]:
    state = ChatState.load(cursor)
    saved = epoch_time(transcript.modified) or EPOCH
    for message in chat.read_messages(transcript, cursor, warn):
        stamp = message.timestamp
        if isinstance(stamp, int | float):
            state.at = epoch_time(stamp / 1000 if stamp > _LATEST_SECONDS else stamp) or saved
        else:
            state.at = parse_time(str(stamp)) or saved
        yield from _events(state, message, warn)
    state.save(cursor)


def _events(state: ChatState, message: Message, warn: Warn) -> Iterator[Event]:
    blocks = blocks_of(message.content)
    id = state.next_id(blocks)
    if message.role in chat.USER_ROLES:
        for block in blocks:
            if block.type == "tool_result":
                outcome: Outcome = "unknown" if block.is_error is None else "ok"
                yield _result(
                    state, id, block.tool_use_id, block.content, "failed" if block.is_error else outcome
                )
        yield from prompts_in(without_blocks(text_of(blocks), ["system-reminder"]), id, state.at)
    elif message.role in chat.AGENT_ROLES:
        if text := without_blocks(text_of(blocks), ["think", "thinking"]):
            yield Reply(id, state.at, text)
        calls = [(block.id, block.name, block.input) for block in blocks if block.type == "tool_use"]
        calls += [
            (c.id, c.function.name, c.function.arguments) for c in message.tool_calls or () if c.function
        ]
        for number, (call_id, tool, arguments) in enumerate(calls):
            yield tool_call(state, state.open_call(call_id, f"{id}/{number}"), tool, arguments)
    elif message.role in chat.TOOL_ROLES:
        yield _result(state, id, message.tool_call_id or "", message.content, "unknown")
    elif message.type == "function_call":
        yield tool_call(state, state.open_call(message.call_id, id), message.name or "", message.arguments)
    elif message.type == "function_call_output":
        yield _result(state, id, message.call_id, message.output, "unknown")
    elif message.role not in chat.INSTRUCTION_ROLES and text_of(blocks) and message.type != "reasoning":
        warn(NotUnderstood("chat", "message of another role"))


def text_of(blocks: list[Block]) -> str:
    is_said = ("", "text", "input_text", "output_text")
    return "\n".join(block.text for block in blocks if block.text and block.type in is_said).strip()


def tool_call(state: State, id: str, tool: str, given: Raw) -> Call:
    # OpenAI gives the arguments as a string of JSON.
    encoded = (decode(given, str) or "").encode() if is_string(given) else given
    arguments = decode(encoded, Arguments) or Arguments()
    return make_call(state, id, tool, _ACTIONS.get(tool.lower().replace("_", ""), "other"), arguments)


def _result(state: ChatState, id: str, call_id: str, output: Raw, outcome: Outcome) -> Result:
    call = state.calls.pop(digest(call_id), f"{id}/{digest(call_id)}")
    return Result(f"{call}/result", state.at, call, outcome, head_and_tail(decode_output(output)))
