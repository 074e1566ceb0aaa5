"""Tracking how far a session has got and why it stopped. It is cheap enough to run for a listing."""

from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import asdict

from earmark.agents.prompts import QUEUED, RESUME
from earmark.model import events as ev
from earmark.model.sessions import Session
from earmark.model.text import one_line
from earmark.model.titles import is_request, sentences_in

_WIDTH = 160
_REPLY_SEARCHED = 600


class Progress(Struct):
    session: Session
    turn: Session | None = None
    """The session before the latest prompt, for as long as that turn has called no tool."""
    last_reply: str = ""
    """The gist of the latest turn's last reply, for lists. It is cached, and never stored."""


def advance(progress: Progress, events: Iterable[ev.Event]) -> None:
    """Update the session's title, counts, times and ending with these events."""
    fields = asdict(progress.session)
    reply = None
    for event in events:
        if isinstance(event, ev.Context):
            fields["title"] = one_line(event.title, _WIDTH) or fields["title"]
            fields["branch"] = one_line(event.branch) or fields["branch"]
            continue
        if isinstance(event, ev.Prompt) and event.command == "compact":
            continue  # What a summary should keep is no request, and gets no reply.
        if isinstance(event, ev.Prompt):
            # Words after the resume command are a request, though the turn begins by running earmark.
            has_request = event.command in (RESUME, QUEUED) and bool(event.text)
            before = Session(**fields)
            progress.turn = None if has_request else before
            if has_request or not event.command.startswith("earmark-"):
                text = _prompt_line(event)
                fields.update(prompts=fields["prompts"] + 1, first_prompt=_first_request(before, text))
                fields.update(last_prompt=text, ending="cut-off", resets=None)
            reply = ""
        elif isinstance(event, ev.Call) and _runs_earmark(event):
            # A first prompt that ends in a pause may hold all there is to save.
            if progress.turn and (progress.turn.did_work or "pause" not in event.tool + event.target):
                # "Let's stop here" and "where were we?" are not work.
                kept = {name: fields[name] for name in ("transcript", "title", "branch")}
                fields = asdict(progress.turn) | kept
            if fields["ending"] == "cut-off":
                fields["ending"] = "finished"
        elif isinstance(event, ev.Call):
            fields["ending"] = "question" if event.action == "ask" else "cut-off"
            if event.action == "ask":
                reply = ""  # The call's own words are not redacted here.
            if event.action != "other":
                fields["calls"] += 1
                progress.turn = None
        elif isinstance(event, ev.Result):
            if event.outcome in ("rejected", "interrupted"):
                fields["ending"] = "interrupted"
        elif isinstance(event, ev.Reply):
            reply = event.text
            fields["replies"] += 1
            fields["reply_length"] += len(event.text)
            fields["ending"] = "question" if _ends_in_question(event.text) else "finished"
        elif isinstance(event, ev.Proposal):
            fields["ending"] = "approval" if event.verdict == "pending" else "cut-off"
        elif isinstance(event, ev.Answer):
            fields["ending"] = "cut-off"
        elif isinstance(event, ev.Limit):
            fields.update(ending="limit", resets=event.resets, limit_is_guess=event.is_guess)
        elif isinstance(event, ev.Interrupt):
            fields["ending"] = "interrupted"
        fields["started"] = fields["started"] or event.at
        fields["updated"] = max(fields["updated"] or event.at, event.at)
    progress.session = Session(**fields)
    if reply is not None:
        progress.last_reply = _gist(reply)


def _prompt_line(prompt: ev.Prompt) -> str:
    """Return the prompt's start. A command is named only if the words after it say too little."""
    text = one_line(prompt.text[: _WIDTH * 4], _WIDTH)
    if prompt.command and not prompt.command.startswith("earmark-") and not is_request(text):
        return one_line(f"/{prompt.command} {text}", _WIDTH)
    return text


def _first_request(before: Session, prompt: str) -> str:
    """Return the first prompt that says what the work is; until one comes, the very first."""
    first = before.first_prompt
    is_settled = is_request(first) and not before.is_greeting
    return prompt if not first or (not is_settled and is_request(prompt)) else first


def _gist(reply: str) -> str:
    """Return the question that a reply ends in, or else its first words."""
    if _ends_in_question(reply):
        return one_line("".join(sentences_in(reply[-_REPLY_SEARCHED:])[-1:]), _WIDTH)
    return one_line(" ".join(sentences_in(reply[:_REPLY_SEARCHED])), _WIDTH)


def _ends_in_question(reply: str) -> bool:
    return reply.rstrip("*_ \n").endswith(("?", "？"))


def _runs_earmark(call: ev.Call) -> bool:
    if "earmark" in call.tool:
        return True
    if "earmark" not in call.target:
        return False
    wanted = ("earmark pause", "earmark resume", "earmark brief", "earmark list", "skills/earmark")
    return call.action in ("run", "read", "other") and any(words in call.target for words in wanted)
