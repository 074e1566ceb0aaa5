"""Telling a session what its thread did elsewhere."""

from earmark.brief.render import render
from earmark.brief.standing import standing
from earmark.brief.tokens import estimate
from earmark.model.briefs import Subject
from earmark.model.items import Item
from earmark.model.text import ago, counted, one_line
from earmark.model.threads import Thread
from earmark.project import Project
from earmark.sessions.seen import news_ids
from earmark.store.fold import fold
from earmark.threads.describe import agent_of

BUDGET = 460
"""Leaves room under 500 tokens for the estimate's error."""
_LIST_TOKENS = 90


def missed(project: Project, thread: Thread, session_key: str) -> str:
    """Empty if nothing. Catch the thread up first, and call `told.mark_told` once it is delivered."""
    news = news_ids(project, session_key, thread)
    if not news:
        return ""
    new = list(project.store.snapshots(head for head in thread.heads if head.id in news))
    changed = {item.id for snapshot in new for item in snapshot.items if item.session != session_key}
    items = [item for item in standing(project.items(thread)) if item.id in changed]
    lifted = lifted_rules(project, thread, session_key)
    if not items and not lifted:
        return ""

    sessions = {snapshot.session.key: snapshot.session for snapshot in new if snapshot.session}
    who = {agent_of(session): session.updated for session in sessions.values() if session.did_work}
    worked = ", ".join(f"{agent} ({ago(project.now() - at)})" for agent, at in who.items() if at)
    files = [one_line(item.text, 120) for item in reversed(items) if item.kind == "file"]
    subject = Subject(
        name=thread.name,
        headline=f"since this session last ran, work went on in {worked}"
        if worked
        else "new notes from elsewhere",
        items=[item for item in items if item.kind != "file" and item.status != "uncommitted"],
        now=project.now(),
        doubts=lifted,
        changes=_listed("Files changed there, so read them again before editing", files),
        own_authors=project.own_authors,
    )
    return render(subject, BUDGET).text


def lifted_rules(project: Project, thread: Thread, session_key: str) -> tuple[str, ...]:
    """A sentence on the rules that have ended since the session was last told, if any have."""
    news = news_ids(project, session_key, thread)
    before = fold(
        project.store.snapshots(head for head in thread.heads if head.id not in news),
        (retraction for retraction in project.retractions if retraction.id not in news),
    )
    rules = {_rule(item) for item in standing(project.items(thread)) if item.kind == "rule"}
    lifted = [item for item in standing(before) if item.kind == "rule" and _rule(item) not in rules]
    return _listed("These rules no longer hold", [f'"{one_line(item.text, 200)}"' for item in lifted])


def _rule(item: Item) -> str:
    return item.text.casefold().rstrip(".!")


def _listed(lead: str, entries: list[str]) -> tuple[str, ...]:
    if not entries:
        return ()
    shown = 0
    while entries[shown:] and estimate(", ".join(entries[: shown + 1])) <= _LIST_TOKENS:
        shown += 1
    rest = [counted(len(entries) - shown, "other")] if entries[shown:] else []
    return (f"{lead}: {', '.join([*entries[:shown], *rest])}",)
