"""Reading what a session has done since its last snapshot. Nothing is written here."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from copy import deepcopy
from itertools import chain
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from earmark import agents
from earmark.conversation.contents import UNWRITTEN, stored_events, stored_facts
from earmark.conversation.excerpt import make_excerpt
from earmark.conversation.facts import Changes
from earmark.conversation.messages import MessageReader
from earmark.model.events import Event, Reply, Rewind
from earmark.model.facts import Fact
from earmark.model.items import random_id
from earmark.model.limits import SNAPSHOT_BYTES
from earmark.model.messages import Excerpt, Message, message_key
from earmark.model.sessions import Session, Transcript
from earmark.project import Project
from earmark.sessions.clean import clean_event
from earmark.sessions.cursor import ReadPosition, at_start, load_position
from earmark.sessions.merge import EventMerger, with_suffix
from earmark.sessions.progress import advance
from earmark.sessions.read import FarRewindError, from_start, read_batches, without_near_rewinds
from earmark.store.codec import Packer, event_lines


class Part(Struct, frozen=True, kw_only=True):
    """One snapshot's worth of a session."""

    session: Session | None
    excerpt: Excerpt
    packed_events: bytes = b""
    event_count: int = 0


class NewEvents(Struct, frozen=True):
    session: Session
    parts: list[Part] = []
    position: ReadPosition | None = None
    """Where the next read can go on from, once the parts are written."""


def read_new_events(project: Project, transcript: Transcript, pending_reply: str = "") -> NewEvents:
    """Read what is new. `pending_reply` is one that a hook was handed, and the transcript may still lack."""
    infos = project.threads.infos_of_session(transcript.key)
    saved = infos[-1].session if infos else None
    if saved and not Path(transcript.path).is_file():
        return NewEvents(saved)
    if saved and saved.transcript == transcript and not (pending_reply and saved.ending == "cut-off"):
        return NewEvents(saved)
    if position := load_position(project, transcript):
        with suppress(FarRewindError):
            return _Reading(project, position).read(pending_reply)

    if not saved:
        return from_start(
            lambda first: _Reading(project, at_start(transcript)).read(pending_reply, rewinds_first=first)
        )

    # With no position, or after a far rewind, the whole transcript is compared with what is stored.
    merge = EventMerger(
        [event for _, event in stored_events(project, infos)],
        suffix=f"~{len(infos)}",
        was_undone=agents.finder(transcript.agent).was_undone(transcript, saved.transcript),
    )
    facts = stored_facts(project.store.snapshots(infos))
    return _Reading(project, at_start(transcript), merge, facts).read(pending_reply)


def parts_of(prompts: Iterable[Event], reader: MessageReader) -> Iterator[Part]:
    """Yield the parts for prompts that belong to no session."""
    packer, size = Packer(), 0
    messages: list[Message] = []
    for prompt in chain(prompts, [None]):
        if messages and (prompt is None or size > SNAPSHOT_BYTES):
            excerpt = make_excerpt(messages, {})
            yield Part(
                session=None, excerpt=excerpt, packed_events=packer.finish(), event_count=len(messages)
            )
            packer, size, messages = Packer(), 0, []
        if prompt:
            lines = event_lines([prompt])
            packer.add(lines)
            size += len(lines)
            reader.read([prompt], messages)


def _last_saved_reply(project: Project, session_key: str) -> Message | None:
    """Return the session's last saved message, if it is a reply that its own notes do not cover."""
    for snapshot in project.store.snapshots(reversed(project.threads.infos_of_session(session_key))):
        if snapshot.covers or snapshot.format == 1:
            return None
        if snapshot.excerpt and snapshot.excerpt.messages:
            last = snapshot.excerpt.messages[-1]
            return last if last.role == "reply" and last.event != UNWRITTEN else None
    return None


