"""Commands in any order, checked against a model that is a few dicts."""

import shutil
import tempfile
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from earmark.store.masks import MASK
from tests.stress.processes import THOROUGH
from tests.support import Earmark, holding
from tests.transcripts import start

PICK = st.integers(0, 20)


@dataclass
class Thread:
    rules: set = field(default_factory=set)
    queue: list = field(default_factory=list)
    status: str = "active"
    held: bool = False


@dataclass
class Session:
    transcript: object
    thread: Thread | None = None
    unsaved: set = field(default_factory=set)


class Workflows(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp(dir="."))
        self.threads, self.sessions, self.numbers = {}, [], count()

    def run(self, *arguments):
        return Earmark().json("-C", self.folder, *arguments)

    def word(self):
        return f"zone{next(self.numbers)}x"

    def thread(self, pick):
        return sorted(self.threads.items())[pick % len(self.threads)]

    def catch_up(self, thread):
        for session in self.sessions:
            if session.thread is thread:
                thread.rules |= session.unsaved
                session.unsaved = set()

    @rule(pick=PICK, agent=st.sampled_from(["claude", "codex", "gemini", "opencode", None, None]))
    def work(self, pick, agent):
        if agent or not self.sessions:
            self.sessions.append(Session(start(agent or "claude", self.folder.absolute())))
        session = self.sessions[-1 if agent else pick % len(self.sessions)]
        session.unsaved.add(words := f"Never touch {self.word()}.")
        session.transcript.prompt(words).reply("Understood.")

    @precondition(lambda self: any(session.unsaved for session in self.sessions))
    @rule(pick=PICK, to=st.none() | PICK, hold=st.booleans(), status=st.sampled_from(["active", "parked"]))
    def pause(self, pick, to, hold, status):
        waiting = [session for session in self.sessions if session.unsaved]
        session = waiting[pick % len(waiting)]
        name = self.thread(to)[0] if to is not None and self.threads else self.word()
        flags = ["--status", status, *(["--for", "2h"] if hold else [])]
        self.run("pause", name, "--session", session.transcript.id, *flags)
        thread = session.thread = self.threads.setdefault(name, Thread())
        thread.rules |= session.unsaved
        thread.status, thread.held, session.unsaved = status, thread.held or hold, set()

    @precondition(lambda self: self.threads)
    @rule(pick=PICK)
    def note(self, pick):
        name, thread = self.thread(pick)
        thread.rules.add(words := f"Keep {self.word()} short.")
        self.run("note", "rule", words, "--thread", name)

    @precondition(lambda self: self.threads)
    @rule(pick=PICK)
    def send(self, pick):
        name, thread = self.thread(pick)
        thread.queue.append(f"Look at {self.word()}")
        self.run("send", name, thread.queue[-1])

    @precondition(lambda self: self.threads)
    @rule(pick=PICK)
    def resume(self, pick):
        name, thread = self.thread(pick)
        self.catch_up(thread)
        brief = self.run("resume", name)["brief"]
        assert all(words in brief for words in thread.rules)
        assert [line for line in brief.splitlines() if line.startswith("Look at")] == thread.queue
        thread.queue, thread.held, thread.status = [], False, "active"

    @precondition(lambda self: any(thread.rules for thread in self.threads.values()))
    @rule(pick=PICK, purge=st.booleans())
    def forget(self, pick, purge):
        rules = sorted((words, name) for name, thread in self.threads.items() for words in thread.rules)
        words, name = rules[pick % len(rules)]
        self.run("forget", "--match", words, "--thread", name, *(["--purge"] if purge else []))
        self.catch_up(self.threads[name])
        self.threads[name].rules.remove(words)
        assert not purge or not holding(self.folder, words)

    @precondition(lambda self: self.threads)
    @rule(pick=PICK)
    def rename(self, pick):
        name, new = self.thread(pick)[0], self.word()
        self.run("move", name, new)
        self.threads[new] = self.threads.pop(name)

    @precondition(lambda self: len(self.threads) > 1)
    @rule(first=PICK, second=PICK)
    def merge(self, first, second):
        old = self.threads.pop(name := self.thread(first)[0])
        target, new = self.thread(second)
        self.run("move", name, target, "--merge")
        new.rules |= old.rules
        new.queue = sorted(new.queue + old.queue, key=lambda message: int(message[len("Look at zone") : -1]))
        new.held |= old.held
        for session in self.sessions:
            session.thread = new if session.thread is old else session.thread

    @rule()
    def delete_the_caches(self):
        shutil.rmtree(self.folder / ".earmark" / "cache", ignore_errors=True)

    @invariant()
    def agrees(self):
        listed = {
            row["thread"]: (row["status"], row["held"], row["queued"]) for row in self.run("list", "--all")
        }
        assert listed == {name: (t.status, t.held, len(t.queue)) for name, t in self.threads.items()}
        for name, thread in self.threads.items():
            items = self.run("show", name)["items"]
            said = [item["text"] for item in items if item["kind"] in ("rule", "remark")]
            # A delivered message joins the conversation, and a purge leaves its mask there.
            rules = [text for text in said if not text.startswith(("Look at", MASK))]
            assert sorted(rules) == sorted(thread.rules)


def test_the_workflows_agree_with_the_model():
    run_state_machine_as_test(
        Workflows, settings=settings(max_examples=100 if THOROUGH else 3, stateful_step_count=25)
    )
