"""The fields of Codex's records that are read. The rest, and what is `Raw`, is skipped over."""

from typing import Any

from msgspec import Raw, Struct, field

from earmark.agents.decoding import NULL


class Record(Struct, gc=False):
    type: str = ""
    timestamp: str = ""
    payload: Raw = NULL
    metadata: Raw = NULL


class PayloadType(Struct, gc=False):
    type: str = ""


class Metadata(Struct):
    compaction_output: bool = False


class Git(Struct):
    branch: str | None = None


class Origins(Struct):
    content_item_kinds: list[str] | None = None


class Change(Struct):
    type: str = ""
    content: str = ""
    move_path: str | None = None


class LimitWindow(Struct):
    used_percent: float = 0
    resets_at: Any = None


class RateLimits(Struct):
    primary: LimitWindow | None = None
    secondary: LimitWindow | None = None


class Failure(Struct):
    message: str = ""
    codex_error_info: Any = None


class AnsweredQuestion(Struct):
    question: str = ""
    answer: str = ""


class Payload(Struct, gc=False):
    """A response item, an event, or the item that an event says is completed."""

    type: str = ""
    id: str | None = None
    # About the session
    cwd: str = ""
    git: Git | None = None
    thread_name: str | None = None
    # Messages
    role: str = ""
    content: Raw = NULL
    origins: Origins | None = field(default=None, name="internal_chat_message_metadata_passthrough")
    author: str = ""
    message: str = ""
    # Calls
    call_id: str | None = None
    name: str = ""
    namespace: str | None = None
    arguments: Raw = NULL
    input: str = ""
    action: Raw = NULL
    output: Raw = NULL
    # What a call did
    item: "Payload | None" = None
    status: str | None = None
    source: Any = None
    questions: list[AnsweredQuestion] = []
    success: bool = True
    command: str | list[str] = ""
    aggregated_output: str | None = None
    stderr: str | None = None
    exit_code: int | None = None
    changes: dict[str, Change] = {}
    # How a turn ended
    rate_limits: RateLimits | None = None
    error: Failure | None = None
    codex_error_info: Any = None
    num_turns: int = 0
