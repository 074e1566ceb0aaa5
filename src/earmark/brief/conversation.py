"""How the conversation reads in a brief: a line for each message, marked with its speaker."""

from collections.abc import Iterator, Sequence

from earmark.brief.input import BriefInput
from earmark.brief.tokens import fractional
from earmark.conversation.wording import flat_text, plain_line
from earmark.model.messages import CUT_MARK, Message
from earmark.model.text import ago, counted, one_line
from earmark.threads.describe import agent_of

HEADING = "Conversation"
_ROLES = {"interim": " (working)", "plan": " (plan)", "summary": " (summary at a compaction)"}


def heading(brief: BriefInput, *, is_cut: bool) -> str:
    overridden = (
        "earlier ones, and the notes that were written before them" if brief.notes else "earlier ones"
    )
    order = "The user's side, oldest first" if brief.only_prompts else "Oldest first"
    cuts = f" {CUT_MARK} marks a cut." if is_cut else ""
    return f"## {HEADING}\n{order}. Later turns override {overridden}.{cuts}"


def conversation_lines(brief: BriefInput, kept: Sequence[Message]) -> Iterator[str]:
    """Yield a line for each of the messages that were kept, and say where some are missing."""
    sessions = {session.key: session for session in brief.sessions}
    is_one_session = len({message.session for message in kept}) == 1
    firsts = {message.session: message for message in reversed(brief.messages) if message.role != "aside"}
    last_of_session: dict[str, Message] = {}
    current = None
    for message in kept:
        if message.session != current and (not is_one_session or not message.session):
            session = sessions.get(message.session)
            place = (
                f"In {agent_of(session)}"
                if session
                else "A session"
                if message.session
                else "Queued messages"
            )
            yield f"[{place}, {ago(brief.now - message.at)}]"
        current, before = message.session, last_of_session.get(message.session)
        last_of_session[message.session] = message
        first = firsts.get(message.session, message)
        turns = message.turn - (before.turn + 1 if before else first.turn)
        is_gap = message.number - (before.number + 1 if before else first.number) > 0
        is_gap = is_gap and (turns > 0 or not brief.only_prompts)
        if turns > 0 and is_gap:
            yield f"[… {counted(turns, 'turn')}]"
        elif is_gap and message.is_users:
            yield CUT_MARK
        yield line_of(message, brief.colleague(message.author), after_gap=is_gap and turns <= 0)


def line_of(message: Message, colleague: str = "", *, after_gap: bool = False) -> str:
    """Return a message on one line, so that nothing in it can open a section or pass for another speaker."""
    parts = [f"/{one_line(message.command)}"] if message.command else []
    position = 0
    if after_gap and not message.is_users:
        parts.append(CUT_MARK)
    for start, text in message.pieces:
        if start > position and parts[-1:] != [CUT_MARK]:
            parts.append(CUT_MARK)
        parts.append(flat_text(message, text))
        position = start + len(text)
    if position < message.length:
        parts.append(CUT_MARK)
    if message.meaning:
        parts.append(f"(the agent's option: {plain_line(message.meaning)})")
    return f"{_speaker(message, colleague)}: {' '.join(filter(None, parts))}"


def tokens_of(message: Message, text: str) -> float:
    """Return what a sentence adds to a brief. For the empty text: what the message's line adds by itself."""
    if not text:
        return 3 + fractional(f"{_speaker(message, '')}: {message.command}{message.meaning}")
    return fractional(" " + (flat_text(message, text)))


def _speaker(message: Message, colleague: str) -> str:
    if not message.is_users:
        return f"Agent{_ROLES.get(message.role, '')}"
    name = f"Colleague {one_line(colleague, 80)}" if colleague else "User"
    question = plain_line(message.question).replace('"', "'")
    if message.role == "answer":
        return f'{name} (asked "{question}")'
    return f"{name} (turning down {question})" if message.role == "refusal" else name