class _Reading:
    """One pass over a transcript. If a saved session is read again whole, `merge` has what is stored."""

    def __init__(
        self,
        project: Project,
        position: ReadPosition,
        merge: EventMerger | None = None,
        stored_facts: dict[str, Fact] | None = None,
    ) -> None:
        self._project, self._position, self._merge = project, position, merge
        self._stored_events = merge.index_of if merge else {}
        self._stored_facts = stored_facts or {}
        self._parts: list[Part] = []
        self._changes: Changes = {}
        self._start_part()
        self._last_saved_reply = _last_saved_reply(project, position.progress.session.key)
        if self._last_saved_reply and not merge:
            self._messages.append(self._last_saved_reply)

    def read(self, pending_reply: str, *, rewinds_first: bool = False) -> NewEvents:
        position = self._position
        transcript = position.progress.session.transcript
        for batch in read_batches(
            self._project,
            transcript,
            position.cursor,
            find_rewinds_first=rewinds_first,
            apply_rewinds=self._apply_rewinds,
        ):
            if self._size > SNAPSHOT_BYTES:
                self._end_part(position.progress.session, is_last=False)
            advance(position.progress, batch)
            position.messages.read(batch, self._messages)
            position.facts.read(batch, self._changes)
            self._add(event for event in batch if event.id not in self._stored_events)
        if self._merge:
            self._finish_merge(self._merge)
        if last_turn := position.facts.last_turn():
            self._changes[last_turn.key] = last_turn
        session = replace(position.progress.session, not_understood=position.cursor.not_understood)
        if is_unwritten := bool(pending_reply and session.ending == "cut-off"):
            session = self._with_unwritten_reply(session, pending_reply)
        if self._count or is_unwritten:
            self._end_part(session, is_last=True)
        return NewEvents(session, self._parts, position)

    def _add(self, events: Iterable[Event]) -> None:
        if new := list(events):
            lines = event_lines(new)
            self._packer.add(lines)
            self._size += len(lines)
            self._count += len(new)

    def _apply_rewinds(self, events: Iterable[Event]) -> Iterator[Event]:
        if self._merge:
            return self._merge.events(events)
        events, suffix = without_near_rewinds(events), self._position.id_suffix
        return (with_suffix(event, suffix, {}) for event in events) if suffix else events

    def _finish_merge(self, merge: EventMerger) -> None:
        """Take back what a rewind undid, and leave out the facts that are stored already."""
        self._position.id_suffix = merge.suffix
        if merge.undone:
            self._add([Rewind(random_id(), self._project.now(), merge.undone[0], tuple(merge.undone))])
            self._changes |= dict.fromkeys(map(message_key, merge.undone))
            self._changes |= dict.fromkeys(key for key in self._stored_facts if key not in self._changes)
        for key, stored in self._stored_facts.items():
            if self._changes.get(key) == stored:
                del self._changes[key]

    def _with_unwritten_reply(self, session: Session, text: str) -> Session:
        """Add a reply that the transcript will soon hold under its own id. The position stays before it."""
        reply = clean_event(Reply(UNWRITTEN, session.updated or self._project.now(), text))
        ahead = deepcopy(self._position)
        advance(ahead.progress, [reply])
        ahead.messages.read([reply], self._messages)
        return replace(ahead.progress.session, not_understood=session.not_understood)

    def _end_part(self, session: Session, *, is_last: bool) -> None:
        if not is_last:
            # With the file's real time, the next save would take this part for the whole transcript.
            session = replace(session, transcript=replace(session.transcript, modified=0.0))
        messages = list(filter(self._is_new, self._messages))
        if self._stored_facts and not is_last:
            excerpt = make_excerpt(messages, {})  # Facts wait for the end, to be compared with the stored.
        else:
            excerpt = make_excerpt(messages, self._changes)
            self._changes = {}
        packed = self._packer.finish()
        self._parts.append(
            Part(session=session, excerpt=excerpt, packed_events=packed, event_count=self._count)
        )
        self._start_part()

    def _is_new(self, message: Message) -> bool:
        """Return whether to save it. The last saved reply is saved again if it turns out to be mid-turn."""
        if self._last_saved_reply and message.event == self._last_saved_reply.event:
            return message.role != "reply"
        return message.event not in self._stored_events

    def _start_part(self) -> None:
        self._packer = Packer()
        self._messages: list[Message] = []
        self._size = self._count = 0
