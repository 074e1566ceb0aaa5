"""Tracking how far a session has got and why it stopped. It is cheap enough to run for a listing."""

from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import replace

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
    reply = None
    for event in events:
        if isinstance(event, ev.Call):
            _add_call(progress, event)
            if event.action == "ask" and not _runs_earmark(event):
                reply = ""  # The call's own words are not redacted here.
        elif isinstance(event, ev.Result):
            if event.outcome in ("rejected", "interrupted"):
                progress.session = replace(progress.session, ending="interrupted")
        elif isinstance(event, ev.Reply):
            progress.session = _with_reply(progress.session, event.text)
            reply = event.text
        elif isinstance(event, ev.Context):
            progress.session = _with_context(progress.session, event)
            continue
        elif isinstance(event, ev.Prompt):
            if event.command == "compact":
                continue  # What a summary should keep is no request, and gets no reply.
            _add_prompt(progress, event)
            reply = ""
        else:
            progress.session = _with_ending(progress.session, event)
        session = progress.session
        if not session.updated or event.at > session.updated:
            progress.session = replace(session, started=session.started or event.at, updated=event.at)
    if reply is not None:
        progress.last_reply = _gist(reply)


def _add_call(progress: Progress, call: ev.Call) -> None:
    session = progress.session
    if _runs_earmark(call):
        # "Let's stop here" and "where were we?" are not work, so the turn is taken back.
        # But a first prompt that ends in a pause may hold all there is to save.
        before = progress.turn
        if before and (before.did_work or "pause" not in call.tool + call.target):
            session = replace(
                before, transcript=session.transcript, title=session.title, branch=session.branch
            )
        progress.session = replace(session, ending="finished") if session.ending == "cut-off" else session
    elif call.action == "other":
        progress.session = replace(session, ending="cut-off")
    else:
        ending = "question" if call.action == "ask" else "cut-off"
        progress.session = replace(session, ending=ending, calls=session.calls + 1)
        progress.turn = None


def _add_prompt(progress: Progress, prompt: ev.Prompt) -> None:
    session = progress.session
    # Words after the resume command are a request, though the turn begins by running earmark.
    has_request = prompt.command in (RESUME, QUEUED) and bool(prompt.text)
    progress.turn = None if has_request else session
    if has_request or not prompt.command.startswith("earmark-"):
        line = _prompt_line(prompt)
        progress.session = replace(
            session,
            prompts=session.prompts + 1,
            first_prompt=_first_request(session, line),
            last_prompt=line,
            ending="cut-off",
            resets=None,
        )


def _with_reply(session: Session, reply: str) -> Session:
    return replace(
        session,
        replies=session.replies + 1,
        reply_length=session.reply_length + len(reply),
        ending="question" if _ends_in_question(reply) else "finished",
    )


def _with_context(session: Session, context: ev.Context) -> Session:
    title, branch = one_line(context.title, _WIDTH), one_line(context.branch)
    return replace(session, title=title or session.title, branch=branch or session.branch)


def _with_ending(session: Session, event: ev.Event) -> Session:
    """Return the session as it stands if it stops after one of the rarer events."""
    match event:
        case ev.Proposal(verdict="pending"):
            return replace(session, ending="approval")
        case ev.Proposal() | ev.Answer():
            return replace(session, ending="cut-off")
        case ev.Limit():
            return replace(session, ending="limit", resets=event.resets, limit_is_guess=event.is_guess)
        case ev.Interrupt():
            return replace(session, ending="interrupted")
    return session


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
