"""Which turns full notes replace in the brief: those that the agent who wrote them saw."""

from msgspec import Struct

from earmark.conversation.contents import Contents
from earmark.model.facts import Compacted
from earmark.model.messages import Message
from earmark.project import Project
from earmark.sessions.seen import seen_by


class Cover(Struct, frozen=True):
    own_session: bool = False
    """Whether the notes stand in for their writer's session. If not, they cover nothing."""
    others: dict[str, str] = {}
    """For each other session that they cover, the last snapshot that the writer was briefed on."""
    lacking: list[Message] = []
    """Words of the user's that the writer must be handed before its notes can cover them."""
    compaction: str = ""
    """The session's last compaction."""


def cover_of(project: Project, contents: Contents, session_key: str) -> Cover:
    """Return what full notes on a session cover: that session, and what it was given at its resume."""
    seen = seen_by(project, session_key)
    on_thread = {info.session_key for info in contents.snapshot_infos}
    briefed = {key: last for key, last in seen.given.items() if key in on_thread}
    if not project.caller or project.caller.key != session_key:
        # The writer has read the transcript from outside, so no compaction hid anything from it.
        return Cover(own_session=True, others={} if seen.lacks_prompts else briefed)

    unseen = set()
    if seen.lacks_prompts:
        unseen = {info.id for info in contents.snapshot_infos if info.id <= briefed.get(info.session_key, "")}
    lacking = contents.uncovered(whole=True, only=unseen)
    compaction = last_compaction(contents, session_key)
    if compaction and compaction.event != seen.compaction:
        # A compaction also takes away what the session was given.
        known = [
            info.id
            for info in contents.snapshot_infos
            if info.session_key == session_key or info.id <= briefed.get(info.session_key, "")
        ]
        earlier = [m for m in contents.uncovered(whole=True, only=known) if m.at <= compaction.at]
        lacking = earlier + [message for message in lacking if message.at > compaction.at]
    if any(message.is_users and message.pieces for message in lacking):
        return Cover(lacking=lacking, compaction=compaction.event if compaction else "")
    return Cover(own_session=True, others=briefed)


def last_compaction(contents: Contents, session_key: str) -> Compacted | None:
    found = [fact for fact in contents.facts if isinstance(fact, Compacted) and fact.session == session_key]
    return found[-1] if found else None
