"""Giving a session back what a compaction took from it: the notes, and the user's words."""

from collections.abc import Sequence

from earmark.brief.input import CONVERSATION_BUDGET, Brief, BriefInput, Size
from earmark.brief.render import render
from earmark.conversation.contents import Contents
from earmark.conversation.excerpt import ending_only
from earmark.model.facts import WrittenPlan
from earmark.model.messages import Message
from earmark.model.threads import Thread
from earmark.notes.cover import last_compaction
from earmark.notes.current import current_notes
from earmark.project import Project
from earmark.sessions import seen
from earmark.threads.describe import short_id

_OF_THE_MOMENT = ("stopped", "next", "summary")
"""The work has gone on since these were written, and the agent knows where it stands."""


def after_compaction(project: Project, session_key: str, *, max_bytes: int) -> str:
    """Return the text for the session, or nothing if there are neither notes nor words of the user's."""
    contents = Contents(project, project.threads.of_session(session_key))
    notes = [item for item in current_notes(contents.items) if item.kind not in _OF_THE_MOMENT]
    messages = users_words(contents.uncovered())
    if not notes and not messages:
        return ""
    kept = BriefInput(
        name=name_for_commands(contents.thread),
        headline="kept through the compaction",
        now=project.now(),
        notes=notes,
        facts=[
            fact for fact in contents.facts if isinstance(fact, WrittenPlan) and fact.verdict == "approved"
        ],
        messages=messages,
        uncovered=len(messages),
        lacks_prompts=contents.lacks_prompts,
        own_authors=project.own_authors,
        stored=not project.is_dry_run,
        only_prompts=True,
    )
    brief = render(kept, Size(max_bytes=max_bytes))
    if not brief.lacks_prompts and (compaction := last_compaction(contents, session_key)):
        seen.mark_prompts_resent(project, session_key, compaction.event)
    return brief.text


def name_for_commands(thread: Thread) -> str:
    """Return what a command takes for the thread. One that only hooks have saved has no name yet."""
    return short_id(thread.last_session) if thread.last_session and not thread.name else thread.name


def words_for_writer(project: Project, name: str, messages: Sequence[Message], *, max_bytes: int) -> Brief:
    """Return the user's words among the messages, for a writer of notes that cannot see them."""
    words = BriefInput(
        name=name,
        headline="what the user said earlier",
        now=project.now(),
        messages=users_words(messages),
        own_authors=project.own_authors,
        stored=False,
        only_prompts=True,
    )
    return render(words, Size(budget=CONVERSATION_BUDGET, max_bytes=max_bytes))


def users_words(messages: Sequence[Message]) -> list[Message]:
    """Keep what the user said, each prompt with the end of the reply that it may answer."""
    kept = []
    for before, message in zip([None, *messages], messages, strict=False):
        if message.is_users and message.pieces:
            kept += [ending_only(before), message] if before and not before.is_users else [message]
    return kept
