"""Reading events as a conversation: who said what, in which turn."""

import re
from collections.abc import Iterable
from datetime import datetime
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from earmark.agents.prompts import QUEUED
from earmark.conversation.calls import Clean, describe_call, earmark_command, is_work
from earmark.model.events import Answer, Call, Compaction, Event, Prompt, Proposal, Recap, Reply, Result
from earmark.model.messages import Message, Role
from earmark.model.text import one_line

REPORT_LENGTH = 600
"""A reply of this many characters is a report, even if more work follows it."""
_QUESTION_LENGTH = 240
_HANDING_OVER = ("pause", "resume", "brief", "list", "wrapup")


class MessageReader(Struct, kw_only=True):
    """Where the conversation stands. It is cached between saves, so it holds no text."""

    turn: int = 0
    number: int = 0
    clock: datetime | None = None
    worked: bool = False
    """The agent has called a tool in this turn."""
    handing_over: str = ""
    """The earmark command that ran last, if no work has followed it."""
    plan_length: int = 0
    """Of the plan that awaits its verdict. An agent records the same plan again with the verdict."""

    def read(self, events: Iterable[Event], messages: list[Message], clean: Clean = lambda e: e) -> None:
        """Add the events' messages to the list. Its last one may turn out to have been said in mid-turn."""
        call: Call | None = None
        for event in events:
            if isinstance(event, Call):
                call = event
                self._call(event, messages)
            elif isinstance(event, Result):
                if event.outcome == "rejected" and event.text.strip():
                    refused = describe_call(clean(call), "") if call and call.id == event.call else "a call"
                    messages.append(self._message(event, "refusal", question=refused))
            elif message := self._said(event):
                messages.append(message)

    def _call(self, call: Call, messages: list[Message]) -> None:
        role: Role
        if (command := earmark_command(call)) in _HANDING_OVER:
            self.handing_over = command
            role = "interim" if self.worked else "aside"
        elif not command and is_work(call):
            self.worked, self.handing_over, role = True, "", "interim"
        else:
            return
        last = messages[-1] if messages else None
        if last and last.role == "reply" and last.turn == self.turn and last.length < REPORT_LENGTH:
            messages[-1] = replace(last, role=role)

    def _said(self, event: Event) -> Message | None:
        match event:
            case Reply() if event.text.strip():
                if self.handing_over and not self.worked:
                    return self._message(event, "aside")
                return self._message(event, "reply", follows_pause=self.handing_over == "pause")
            case Prompt():
                return self._prompt(event)
            case Answer():
                question = one_line(event.question, _QUESTION_LENGTH)
                meaning = one_line(event.meaning, _QUESTION_LENGTH)
                return self._message(event, "answer", question=question, meaning=meaning)
            case Proposal() if event.text.strip():
                is_repeat = event.verdict != "pending" and len(event.text) == self.plan_length
                self.plan_length = len(event.text) if event.verdict == "pending" else 0
                return None if is_repeat else self._message(event, "plan")
            case Compaction() if event.text.strip():
                return self._message(event, "summary")
            case Recap() if event.text.strip():
                return self._message(event, "recap")
        return None

    def _prompt(self, prompt: Prompt) -> Message | None:
        command = prompt.command.lstrip("/")
        if command.startswith("earmark-"):
            # One word after earmark's own command names a thread. More is something that the user says.
            if command != QUEUED and re.fullmatch(r"[!-~]*", prompt.text):
                self.turn += self.worked and not prompt.mid_turn
                self.worked, self.handing_over = False, command.removeprefix("earmark-")
                return None
            command = ""
        if not prompt.text.strip() and not command:
            return None
        if not prompt.mid_turn:
            self.turn += 1
            self.worked, self.handing_over = False, ""
        return self._message(prompt, "unknown" if prompt.unknown_origin else "prompt", command=command)

    def _message(
        self,
        event: Prompt | Reply | Answer | Result | Proposal | Compaction | Recap,
        role: Role,
        **fields: Any,
    ) -> Message:
        # Messages sort by time, and an agent's clock can go back.
        self.clock = max(self.clock or event.at, event.at)
        self.number += role != "aside"
        return Message(
            event=event.id,
            at=self.clock,
            role=role,
            turn=self.turn,
            number=self.number,
            pieces=((0, event.text),) if event.text else (),
            length=len(event.text),
            **fields,
        )
