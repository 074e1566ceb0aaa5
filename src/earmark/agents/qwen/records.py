"""The fields of Qwen Code's records that are read. The rest, and what is `Raw`, is skipped over."""

from msgspec import Raw, Struct, field

from earmark.agents.decoding import NULL, decode


class FunctionCall(Struct, gc=False):
    id: str = ""
    name: str = ""
    args: Raw = NULL


class Response(Struct, gc=False):
    output: Raw = NULL
    error: Raw = NULL


class FunctionResponse(Struct, gc=False):
    id: str = ""
    response: Response = field(default_factory=Response)


class Part(Struct, rename="camel", gc=False):
    text: str = ""
    thought: bool | str = False
    function_call: FunctionCall | None = None
    function_response: FunctionResponse | None = None


class Message(Struct, gc=False):
    parts: Raw = NULL


class CallResult(Struct, rename="camel", gc=False):
    status: str = ""
    result_display: Raw = NULL


class Record(Struct, rename="camel", gc=False):
    type: str = ""
    subtype: str = ""
    uuid: str = ""
    parent_uuid: str | None = None
    timestamp: str = ""
    provenance: str = ""
    cwd: str = ""
    git_branch: str | None = None
    message: Message = field(default_factory=Message)
    tool_call_result: CallResult = field(default_factory=CallResult)
    system_payload: Raw = NULL

    @property
    def parts(self) -> list[Part]:
        return decode(self.message.parts, list[Part]) or []

    @property
    def payload(self) -> "Payload":
        return decode(self.system_payload, Payload) or Payload()


class ShownItem(Struct):
    type: str = ""
    text: str = ""


class Telemetry(Struct):
    name: str = field(default="", name="event.name")
    prompt_id: str = ""
    error_message: str = ""


class Payload(Struct, rename="camel"):
    """A record's `systemPayload`. Each subtype has a few of these fields."""

    display_text: str = ""
    raw_command: str = ""
    phase: str = ""
    sent_to_model: bool = False
    output_history_items: list[ShownItem] = []
    custom_title: str = ""
    compressed_history: list[Message] = []
    ui_event: Telemetry = field(default_factory=Telemetry)
    state: str = ""
