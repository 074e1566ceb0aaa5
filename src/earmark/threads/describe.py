"""Threads and sessions in a few words, for lists and choices."""

from datetime import datetime, timedelta

from msgspec.structs import replace

from earmark.agents import agent_title
from earmark.model.items import Item
from earmark.model.sessions import Session
from earmark.model.text import ago, one_line
from earmark.model.threads import Thread, slug
from earmark.model.titles import is_request, is_topic_branch, title_of_branch, title_of_request

_NOUNS = {
    "remark": ("prompt", "prompts"),
    "report": ("reply", "replies"),
    "goal": ("goal", "goals"),
    "rule": ("rule", "rules"),
    "decision": ("decision", "decisions"),
    "discovery": ("discovery", "discoveries"),
    "dead_end": ("dead end", "dead ends"),
    "task": ("task", "tasks"),
    "question": ("question", "questions"),
    "blocker": ("blocker", "blockers"),
    "next": ("next step", "next steps"),
    "stopped": ("stopping point", "stopping points"),
    "file": ("file", "files"),
    "command": ("command", "commands"),
    "document": ("document", "documents"),
    "summary": ("summary", "summaries"),
    "environment": ("environment note", "environment notes"),
    "extra": ("imported passage", "imported passages"),
}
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
    return one_line(session.title or _untitled(session.branch, session.first_prompt), 60)


def title_of_work(thread: Thread, session: Session | None, branch: str, notes: list[Item]) -> str:
    """Return the notes' title, else the agent's, else the branch with the goal or first request."""
    sessions = [*thread.sessions, *([session] if session else [])]
    titles = [thread.title, *(one.title for one in reversed(sessions))]
    if title := next(filter(None, titles), ""):
        return one_line(title, 160)
    requests = [note.text for note in notes if note.kind == "goal"]
    requests += sorted((one.first_prompt for one in sessions), key=is_request, reverse=True)
    if thread.name and thread.name == slug(branch, words=8) and any(map(is_request, requests)):
        branch = ""  # The name has said it.
    return one_line(_untitled(branch, next(iter(requests), "")), 160)


def _untitled(branch: str, prompt: str) -> str:
    """Return a title from the branch and the request, which tells apart the sessions on one branch."""
    request = title_of_request(prompt) if is_request(prompt) else ""
    topic = title_of_branch(branch) if is_topic_branch(branch) else ""
    return " · ".join(filter(None, [topic, request])) or prompt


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


def short_age(age: timedelta) -> str:
    """Return an age for a narrow column, such as `5m`, `3h`, `12d` or `4mo`."""
    minutes = max(int(age.total_seconds() // 60), 0)
    days = minutes // (24 * 60)
    if days:
        return f"{days}d" if days < 60 else f"{days // 30}mo"
    return f"{minutes // 60}h" if minutes >= 60 else f"{minutes}m"


def tally(counts: dict[str, int]) -> str:
    """Return a text such as "3 prompts, 3 replies, 1 rule"."""
    return ", ".join(
        f"{counts[kind]:,} {one if counts[kind] == 1 else many}"
        for kind, (one, many) in _NOUNS.items()
        if counts.get(kind)
    )
