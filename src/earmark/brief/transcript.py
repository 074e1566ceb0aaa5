"""The brief of one transcript, which needs no thread."""

from collections.abc import Iterable
from datetime import datetime

from msgspec.structs import replace

from earmark.brief.build import count_turns, with_settings
from earmark.brief.input import CONVERSATION_BUDGET, Brief, BriefInput, Size
from earmark.brief.render import render
from earmark.conversation.excerpt import latest_facts, make_excerpt
from earmark.conversation.facts import Changes
from earmark.model.errors import EarmarkError
from earmark.model.events import Event
from earmark.model.messages import Message
from earmark.model.sessions import Cursor, Transcript
from earmark.project import Project
from earmark.sessions.clean import clean_dialogue, clean_event
from earmark.sessions.cursor import at_start
from earmark.sessions.progress import advance
from earmark.sessions.read import from_start, read_batches
from earmark.threads.names import name_of_session

_MESSAGES_HELD = 5000


def brief_of_transcript(project: Project, transcript: Transcript, size: Size) -> tuple[str, Brief]:
    """Return a name for the work, and its brief. Of the project, only its purges are used."""

    size = with_settings(project, size)
    may_cut = not size.full and (size.budget or 0) <= CONVERSATION_BUDGET

    def gather(rewinds_first: bool) -> BriefInput:
        # Nothing is stored, so a tool call is redacted only if something is taken from it.
        batches = read_batches(
            project, transcript, Cursor(), find_rewinds_first=rewinds_first, clean=clean_dialogue
        )
        return gather_events(transcript, batches, project.now(), may_cut=may_cut)

    gathered = from_start(gather)
    return gathered.name, render(gathered, size)


def gather_events(
    transcript: Transcript, batches: Iterable[list[Event]], now: datetime, *, may_cut: bool
) -> BriefInput:
    """Return what the events give a brief.

    With `may_cut`, a long conversation is cut to excerpts on the way, as a pause would cut it.
    """
    position = at_start(transcript)
    earlier: list[Message] = []
    messages: list[Message] = []
    changes: Changes = {}
    for batch in batches:
        if may_cut and len(messages) > _MESSAGES_HELD:
            # The last one stays, since what follows may show that it was said in mid-turn.
            earlier += make_excerpt(messages[:-1], {}).messages
            del messages[:-1]
        advance(position.progress, batch)
        position.messages.read(batch, messages, clean_event)
        position.facts.read(batch, changes, clean_event)
    messages = earlier + messages
    session = position.progress.session
    if not session.did_work:
        raise EarmarkError(
            f"The session in {transcript.path} is empty", way_out="There is nothing to make a brief of"
        )
    key = session.key
    facts = latest_facts(fact for fact in (*changes.values(), position.facts.last_turn(clean_event)) if fact)
    return BriefInput(
        name=name_of_session(session, ""),
        now=now,
        facts=[replace(fact, session=key) for fact in facts],
        messages=[replace(message, session=key) for message in messages],
        uncovered=count_turns(messages),
        sessions=(session,),
        branch=session.branch,
        stored=False,
    )
