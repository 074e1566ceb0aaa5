"""Masking retracted text in the copies that a push sends. The store here keeps it."""

from collections.abc import Iterator
from typing import Any

import msgspec

from earmark.conversation.contents import UNWRITTEN, Contents, session_key
from earmark.conversation.items import fact_items, is_retracted
from earmark.model.facts import LastTurn
from earmark.model.limits import FILE_BYTES
from earmark.model.records import PurgedSpan, Retraction, Snapshot
from earmark.model.threads import Thread
from earmark.project import Project
from earmark.store import codec
from earmark.store.fold import fold
from earmark.store.masks import JsonPath, mask, strings_in
from earmark.store.purge import Needle, Purged

_WHOLE = (0, FILE_BYTES)
_SHORTEST_SEARCHED, _LONGEST_SEARCHED = 4, 2000


class RetractedText:
    """What was retracted on one thread.

    It is masked where it was said or noted, and searched for where it may be repeated: in a session's
    title and prompts, and in tool calls. A note or message that still stands is left as it is.
    """

    def __init__(self, project: Project, thread: Thread, retractions: list[Retraction]) -> None:
        self._retractions = retractions
        self._said = Purged([])
        for retraction in filter(_cuts_words, retractions):
            span = _WHOLE if retraction.span == (0, 0) else retraction.span
            self._said.add(
                PurgedSpan(session=retraction.session, event=retraction.event, path=("text",), span=span)
            )
        texts = set(self._texts(Contents(project, thread).with_retracted()))
        self._needles = [
            Needle(text[:_LONGEST_SEARCHED]) for text in texts if len(text.strip()) >= _SHORTEST_SEARCHED
        ]

    def mask_snapshot(self, data: bytes) -> bytes:
        try:
            snapshot, document = msgspec.json.decode(data, type=Snapshot), msgspec.json.decode(data)
        except ValueError as error:
            raise codec.UnreadableError(f"is damaged ({error})") from error
        standing = {item.id for item in fold([snapshot], self._retractions)}
        for index, item in enumerate(snapshot.items):
            if item.id not in standing:
                _mask_all(document["items"][index])
        if excerpt := snapshot.excerpt:
            own = [one for one in self._retractions if one.session == session_key(snapshot)]
            for index, fact in enumerate(excerpt.facts):
                if isinstance(fact, LastTurn):
                    self._mask_repeats(document["excerpt"]["facts"][index])
                elif is_retracted(fact, own):
                    _mask_all(document["excerpt"]["facts"][index])
            for index, message in enumerate(excerpt.messages):
                if message.event == UNWRITTEN:  # It is retracted under the id that it got later.
                    self._mask_repeats(document["excerpt"]["messages"][index])
        self._mask_repeats(document.get("session"), skip=("transcript", "branch"))
        del document["checksum"]
        return self._said.record(codec.encode_record(document), snapshot.id)

    def mask_events(self, packed: bytes, session: str) -> bytes:
        events = msgspec.json.Decoder().decode_lines(codec.unpack(self._said.events(packed, session)))
        for event in events:
            if event["type"] not in ("prompt", "reply"):
                self._mask_repeats(event)
        return codec.pack(msgspec.json.Encoder().encode_lines(events))

    def is_in_name(self, name: str) -> bool:
        return any(needle.spans(name, is_name=True) for needle in self._needles)

    def _texts(self, contents: Contents) -> Iterator[str]:
        ids = {retraction.item for retraction in self._retractions}
        for item in (*contents.items, *fact_items(contents.facts)):
            if item.id in ids:
                yield from (item.text, item.why)
        for message in contents.conversation() if self._said.sessions else ():
            for place in self._said.sessions.get(message.session, ()):
                if place.event == message.event:
                    yield from (text for _, text in message.only([place.span]).pieces)

    def _mask_repeats(self, document: Any, skip: JsonPath = ()) -> None:
        for path, text in list(strings_in(document)):
            for needle in self._needles if path[0] not in skip else ():
                for span in needle.spans(text):
                    mask(document, path, span)


def _cuts_words(retraction: Retraction) -> bool:
    """Return whether it takes words out of the conversation, rather than hiding only a note or a fact."""
    if retraction.kind == "stopped" and retraction.span == (0, 0):
        return False
    return bool(retraction.event) and retraction.kind not in ("file", "command", "task")


def _mask_all(document: Any) -> None:
    for path, _ in list(strings_in(document)):
        mask(document, path, _WHOLE)
