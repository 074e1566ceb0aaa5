"""Telling a session what its thread did elsewhere."""

from collections.abc import Collection

from msgspec.structs import replace

from earmark.brief.after_compaction import name_for_commands
from earmark.brief.build import count_turns
from earmark.brief.input import Brief, BriefInput, Size
from earmark.brief.render import render
from earmark.brief.tokens import estimate
from earmark.conversation.contents import Contents
from earmark.model.facts import File
from earmark.model.items import Item
from earmark.model.text import ago, counted, one_line
from earmark.model.threads import Thread
from earmark.notes.current import current_notes
from earmark.notes.matching import comparable
from earmark.project import Project
from earmark.sessions.seen import news_ids, seen_by
from earmark.store.fold import fold
from earmark.threads.describe import agent_of

BUDGET = 480
"""Leaves room under 500 tokens for the estimate's error."""
_LIST_TOKENS = 90


def brief_of_updates(
    project: Project, thread: Thread, session_key: str, max_bytes: int | None = None
) -> Brief | None:
    """Return the other sessions' notes, conversation and files, if the session has missed any.

    Catch the thread up first. Once it is delivered, call `seen.mark_all_news_seen` and `mark_briefed`.
    """
    if not (news := news_ids(project, session_key, thread)):
        return None
    contents = Contents(project, thread)
    snapshots = [snapshot for snapshot in contents.snapshots if snapshot.id in news]
    noted = {item.id for snapshot in snapshots for item in snapshot.items if item.session != session_key}
    notes = [item for item in current_notes(contents.items) if item.id in noted]
    messages = contents.uncovered(only=news)
    facts = [fact for snapshot in snapshots if snapshot.excerpt for fact in snapshot.excerpt.facts]
    changed = {fact.path for fact in facts if isinstance(fact, File) and fact.change != "read"}
    files = [f.path for f in reversed(contents.facts) if isinstance(f, File) and f.path in changed]
    lifted = lifted_rules(project, thread, session_key)
    if not (notes or count_turns(messages) or files or lifted):
        return None

    sessions = {s.session.key: s.session for s in snapshots if s.session and s.session.did_work}
    last_worked = {agent_of(session): session.updated for session in sessions.values()}
    worked = ", ".join(f"{agent} ({ago(project.now() - at)})" for agent, at in last_worked.items() if at)
    updates = BriefInput(
        name=name_for_commands(thread),
        headline=f"since this session last ran, work went on in {worked}"
        if worked
        else "new notes from elsewhere",
        now=project.now(),
        notes=notes,
        messages=messages,
        uncovered=count_turns(messages),
        sessions=tuple(sessions.values()),
        warnings=lifted,
        changes=_listed("Files changed there, so read them again before editing", list(dict.fromkeys(files))),
        own_authors=project.own_authors,
        snapshots=snapshots_known_after(project, contents, session_key, news),
    )
    brief = render(updates, Size(budget=BUDGET, max_bytes=max_bytes))
    # So short a cut of a conversation is too little for the session's notes to cover it.
    return replace(brief, snapshots={}) if brief.is_cut else brief


def snapshots_known_after(
    project: Project, contents: Contents, session_key: str, told: Collection[str]
) -> dict[str, str]:
    """Return by session the last snapshot up to which this one knows all, once it is `told` of these.

    Notes cover a session from its start, so news that follows turns which it never got does not count.
    """
    given = seen_by(project, session_key).given
    earlier = [
        info.id
        for info in contents.snapshot_infos
        if info.id not in told and info.id > given.get(info.session_key, "")
    ]
    others = {
        info.id: info.session_key for info in contents.snapshot_infos if info.session_key != session_key
    }
    missed = contents.uncovered(only=others.keys() & earlier)
    with_gap = {message.session for message in missed if message.role != "aside"}
    return {
        key: snapshot_id for snapshot_id, key in others.items() if snapshot_id in told and key not in with_gap
    }


def lifted_rules(project: Project, thread: Thread, session_key: str) -> tuple[str, ...]:
    """Return a sentence on the rules and words of the user's that were retracted since it was told."""
    news = news_ids(project, session_key, thread)
    contents = Contents(project, thread)
    before = fold(
        (snapshot for snapshot in contents.snapshots if snapshot.id not in news),
        (retraction for retraction in project.retractions if retraction.id not in news),
    )
    rules = {comparable(item.text) for item in _rules(contents.items)}
    lifted = [item.text for item in _rules(before) if comparable(item.text) not in rules]
    for retraction in project.retractions:
        if retraction.id in news and retraction.kind == "remark" and retraction.event:
            said = [event for event in contents.events(retraction.session) if event.id == retraction.event]
            start, end = retraction.span
            words = getattr(said[0], "text", "")[start : end or None].strip() if said else ""
            if words and not any(comparable(rule) in comparable(words) for rule in lifted):
                lifted.append(words)
    return _listed("These no longer hold", [f'"{one_line(text, 200)}"' for text in lifted])


def _rules(items: list[Item]) -> list[Item]:
    return [item for item in current_notes(items) if item.kind == "rule"]


def _listed(lead: str, entries: list[str]) -> tuple[str, ...]:
    if not entries:
        return ()
    shown = 0
    while entries[shown:] and estimate(", ".join(entries[: shown + 1])) <= _LIST_TOKENS:
        shown += 1
    rest = [counted(len(entries) - shown, "other")] if entries[shown:] else []
    return (f"{lead}: {', '.join([*entries[:shown], *rest])}",)
