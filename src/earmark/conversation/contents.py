"""Loading what a thread holds: its items, its facts and its conversation."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property

from msgspec.structs import replace

from earmark.conversation import legacy
from earmark.conversation.excerpt import ending_only, is_question_to_user, latest_facts
from earmark.conversation.facts import Changes, FactReader
from earmark.conversation.items import is_retracted
from earmark.conversation.messages import MessageReader
from earmark.model.events import Event, Rewind
from earmark.model.facts import Fact
from earmark.model.items import Item
from earmark.model.messages import Message, message_key
from earmark.model.records import Retraction, Snapshot
from earmark.model.threads import SnapshotInfo, Thread
from earmark.project import Project
from earmark.store.fold import fold

UNWRITTEN = "unwritten"
"""The event id of a reply that a hook was handed before it reached the transcript."""


class Contents:
    """A thread up to the snapshot `until`, or to its end. Each part is loaded when it is first used."""

    def __init__(self, project: Project, thread: Thread, *, until: str = "") -> None:
        self._project = project
        self.thread = project.threads.by_id(thread.id)
        self.snapshot_infos = [info for info in self.thread.snapshot_infos if not until or info.id <= until]
        self._events: dict[str, list[tuple[str, Event]]] = {}

    @property
    def is_earlier_state(self) -> bool:
        """Whether the thread has gone on after `until`."""
        return len(self.snapshot_infos) < len(self.thread.snapshot_infos)

    def with_retracted(self) -> "Contents":
        """Return the same thread as if nothing had been retracted."""
        contents = Contents(self._project, self.thread)
        contents.snapshot_infos, contents._retractions = self.snapshot_infos, []
        return contents

    @cached_property
    def _retractions(self) -> list[Retraction]:
        return self._project.retractions

    @cached_property
    def snapshots(self) -> list[Snapshot]:
        return list(self._project.store.snapshots(self.snapshot_infos))

    @cached_property
    def items(self) -> list[Item]:
        """The last version of each note, current or not, and of each item that format 1 inferred."""
        return fold(self.snapshots, self._retractions)

    @cached_property
    def facts(self) -> list[Fact]:
        """Oldest first."""
        found: list[Fact] = []
        for session, snapshots in self._by_session.items():
            if not any(snapshot.excerpt for snapshot in snapshots):
                facts = self._facts_of_format_1(session, snapshots)
            else:
                # Each excerpt is bounded alone. This makes many saves give the same facts as one.
                facts = latest_facts(stored_facts(snapshots).values())
            retractions = [one for one in self._retractions if one.session == session]
            facts = legacy.without_retracted(facts, snapshots, retractions)
            found += [replace(fact, session=session) for fact in facts if not is_retracted(fact, retractions)]
        return sorted(found, key=lambda fact: fact.at)

    def uncovered(self, *, whole: bool = False, only: Iterable[str] | None = None) -> list[Message]:
        """Return the messages that no notes cover, oldest first; with `only`, those of these snapshots.

        They come from the excerpts, which every machine has. For `whole`, events fill in what those cut.
        """
        wanted = {snapshot.id for snapshot in self.snapshots if not self.is_covered(snapshot)}
        return self._messages(wanted if only is None else wanted.intersection(only), whole=whole)

    def conversation(self, *, only: Iterable[str] | None = None) -> list[Message]:
        """Return all that was said, covered or not, as whole as this machine has it."""
        return self._messages({s.id for s in self.snapshots} if only is None else set(only), whole=True)

    def rewound(self) -> tuple[list[Message], list[Fact]]:
        """Return the messages and facts that were saved, and then undone by a rewind."""
        messages: list[Message] = []
        facts: list[Fact] = []
        for session, snapshots in self._by_session.items():
            excerpts = [snapshot.excerpt for snapshot in snapshots if snapshot.excerpt]
            if not (removed := {key for excerpt in excerpts for key in excerpt.removed}):
                continue
            retractions = [one for one in self._retractions if one.session == session]
            said = [message for excerpt in excerpts for message in excerpt.messages]
            infos = [info for info in self.snapshot_infos if info.session_key == session]
            MessageReader().read((e for info in infos for e in self._project.store.events(info)), said)
            for message in {one.key: one for one in said if one.key in removed}.values():
                cuts = [one for one in retractions if one.event == message.event]
                if kept := _without_retracted(replace(message, session=session), cuts):
                    messages.append(kept)
            for fact in (fact for excerpt in excerpts for fact in excerpt.facts):
                if message_key(fact.event) in removed and not is_retracted(fact, retractions):
                    facts.append(replace(fact, session=session))
        return messages, facts

    def is_covered(self, snapshot: Snapshot) -> bool:
        return snapshot.id <= self._covers.get(session_key(snapshot), "")

    @property
    def lacks_prompts(self) -> bool:
        """Whether an excerpt of uncovered turns had to cut the user's words."""
        return any(
            s.excerpt and s.excerpt.cut == "prompts" and not self.is_covered(s) for s in self.snapshots
        )

    def last_message_of(self, session: str) -> Message | None:
        excerpts = [s.excerpt for s in self._by_session.get(session, ()) if s.excerpt and s.excerpt.messages]
        return excerpts[-1].messages[-1] if excerpts else None

    def events(self, session: str) -> list[Event]:
        return [event for _, event in self._events_of(session)]

    @cached_property
    def _covers(self) -> dict[str, str]:
        covers: dict[str, str] = {}
        for snapshot in self.snapshots:
            for session, last_seen in snapshot.covers.items():
                # Notes cannot cover what came after them, whatever a fetched record claims.
                covers[session] = max(covers.get(session, ""), min(last_seen, snapshot.id))
        return covers

    @cached_property
    def _by_session(self) -> dict[str, list[Snapshot]]:
        found = defaultdict(list)
        for snapshot in self.snapshots:
            # Notes that were added to a session with nothing new have neither events nor an excerpt.
            if snapshot.excerpt or (snapshot.session and snapshot.format == 1):
                found[session_key(snapshot)].append(snapshot)
        return found

    def _messages(self, wanted: set[str], *, whole: bool) -> list[Message]:
        cuts: defaultdict[tuple[str, str], list[Retraction]] = defaultdict(list)
        for retraction in self._retractions:
            cuts[retraction.session, retraction.event].append(retraction)
        found: list[Message] = []
        for session, snapshots in self._by_session.items():
            if not wanted.isdisjoint(snapshot.id for snapshot in snapshots):
                for message in self._messages_of(session, snapshots, wanted, whole=whole):
                    if kept := _without_retracted(message, cuts.get((session, message.event), ())):
                        found.append(kept)
        return sorted(found, key=lambda message: message.at)

    def _messages_of(
        self, session: str, snapshots: list[Snapshot], wanted: set[str], *, whole: bool
    ) -> list[Message]:
        incomplete = {s.id for s in snapshots if not s.excerpt or (whole and s.excerpt.cut)} & wanted
        from_events = self._read_messages(session) if incomplete else {}
        found: dict[str, Message] = {}
        for snapshot in snapshots:
            excerpt = snapshot.excerpt
            messages: Sequence[Message] = excerpt.messages if excerpt else ()
            if snapshot.id in incomplete and snapshot.id in from_events:
                messages = [*from_events[snapshot.id], *(m for m in messages if m.event == UNWRITTEN)]
            elif not excerpt and snapshot.id in wanted:
                messages = legacy.messages_in(snapshot, self.items, after=found.values())
            for key in excerpt.removed if excerpt else ():
                found.pop(key, None)
            if any(not message.is_users for message in messages) or not excerpt or excerpt.cut:
                found.pop(message_key(UNWRITTEN), None)
            if snapshot.id not in wanted:
                # Of what is left out, only a closing question stays: the next prompt may be a bare answer.
                messages = [ending_only(last) for last in messages[-1:] if is_question_to_user(last)]
                found = {key: message for key, message in found.items() if message.role != "aside"}
            elif self._follows_full_notes(snapshot) and all(m.role == "aside" for m in found.values()):
                messages = _with_confirmation_aside(messages)
            for message in messages:
                found[message.key] = replace(message, session=session, author=snapshot.author)
        return list(found.values())

    def _follows_full_notes(self, snapshot: Snapshot) -> bool:
        return session_key(snapshot) in self._covers and not self.is_covered(snapshot)

    def _read_messages(self, session: str) -> dict[str, list[Message]]:
        """Return the messages in a session's stored events, for each snapshot whose events are here."""
        events = self._events_of(session)
        snapshot_of = {event.id: snapshot_id for snapshot_id, event in events}
        messages: list[Message] = []
        MessageReader().read((event for _, event in events), messages)
        found: dict[str, list[Message]] = {snapshot_id: [] for snapshot_id in snapshot_of.values()}
        for message in messages:
            found[snapshot_of[message.event]].append(message)
        return found

    def _facts_of_format_1(self, session: str, snapshots: list[Snapshot]) -> list[Fact]:
        own = {snapshot.id for snapshot in snapshots}
        events = [event for snapshot_id, event in self._events_of(session) if snapshot_id in own]
        if not events:
            return legacy.facts_in([item for item in self.items if item.session == session])
        reader = FactReader()
        changes: Changes = {}
        reader.read(events, changes)
        return latest_facts(fact for fact in (*changes.values(), reader.last_turn()) if fact)

    def _events_of(self, session: str) -> list[tuple[str, Event]]:
        if session not in self._events:
            infos = self._project.threads.infos_of_session(session)
            infos = infos or [info for info in self.snapshot_infos if not info.session_key]
            self._events[session] = stored_events(self._project, infos)
        return self._events[session]


