"""Threads and sessions in a few words, for lists and choices."""

from datetime import datetime

from msgspec.structs import replace

from earmark.agents import agent_title
from earmark.model.sessions import Session
from earmark.model.text import ago, counted, one_line
from earmark.model.threads import Thread

_TALLIED = {"remark": "prompt", "rule": "rule", "decision": "decision", "task": "task", "file": "file"}
ENDINGS = {
    "finished": "turn finished",
    "question": "asked you a question",
    "approval": "waiting for approval",
    "limit": "usage limit",
    "interrupted": "interrupted",
    "cut-off": "in mid-turn",
}


def agent_of(session: Session) -> str:
    return one_line(agent_title(session.transcript.agent), 20)


def title_of(session: Session) -> str:
    return one_line(session.title or session.first_prompt, 60)


def short_id(session: Session) -> str:
    return shortened(session.transcript.id)


def shortened(session_id: str) -> str:
    """Return the end of an id, because the ids of some agents start with the time."""
    return one_line(session_id)[-8:]


def describe_session(session: Session, now: datetime) -> str:
    age = ago(now - session.updated) if session.updated else ""
    said = f'last prompt "{one_line(session.last_prompt, 60)}"' if session.last_prompt else ""
    return " · ".join(
        filter(None, [title_of(session), agent_of(session), one_line(session.branch), age, said])
    )


def describe_thread(thread: Thread, now: datetime) -> str:
    if session := thread.last_session:
        return describe_session(replace(session, title=thread.title or session.title), now)
    age = ago(now - thread.last.worked) if thread.last else "nothing saved"
    return " · ".join(filter(None, [one_line(thread.title) or "notes", one_line(thread.branch), age]))


def tally(counts: dict[str, int]) -> str:
    """Return a text such as "2 rules, 1 decision, 14 other items"."""
    named = [counted(counts[kind], noun) for kind, noun in _TALLIED.items() if counts.get(kind)]
    others = sum(number for kind, number in counts.items() if kind not in _TALLIED)
    return ", ".join(named + ([counted(others, "other item" if named else "item")] if others else []))
