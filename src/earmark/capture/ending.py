"""What holds only because the transcript ends here: an open question, a turn that was cut off."""

from collections import Counter

from earmark.capture.answers import closing_questions
from earmark.capture.files import capture_mentions, file_name
from earmark.capture.replies import capture_reply
from earmark.capture.state import Ledger
from earmark.capture.tools import described
from earmark.capture.wording import clipped, sentence, tidy
from earmark.language.cues import cues_in
from earmark.language.passages import passages
from earmark.model import traits
from earmark.model.events import Event, Reply
from earmark.model.items import Source

_REQUEST_LENGTH = 800
_NAMED = 5
_RUN_UP = 600


def capture_ending(ledger: Ledger) -> None:
    """Reads the state and leaves it as it is."""
    state = ledger.state
    turn = state.turn
    closed = bool(
        state.reply and not turn.stop and (turn.own or not _announces(state.reply, worked=turn.worked))
    )
    if state.reply:
        capture_reply(ledger, state.reply, "closing" if closed else "interim", last=True)
    if state.reply and closed:
        capture_mentions(ledger, state.reply)
        for question in closing_questions(passages(state.reply.text), anywhere=True):
            span = (question.start, question.end)
            ledger.add(state.reply, "question", "agent", clipped(sentence(question), 400), span, weight=2.0)
    asked = [call for call in state.calls.values() if call.action == "ask"]
    for call in asked:
        ledger.add(call, "question", "agent", clipped(tidy(call.target), 400), weight=2.0)
    for prompt in state.refused:
        _unfinished(ledger, prompt, 2, clipped(prompt.text, _REQUEST_LENGTH), "user", traits.REFUSED)
    waiting = bool(asked or state.proposal)
    started = turn.active or bool(turn.request and turn.request.text)
    if started and not closed and not (waiting and not turn.stop) and (turn.stop or not turn.own):
        _cut_off(ledger)
    for call in [call for call in state.calls.values() if call.action != "ask"][-_NAMED:]:
        if call.action == "delegate" or call.background:
            _unfinished(ledger, call, 5, f"Started and not yet heard from: {described(call, ledger)}.")
        elif not closed:
            _unfinished(ledger, call, 5, f"No result was recorded for {described(call, ledger)}.")
    _uncommitted(ledger)


def capture_broken_off(ledger: Ledger) -> None:
    """What the agent was about when a prompt cut in, which matters until work goes on."""
    said = ledger.state.turn.last_words
    if said and (words := _last_words(said)):
        text, tags = f"Before it was stopped, the agent said: {words}", (traits.INTERIM, traits.BROKEN_OFF)
        ledger.add(said, "report", "agent", text, (0, 0), tags=tags, weight=0.6)


def _announces(reply: Reply, *, worked: bool) -> bool:
    """Whether it is only the run-up to a call that never came."""
    if len(reply.text) > _RUN_UP:
        return False
    if not (said := passages(reply.text)):
        return worked and reply.text.lstrip().startswith("#")
    cues = cues_in(said[-1].text)
    if "narrate" not in cues or cues & {"courtesy", "moment", "hedge"}:
        return False
    reports = bool(cues_in(" ".join(passage.text for passage in said[:-1])) & {"done", "checked", "shipped"})
    return said[-1].text.endswith(":") or (not reports and ("looks" in cues or worked))


def _cut_off(ledger: Ledger) -> None:
    turn = ledger.state.turn
    for item in turn.passing:
        ledger.put(item)
    anchor = turn.request or turn.last_words
    if not anchor:
        return
    _unfinished(ledger, anchor, 1, turn.stop or "The last turn was cut off.")
    if turn.request and turn.request not in ledger.state.refused:
        request = f"/{turn.request.command.lstrip('/')} " * bool(turn.request.command) + turn.request.text
        _unfinished(ledger, anchor, 2, clipped(request.strip(), _REQUEST_LENGTH), "user")
    if turn.edits:
        _unfinished(ledger, anchor, 3, f"Edited since: {_some(list(turn.edits))}.")
    if turn.failure:
        command, error = turn.failure
        _unfinished(ledger, anchor, 6, f"`{clipped(command, 100)}` failed: {clipped(error, 140)}")
    if turn.last_words and (words := _last_words(turn.last_words)):
        _unfinished(ledger, turn.last_words, 4, f"The agent's last words: {words}", "agent")


def _last_words(reply: Reply) -> str:
    if not (found := passages(reply.text)) and reply.text.lstrip().startswith("#"):
        return clipped(tidy(reply.text.strip().partition("\n")[0].lstrip("# ")), 200)
    said = [passage for passage in found if passage.form == "prose"]
    telling = [sentence(passage) for passage in said if "courtesy" not in cues_in(passage.text)]
    return clipped(" ".join([text for text in telling if not text.isupper()][-3:]), 400)


def _uncommitted(ledger: Ledger) -> None:
    state = ledger.state
    anchor = state.reply or state.turn.last_words or state.turn.request
    if anchor and state.uncommitted and state.in_git:
        named = Counter(map(file_name, state.uncommitted))
        names = [
            file_name(path) if named[file_name(path)] == 1 else path for path in reversed(state.uncommitted)
        ]
        text = f"Edits not committed in this session: {_some(names)}."
        ledger.add(anchor, "command", "tool", text, status="uncommitted", weight=1.5)


def _unfinished(
    ledger: Ledger, event: Event, place: int, text: str, source: Source = "tool", *tags: str
) -> None:
    span = (0, len(text)) if source == "user" else (place, place)
    ledger.add(event, "stopped", source, text, span, tags=(traits.UNFINISHED, *tags), weight=3.0 - place / 10)


def _some(names: list[str]) -> str:
    more = len(names) - _NAMED
    return ", ".join(names[:_NAMED]) + (f" and {more} more" if more > 0 else "")
