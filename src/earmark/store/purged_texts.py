"""Recognising purged text when it comes again, without keeping it.

A purge record names only the places that were saved by then. The same text may still wait in a session, or
be repeated by the agent that ran the purge. So this machine keeps a salted digest of it, and never
syncs that.
"""

import os
import re
from collections.abc import Iterator
from hashlib import blake2b
from typing import TypeVar

import msgspec
from msgspec import Struct

from earmark.model.events import Event
from earmark.model.items import Span
from earmark.model.records import Snapshot
from earmark.store.masks import JsonPath, mask, strings_in
from earmark.store.store import Store

T = TypeVar("T", bound=Event | Snapshot)
_LOCAL_NAME = "purged-texts"
_HINT_LENGTH = 16
_PARITY = b"01" * 128
_GAP = r"\s[\s*`]*"


class Digest(Struct, frozen=True):
    length: int
    hint: str
    """One bit of each of the first characters, so that only a few places in a text need to be hashed."""
    salt: bytes
    value: bytes


def load(store: Store) -> list[Digest]:
    return store.read_local_or_none(_LOCAL_NAME, list[Digest]) or []


def remember(store: Store, text: str) -> None:
    digests, plain, salt = load(store), _plain(text).strip(), os.urandom(16)
    if plain and not any(_hash(plain, digest.salt) == digest.value for digest in digests):
        digest = Digest(len(plain), _parities(plain[:_HINT_LENGTH]), salt, _hash(plain, salt))
        store.write_local(_LOCAL_NAME, [*digests, digest])


def hide(value: T, digests: list[Digest]) -> T:
    """Return an event or a snapshot with the purged texts masked."""
    if not digests:
        return value
    document = msgspec.json.decode(msgspec.json.encode(value))
    changed = [
        mask(document, path, span)
        for path, text in list(strings_in(document))
        if _may_be_masked(path)
        for span in _spans(text, digests)
    ]
    return msgspec.convert(document, type(value)) if any(changed) else value


def found_in(document: object, digests: list[Digest]) -> set[str]:
    """Return the purged texts that decoded JSON holds."""
    return {
        text[start:end]
        for path, text in strings_in(document)
        if _may_be_masked(path)
        for start, end in _spans(text, digests)
    }


def _may_be_masked(path: JsonPath) -> bool:
    return path[0] != "worktree" and "transcript" not in path  # These are needed to find the session.


def _spans(text: str, digests: list[Digest]) -> Iterator[Span]:
    plain = _plain(text)
    parities = _parities(plain)
    places: list[Span] = []  # Where each character of `plain` is in `text`.
    for digest in digests:
        start = parities.find(digest.hint)
        while start >= 0:
            end = start + digest.length
            if _hash(plain[start:end], digest.salt) == digest.value:
                places = places or [match.span() for match in re.finditer(f"{_GAP}|[^*`]", text)]
                yield places[start][0], places[end - 1][1]
            start = parities.find(digest.hint, start + 1)


def _plain(text: str) -> str:
    """Return the text without case, Markdown or line breaks."""
    text = re.sub(_GAP, " ", text).replace("*", "").replace("`", "")
    # In lower case, the first of these is two characters, and the second depends on its place in a word.
    return text.replace("İ", "i").lower().replace("ς", "σ")


def _parities(text: str) -> str:
    return text.encode("utf-32-le", "surrogatepass")[::4].translate(_PARITY).decode()


def _hash(text: str, salt: bytes) -> bytes:
    return blake2b(text.encode(errors="surrogatepass"), salt=salt[:16], digest_size=16).digest()
