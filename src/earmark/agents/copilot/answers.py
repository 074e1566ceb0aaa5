"""What the user answered to Copilot CLI's questions and plans."""

from collections.abc import Iterator
from typing import Any

from msgspec import Struct, field

from earmark.agents.copilot.records import Reading, Record
from earmark.agents.not_understood import NotUnderstood
from earmark.agents.prompts import prompts_in
from earmark.model.events import Answer, Event, Proposal


class _Option(Struct):
    const: str = ""
    title: str = ""


class _Field(Struct, rename="camel"):
    """One field of a form, in JSON Schema."""

    type: str = ""
    title: str = ""
    enum: list[str] = []
    enum_names: list[str] = []
    one_of: list[_Option] = []
    any_of: list[_Option] = []
    items: "_Field | None" = None
    default: Any = None

    @property
    def labels(self) -> dict[str, str]:
        """What the user saw for each value that could be picked."""
        if self.items:
            return self.items.labels
        labels = {value: value for value in self.enum} | dict(zip(self.enum, self.enum_names, strict=False))
        return labels | {option.const: option.title for option in self.one_of + self.any_of}


class _Form(Struct):
    properties: dict[str, _Field] = {}


class _Response(Struct, rename="camel"):
    response_kind: str
    # A form.
    message: str = ""
    requested_schema: _Form = field(default_factory=_Form)
    content: dict[str, Any] = {}
    # A single question.
    question: str = ""
    answer: str = ""
    was_freeform: bool = False
    # A plan.
    summary: str = ""
    plan_content: str = ""
    approved: bool = False
    feedback: str = ""


class _Recorded(Struct, rename="camel"):
    actor: str
    response: _Response
    tool_call_id: str = ""


def response_events(reading: Reading, record: Record) -> Iterator[Event]:
    recorded, at = reading.data(record, _Recorded), reading.state.at
    if not recorded:
        return
    response = recorded.response
    if call := reading.state.calls.get(recorded.tool_call_id):
        call.is_answered = True
    if response.response_kind == "exit_plan_mode":
        plan = response.plan_content.strip() or response.summary
        yield Proposal(record.id, at, plan, "approved" if response.approved else "rejected")
    if recorded.actor != "human_response":
        return  # Autopilot and other programs answer too.
    if response.response_kind == "exit_plan_mode":
        yield from prompts_in(response.feedback, f"{record.id}/feedback", at, mid_turn=True)
    elif response.response_kind == "user_input":
        yield Answer(record.id, at, response.question, response.answer, typed=response.was_freeform)
    elif response.response_kind == "ask_user":
        for number, (question, text, typed) in enumerate(_form_answers(response)):
            yield Answer(f"{record.id}/{number}", at, question, text, typed=typed)
    else:
        reading.warn(NotUnderstood("copilot", f"response of kind {response.response_kind:.40}"))


def _form_answers(response: _Response) -> Iterator[tuple[str, str, bool]]:
    """Yield each question of a form, its answer, and whether the user typed that."""
    fields = response.requested_schema.properties
    for name, given in response.content.items():
        form_field = fields.get(name, _Field())
        question = response.message
        if len(fields) > 1:
            question += f" ({form_field.title or name})"
        for value in given if isinstance(given, list) else [given]:
            if isinstance(value, bool):
                yield question, "Yes" if value else "No", False
            elif label := form_field.labels.get(str(value)):
                yield question, label, False
            elif value not in ("", None):
                yield question, str(value), value != form_field.default
