"""How the conversation reads in a brief: a line for each message, marked with its speaker."""

from collections.abc import Sequence

from earmark.brief.input import BriefInput
from earmark.brief.tokens import fractional
from earmark.conversation.wording import flat_text, plain_line
from earmark.model.messages import CUT_MARK, Message
from earmark.model.text import ago, counted, one_line
from earmark.threads.describe import agent_of

HEADING = "Conversation"
_ROLES = {
    "interim": " (working)",
    "plan": " (plan)",
    "recap": " (recap)",
    "summary": " (summary at a compaction)",
}


def heading(brief: BriefInput, *, is_cut: bool) -> str:
    overridden = (
        "earlier ones, and the notes that were written before them" if brief.notes else "earlier ones"
    )
    order = "The user's side, oldest first" if brief.only_prompts else "Oldest first"
    cuts = f" {CUT_MARK} marks a cut." if is_cut else ""
    return f"## {HEADING}\n{order}. Later turns override {overridden}.{cuts}"


def conversation_lines(brief: BriefInput, kept: Sequence[Message]) -> list[str]:
    """Return a line for each of the messages that were kept, and say where some are missing."""
    is_one_session = len({message.session for message in kept}) == 1
    firsts = {message.session: message for message in reversed(brief.messages) if message.role != "aside"}
    lasts: dict[str, Message] = {}
    lines: list[str] = []
    for above, message in zip([None, *kept], kept, strict=False):
        changes_session = not above or above.session != message.session
        if changes_session and not (is_one_session and message.session):
            lines.append(_session_line(brief, message))
        turns, has_gap = _missing_before(
            message, lasts.get(message.session), firsts.get(message.session, message)
        )
        lasts[message.session] = message
        if turns:
            lines.append(f"[… {counted(turns, 'turn')}]")
        has_gap = has_gap and not turns and not brief.only_prompts
        if has_gap and message.is_users:
            lines.append(CUT_MARK)
        text = _text_of(message, after_gap=has_gap and not message.is_users)
        if (
            above
            and not changes_session
            and above.role == message.role == "interim"
            and above.turn == message.turn
        ):
            lines[-1] += f" {text}"
        else:
            lines.append(f"{_speaker(message, brief.colleague(message.author))}: {text}")
    return lines


def _session_line(brief: BriefInput, message: Message) -> str:
    agents = {session.key: f"In {agent_of(session)}" for session in brief.sessions} | {"": "Queued messages"}
    return f"[{agents.get(message.session, 'A session')}, {ago(brief.now - message.at)}]"


def _missing_before(message: Message, before: Message | None, first: Message) -> tuple[int, bool]:
    """Return how many whole turns were left out since the session's last line, and whether anything was."""
    expected_turn, expected_number = (
        (before.turn + 1, before.number + 1) if before else (first.turn, first.number)
    )
    has_gap = message.number > expected_number
    return (max(message.turn - expected_turn, 0) if has_gap else 0), has_gap


def _text_of(message: Message, *, after_gap: bool) -> str:
    """Return a message on one line, so that nothing in it can open a section or pass for another speaker."""
    parts = [f"/{one_line(message.command)}"] if message.command else []
    parts += [CUT_MARK] if after_gap else []
    position = 0
    for start, text in message.pieces:
        if start > position and parts[-1:] != [CUT_MARK]:
            parts.append(CUT_MARK)
        parts.append(flat_text(message, text))
        position = start + len(text)
    if position < message.length:
        parts.append(CUT_MARK)
    if message.meaning:
        parts.append(f"(the agent's option: {plain_line(message.meaning)})")
    return " ".join(filter(None, parts))


def tokens_of(message: Message, text: str) -> float:
    """Return what a sentence adds to a brief. For the empty text: what the message's line adds by itself."""
    if not text:
        return 3 + fractional(f"{_speaker(message, '')}: {message.command}{message.meaning}")
    return fractional(" " + (flat_text(message, text)))


def _speaker(message: Message, colleague: str) -> str:
    if not message.is_users:
        return f"Agent{_ROLES.get(message.role, '')}"
    if message.role == "unknown":
        return "Of unknown origin"
    name = f"Colleague {one_line(colleague, 80)}" if colleague else "User"
    question = plain_line(message.question).replace('"', "'")
    if message.role == "answer":
        return f'{name} (asked "{question}")'
    return f"{name} (turning down {question})" if message.role == "refusal" else name