def session_key(snapshot: Snapshot) -> str:
    """Return the key of its session. Queued messages that were delivered have an empty one."""
    return snapshot.session.key if snapshot.session else ""


def stored_facts(snapshots: Iterable[Snapshot]) -> dict[str, Fact]:
    """Return by key the facts that one session's snapshots leave in force."""
    facts: dict[str, Fact] = {}
    for excerpt in filter(None, (snapshot.excerpt for snapshot in snapshots)):
        for key in excerpt.removed:
            facts.pop(key, None)
        facts.update((fact.key, fact) for fact in excerpt.facts)
    return facts


def stored_events(project: Project, infos: Iterable[SnapshotInfo]) -> list[tuple[str, Event]]:
    """Return one session's events that no rewind undid, each with the id of its snapshot."""
    found: dict[str, tuple[str, Event]] = {}
    for info in infos:
        for event in project.store.events(info):
            if isinstance(event, Rewind):
                for undone in event.events:
                    found.pop(undone, None)
            else:
                found[event.id] = info.id, event
    return list(found.values())


def _with_confirmation_aside(messages: Sequence[Message]) -> list[Message]:
    """Mark as asides the replies that follow a pause with full notes. They only confirm it."""
    found = list(messages)
    for index, message in enumerate(found):
        if not message.follows_pause and message.role != "aside":
            break
        found[index] = replace(message, role="aside")
    return found


def _without_retracted(message: Message, retractions: Iterable[Retraction]) -> Message | None:
    for retraction in retractions:
        if retraction.kind in ("file", "command", "task"):
            continue  # Those hide a fact, not the words beside it.
        start, end = retraction.span
        if start == end and (start or retraction.kind == "stopped"):
            continue  # Format 1 gave such spans to its own remarks on an event, which quote none of it.
        if retraction.span == (0, 0) or not (message := message.without(retraction.span)).pieces:
            return None
    return message
