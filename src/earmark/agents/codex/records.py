"""The fields of Codex's records that are read. The rest, and what is `Raw`, is skipped over."""

import re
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


class Part(Struct, gc=False):
    type: str = ""
    text: str = ""


class Origins(Struct):
    """Where each part of a message came from, as far as this version of Codex says."""

    content_item_kinds: list[str] | None = None
    content_item_metadata: Any = None

    def kind_of(self, number: int, count: int) -> str:
        """Return the kind of one of `count` parts, such as `user.text`."""
        kinds = self.content_item_kinds or []
        if len(kinds) == count:
            return kinds[number]
        return kinds[0] if len(set(kinds)) == 1 else ""

    def is_harness(self, number: int) -> bool:
        """Return whether Codex says that it wrote a part itself."""
        try:
            return bool(self.content_item_metadata[number]["provenance"]["type"] == "harness")
        except (LookupError, TypeError):
            return False


class Goal(Struct):
    objective: str = ""


class ReviewTarget(Struct):
    instructions: str = ""


class Review(Struct):
    """The start of a review, or the event that has it as its item."""

    target: ReviewTarget = field(default_factory=ReviewTarget)
    user_facing_hint: str | None = None
    item: "Review | None" = None


class Speech(Struct):
    """Something said aloud, or the frame that has it as a channel."""

    role: str = ""
    text: str = ""
    channels: "dict[str, Speech] | None" = None


class Compacted(Struct):
    replacement_history: list[Raw] | None = None


class Change(Struct):
    type: str = ""
    content: str = ""
    move_path: str | None = None


class LimitWindow(Struct):
    used_percent: float = 0
    remaining_percent: float = 100
    resets_at: Any = None
    resets_in_seconds: float | None = None


class RateLimits(Struct):
    primary: LimitWindow | None = None
    secondary: LimitWindow | None = None
    individual_limit: LimitWindow | None = None


class TokenCount(Struct, gc=False):
    rate_limits: RateLimits | None = None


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
    goal: Goal | None = None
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
    error: Failure | None = None
    codex_error_info: Any = None
    num_turns: int = 0


def name_for_shape(name: str) -> str:
    """Return the name of a type or role for a bug report, unless it could be something that was said."""
    return name if re.fullmatch(r"[\w./-]{1,60}", name, re.ASCII) else "(no name)"
