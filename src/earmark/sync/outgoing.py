"""What a push sends of each file.

A checkpoint stores its turns before any notes cover them. Unless the user has asked to send the whole
conversation, the turns that notes have covered since are taken out of the copy that leaves.
"""

from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from earmark.conversation.excerpt import is_question_to_user
from earmark.model.messages import Excerpt, Message
from earmark.model.records import Snapshot
from earmark.model.threads import SnapshotInfo
from earmark.store import codec
from earmark.store.store import Store


def without_covered_turns(store: Store, heads: Iterable[SnapshotInfo]) -> Iterator[tuple[Snapshot, bytes]]:
    """Yield each of a thread's outgoing snapshots whose turns are covered, with the file to send for it.

    Notes come after what they cover, so they are among the outgoing snapshots too.
    """
    covers: dict[str, str] = {}
    sessions_seen = set()
    for snapshot in store.snapshots(sorted(heads, key=lambda head: head.id, reverse=True)):
        for session, last_seen in snapshot.covers.items():
            covers[session] = max(covers.get(session, ""), last_seen)
        session = snapshot.session.key if snapshot.session else ""
        if snapshot.excerpt and snapshot.id <= covers.get(session, ""):
            excerpt = _emptied(snapshot.excerpt, keep_question=session not in sessions_seen)
            sessions_seen.add(session)
            if excerpt.messages != snapshot.excerpt.messages:
                yield snapshot, codec.encode_record(replace(snapshot, excerpt=excerpt))


def _emptied(excerpt: Excerpt, *, keep_question: bool) -> Excerpt:
    """Return it without its words. A closing question may stay, since the next prompt may be a bare answer.

    Each message keeps its place and none is shortened, because a purge names its text by position.
    """
    messages = [_placeholder(message) for message in excerpt.messages]
    if keep_question and messages and is_question_to_user(excerpt.messages[-1]):
        messages[-1] = excerpt.messages[-1]
    return replace(excerpt, messages=tuple(messages), cut="prompts")


def _placeholder(message: Message) -> Message:
    return replace(message, role="aside", pieces=(), command="", question="", meaning="")
