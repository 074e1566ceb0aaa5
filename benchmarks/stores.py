"""Made-up stores of any size, written as pauses would write them but without waiting for the disk."""

import random
from datetime import UTC, datetime, timedelta
from itertools import accumulate, product
from pathlib import Path

from earmark.conversation.excerpt import make_excerpt
from earmark.conversation.facts import FactReader
from earmark.conversation.messages import MessageReader
from earmark.model.events import Call, Event, Prompt, Reply, Result
from earmark.model.records import FORMAT, GitState, Join, Name, Record, Snapshot, record_id
from earmark.model.sessions import Session, Transcript
from earmark.model.threads import automatic_id
from earmark.project import Project
from earmark.store import codec
from earmark.store.store import Store

SNAPSHOTS_PER_SESSION = 10
_SYLLABLES = [consonant + vowel for consonant, vowel in product("bdklmnprtv", "aiou")]
WORDS = ["".join(parts) for parts in random.Random(0).sample(list(product(_SYLLABLES, repeat=3)), 20_000)]
"""By falling frequency, which follows Zipf's law: the first is as common as "the"."""
_WEIGHTS = list(accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))


def fill(folder: Path, *, threads: int, snapshots: int) -> list[str]:
    """Give the project that many snapshots in all, on threads of equal length. Returns the threads' names.

    A snapshot is one turn: a prompt of 25 words, three tool calls, and a reply of 80 words.
    """
    project = Project(folder)
    writer = _Writer(project, datetime.now(UTC) - timedelta(minutes=1.1 * snapshots + 60))
    names = [f"thread-{number}" for number in range(threads)]
    for name in names:
        writer.thread(name, snapshots // threads)
    with project.writing():  # which leaves the caches as the last pause would have
        project.store.catalog()
    return names


class _Writer:
    def __init__(self, project: Project, start: datetime) -> None:
        self._store: Store = project.store
        self._root, self._author, self._at = project.location.root, project.author, start
        self._random = random.Random(1)

    def thread(self, name: str, snapshots: int) -> None:
        thread = automatic_id(name)
        self._write(Name(**self._header(thread), name=name, by_hand=True))
        for number in range(snapshots):
            session, turn = divmod(number, SNAPSHOTS_PER_SESSION)
            session_id = f"{thread}-{session:08}"
            transcript = Transcript(
                agent="claude", id=session_id, path=f"{self._root}/{session_id}.jsonl", cwd=str(self._root)
            )
            if not turn:
                self._write(Join(**self._header(thread), session=transcript.key))
            self._snapshot(thread, transcript, turn)

    def _snapshot(self, thread: str, transcript: Transcript, turn: int) -> None:
        at = self._at = self._at + timedelta(minutes=1)
        asked, told = [self._sentence(12), self._sentence(13)], [self._sentence(16) for _ in range(5)]
        path = f"src/{self._words(1)}/{self._words(2).replace(' ', '_')}.py"
        prompt, reply = Prompt(f"p{turn}", at, " ".join(asked)), Reply(f"r{turn}", at, " ".join(told))
        events: list[Event] = [
            prompt,
            Call(f"a{turn}", at, "read", "Read", path),
            Call(f"b{turn}", at, "edit", "Edit", path),
            Result(f"e{turn}", at, f"b{turn}", "ok"),
            Call(f"c{turn}", at, "run", "Bash", f"pytest -k {self._words(1)}"),
            Result(f"d{turn}", at, f"c{turn}", "ok", f"{self._random.randrange(500)} passed"),
            reply,
        ]

        messages, changes = [], {}
        MessageReader(turn=turn, number=2 * turn).read(events, messages)
        FactReader().read(events, changes)
        session = Session(
            transcript=transcript,
            title=self._words(4),
            branch="main",
            started=at - timedelta(minutes=turn),
            updated=at,
            first_prompt=prompt.text,
            last_prompt=prompt.text,
            prompts=turn + 1,
            replies=turn + 1,
            calls=3 * (turn + 1),
        )
        snapshot = Snapshot(
            **self._header(thread),
            trigger="pause",
            session=session,
            git=GitState(branch="main", modified=(path,)),
            events=len(events),
            excerpt=make_excerpt(messages, changes),
        )
        self._write(snapshot)
        self._store.path_of(snapshot, codec.EVENTS_SUFFIX).write_bytes(codec.pack(codec.event_lines(events)))

    def _header(self, thread: str) -> dict:
        at = self._at = self._at + timedelta(seconds=1)
        return {"format": FORMAT, "id": record_id(at), "thread": thread, "author": self._author, "at": at}

    def _write(self, record: Record) -> None:
        path = self._store.path_of(record)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(codec.encode_record(record))

    def _words(self, count: int) -> str:
        return " ".join(self._random.choices(WORDS, cum_weights=_WEIGHTS, k=count))

    def _sentence(self, words: int) -> str:
        return f"{self._words(words).capitalize()}."
