"""Giving a session back what a compaction took from it."""

from earmark.brief.render import render
from earmark.brief.standing import standing
from earmark.language.words import terms
from earmark.model import traits
from earmark.model.briefs import DEFAULT_BUDGET, Subject
from earmark.model.events import Compaction
from earmark.model.items import Item
from earmark.project import Project
from earmark.threads.names import proposed_name

_ALWAYS = ("rule", "document")
_OFTEN_LOST = ("goal", "remark", "decision", "dead_end", "blocker", "environment")
_OF_THE_MOMENT = ("stopped", "question", "command", "report")
"""The turn goes on, and the agent knows where it stands."""
_COVERED = 0.7
_SNAPSHOTS_SEARCHED = 10


def recall(project: Project, session_key: str, summary: str, *, max_characters: int) -> str:
    """The rules, the documents and what else the summary lacks. An empty `summary` is an unknown one."""
    thread = project.threads.of_session(session_key)
    said = terms(summary)

    def is_wanted(item: Item) -> bool:
        if item.kind in _ALWAYS:
            return True
        if item.kind in _OF_THE_MOMENT or traits.UNFINISHED in item.tags:
            return False
        if not summary:
            return item.kind in _OFTEN_LOST
        own = terms(item.text)
        return len(own & said) < _COVERED * len(own)

    items = list(filter(is_wanted, standing(project.items(thread))))
    if not items:
        return ""
    subject = Subject(
        name=thread.name or proposed_name(project, thread),
        headline="kept through the compaction",
        items=items,
        now=project.now(),
        own_authors=project.own_authors,
        stored=not project.is_dry_run,
    )
    return render(subject, DEFAULT_BUDGET, max_characters=max_characters).text


def last_compaction(project: Project, session_key: str) -> Compaction | None:
    """Of those that were saved lately."""
    for head in reversed(project.threads.heads_of_session(session_key)[-_SNAPSHOTS_SEARCHED:]):
        for event in reversed(project.store.events(head)):
            if isinstance(event, Compaction):
                return event
    return None
