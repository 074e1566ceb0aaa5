"""How far a session has got, and why it stopped: a reducer that is cheap enough to run for a listing."""

from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import asdict

from earmark.model import events as ev
from earmark.model.sessions import Session
from earmark.model.text import one_line

_WIDTH = 160


class Progress(Struct):
    session: Session
    turn: Session | None = None
    """The session before the latest prompt, for as long as that turn has called no tool."""


def advance(progress: Progress, events: Iterable[ev.Event]) -> None:
    now = asdict(progress.session)
    for event in events:
        if isinstance(event, ev.Context):
            now["title"] = one_line(event.title, _WIDTH) or now["title"]
            now["branch"] = one_line(event.branch) or now["branch"]
            continue
        if isinstance(event, ev.Prompt) and event.command == "compact":
            continue  # What a summary should keep is no request, and gets no reply.
        if isinstance(event, ev.Prompt):
            # Words after the resume command are a request, though the turn begins by running earmark.
            is_request = event.command == "earmark-resume" and bool(event.text)
            progress.turn = None if is_request else Session(**now)
            if is_request or not event.command.startswith("earmark-"):
                text = one_line(event.text[: _WIDTH * 4] or event.command, _WIDTH)
                now.update(prompts=now["prompts"] + 1, first_prompt=now["first_prompt"] or text)
                now.update(last_prompt=text, ending="cut-off", resets=None)
        elif isinstance(event, ev.Call) and _runs_earmark(event):
            # A first prompt that ends in a pause may hold all there is to save.
            if progress.turn and (progress.turn.did_work or "pause" not in event.tool + event.target):
                # "Let's stop here" and "where were we?" are not work.
                now = asdict(progress.turn) | {name: now[name] for name in ("transcript", "title", "branch")}
            now["ending"] = "finished" if now["ending"] == "cut-off" else now["ending"]
        elif isinstance(event, ev.Call):
            now["ending"] = "question" if event.action == "ask" else "cut-off"
            if event.action != "other":
                now["calls"] += 1
                progress.turn = None
        elif isinstance(event, ev.Result):
            if event.outcome in ("rejected", "interrupted"):
                now["ending"] = "interrupted"
        elif isinstance(event, ev.Reply):
            now["replies"] += 1
            now["reply_length"] += len(event.text)
            now["ending"] = "question" if event.text.rstrip("*_ \n").endswith(("?", "？")) else "finished"
        elif isinstance(event, ev.Proposal):
            now["ending"] = "approval" if event.verdict == "pending" else "cut-off"
        elif isinstance(event, ev.Answer):
            now["ending"] = "cut-off"
        elif isinstance(event, ev.Limit):
            now.update(ending="limit", resets=event.resets)
        elif isinstance(event, ev.Interrupt):
            now["ending"] = "interrupted"
        now["started"] = now["started"] or event.at
        now["updated"] = max(now["updated"] or event.at, event.at)
    progress.session = Session(**now)


def _runs_earmark(call: ev.Call) -> bool:
    if "earmark" in call.tool:
        return True
    wanted = ("earmark pause", "earmark resume", "earmark brief", "earmark list", "skills/earmark")
    return call.action in ("run", "read", "other") and any(words in call.target for words in wanted)
