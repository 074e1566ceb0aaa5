"""Tracking how far a session has got and why it stopped. It is cheap enough to run for a listing."""

from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import asdict

from earmark.agents.prompts import QUEUED, RESUME
from earmark.model import events as ev
from earmark.model.sessions import Session
from earmark.model.text import one_line

_WIDTH = 160


class Progress(Struct):
    session: Session
    turn: Session | None = None
    """The session before the latest prompt, for as long as that turn has called no tool."""


def advance(progress: Progress, events: Iterable[ev.Event]) -> None:
    """Update the session's title, counts, times and ending with these events."""
    fields = asdict(progress.session)
    for event in events:
        if isinstance(event, ev.Context):
            fields["title"] = one_line(event.title, _WIDTH) or fields["title"]
            fields["branch"] = one_line(event.branch) or fields["branch"]
            continue
        if isinstance(event, ev.Prompt) and event.command == "compact":
            continue  # What a summary should keep is no request, and gets no reply.
        if isinstance(event, ev.Prompt):
            # Words after the resume command are a request, though the turn begins by running earmark.
            is_request = event.command in (RESUME, QUEUED) and bool(event.text)
            progress.turn = None if is_request else Session(**fields)
            if is_request or not event.command.startswith("earmark-"):
                text = one_line(event.text[: _WIDTH * 4] or event.command, _WIDTH)
                fields.update(prompts=fields["prompts"] + 1, first_prompt=fields["first_prompt"] or text)
                fields.update(last_prompt=text, ending="cut-off", resets=None)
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
            if event.action != "other":
                fields["calls"] += 1
                progress.turn = None
        elif isinstance(event, ev.Result):
            if event.outcome in ("rejected", "interrupted"):
                fields["ending"] = "interrupted"
        elif isinstance(event, ev.Reply):
            fields["replies"] += 1
            fields["reply_length"] += len(event.text)
            fields["ending"] = "question" if event.text.rstrip("*_ \n").endswith(("?", "？")) else "finished"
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


def _runs_earmark(call: ev.Call) -> bool:
    if "earmark" in call.tool:
        return True
    if "earmark" not in call.target:
        return False
    wanted = ("earmark pause", "earmark resume", "earmark brief", "earmark list", "skills/earmark")
    return call.action in ("run", "read", "other") and any(words in call.target for words in wanted)
