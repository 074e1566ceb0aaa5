"""The fields of Claude Code's records that are read. The rest, and what is `Raw`, is skipped over."""

from typing import Any

from msgspec import Raw, Struct

from earmark.agents.decoding import NULL
from earmark.agents.reading import Question


class Block(Struct, gc=False):
    type: str = ""
    text: str = ""
    id: str = ""
    name: str = ""
    input: Raw = NULL
    tool_use_id: str = ""
    content: Raw = NULL
    is_error: bool | None = False


class Message(Struct, gc=False):
    content: str | list[Block] = ""
    model: str = ""


class Origin(Struct, gc=False):
    kind: str = ""


class Attachment(Struct, rename="camel", gc=False):
    type: str = ""
    prompt: Raw = NULL
    command_mode: str = "prompt"
    is_meta: bool = False
    origin: Origin | None = None


class Quota(Struct, rename="camel", gc=False):
    status: str = ""
    resets_at: float | None = None


class ErrorParameters(Struct, gc=False):
    rate_limit_info: Quota | None = None


class CommandRun(Struct, gc=False):
    command: str = ""


class Position(Struct, rename="camel", gc=False):
    turn_index: int = 0


class Record(Struct, rename="camel", gc=False):
    type: str = ""
    subtype: str = ""
    uuid: str = ""
    parent_uuid: str | None = None
    turn_position: Position | None = None
    timestamp: str = ""
    cwd: str = ""
    git_branch: str | None = None
    message: Message | None = None
    tool_use_result: Raw = NULL
    is_sidechain: bool = False
    is_meta: bool = False
    is_compact_summary: bool = False
    is_api_error_message: bool = False
    error: Any = None
    api_error: Any = None
    api_error_params: ErrorParameters | None = None
    quota_limits: Quota | None = None
    origin: Origin | None = None
    prompt_source: str | None = None
    command_run: CommandRun | None = None
    plan_content: str = ""
    attachment: Attachment | None = None
    operation: str = ""
    reason: Any = None
    content: Raw = NULL
    custom_title: str = ""
    ai_title: str = ""
    summary: Any = ""


class TaskArguments(Struct, rename="camel"):
    task_id: str | int = ""
    subject: str = ""
    status: str = ""
    plan: str = ""


class Task(Struct):
    id: str | int = ""
    subject: str = ""
    task_id: str = ""
    status: str = ""
    output: str = ""
    exitCode: int | None = None


class Annotation(Struct):
    notes: str | None = None


class Details(Struct, rename="camel"):
    """What a tool reports in `toolUseResult`."""

    interrupted: bool = False
    background_task_id: str = ""
    is_async: bool = False
    agent_id: str = ""
    task: Task | None = None
    questions: list[Question] = []
    answers: dict[str, str | list[str] | float | None] | None = None
    annotations: dict[str, Annotation | None] | None = None
    response: str | None = None
    plan: str | None = None


def blocks_of(message: Message) -> list[Block]:
    return [Block(text=message.content)] if isinstance(message.content, str) else message.content
