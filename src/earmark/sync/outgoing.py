"""What a push sends of each file.

A checkpoint stores its turns before any notes cover them. Unless the user has asked to send the whole
conversation, the turns that notes have covered since are taken out of the copy that leaves. Retracted
text is masked in it.
"""

from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from earmark.conversation.excerpt import is_question_to_user
from earmark.model.errors import EarmarkError
from earmark.model.messages import Excerpt, Message
from earmark.model.records import Name, Record, Retraction, ThreadRecord
from earmark.model.threads import SnapshotInfo, Thread
from earmark.project import Project
from earmark.store import codec
from earmark.store.store import Store


def path_of(record: SnapshotInfo | Record, suffix: str = codec.RECORD_SUFFIX) -> str:
    """Return a file's path, which is the same on the remote as under the store's `records/`."""
    return f"{record.thread}/{record.id}{suffix}"


def thread_files(
    project: Project, thread: Thread, paths: set[str], records: list[ThreadRecord], *, whole: bool
) -> Iterator[tuple[str, bytes]]:
    """Yield those of `paths` that hold a thread's text, as they are to be sent."""
    store, retracted = project.store, None
    sessions = {info.session_key for info in thread.snapshot_infos if info.session_key}
    retractions = (record for record in records if isinstance(record, Retraction))
    if own := [one for one in retractions if one.thread in thread.ids or one.session in sessions]:
        from earmark.sync.retracted import RetractedText

        retracted = RetractedText(project, thread, own)
        for record in records:
            is_sent = record.thread in thread.ids and path_of(record) in paths
            if (
                is_sent
                and isinstance(record, Name)
                and not record.by_hand
                and retracted.is_in_name(record.name)
            ):
                plain = replace(record, name=f"thread-{record.thread[:6]}")
                if record.name == thread.name:
                    project.warn(f"{record.name} is sent as {plain.name}, since its name has retracted words")
                yield path_of(record), codec.encode_record(plain)
    infos = [info for info in thread.snapshot_infos if path_of(info) in paths]
    shortened = {} if whole else dict(_without_covered_turns(store, infos))
    for info in thread.snapshot_infos:
        try:
            if (path := path_of(info)) in paths:
                data = shortened.get(info.id) or (store.records / path).read_bytes()
                yield path, retracted.mask_snapshot(data) if retracted else data
            if (path := path_of(info, codec.EVENTS_SUFFIX)) in paths:
                data = (store.records / path).read_bytes()
                yield path, retracted.mask_events(data, info.session_key) if retracted else data
        except codec.UnreadableError as error:
            raise EarmarkError(
                f"Cannot send {store.records / path}, which {error}", way_out="See `earmark doctor`"
            ) from error


def _without_covered_turns(store: Store, infos: Iterable[SnapshotInfo]) -> Iterator[tuple[str, bytes]]:
    """Yield the id of each outgoing snapshot whose turns are covered, with the file to send for it.

    Notes come after what they cover, so they are among the outgoing snapshots too.
    """
    covers: dict[str, str] = {}
    sessions_seen = set()
    for snapshot in store.snapshots(sorted(infos, key=lambda info: info.id, reverse=True)):
        for session, last_seen in snapshot.covers.items():
            covers[session] = max(covers.get(session, ""), last_seen)
        session = snapshot.session.key if snapshot.session else ""
        if snapshot.excerpt and snapshot.id <= covers.get(session, ""):
            excerpt = _emptied(snapshot.excerpt, keep_question=session not in sessions_seen)
            sessions_seen.add(session)
            if excerpt.messages != snapshot.excerpt.messages:
                yield snapshot.id, codec.encode_record(replace(snapshot, excerpt=excerpt))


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
