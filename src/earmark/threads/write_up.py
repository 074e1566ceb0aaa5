"""A thread as plain Markdown for people: what was wanted, done, decided and left.

Notes say what the work meant, and facts what was seen. The conversation is only ever quoted, as a quotation.
"""

import re
from collections.abc import Iterator
from datetime import datetime
from textwrap import indent, wrap
from typing import TypeVar

from earmark.conversation.contents import Contents
from earmark.conversation.items import describe_fact, message_item
from earmark.conversation.wording import flat_text
from earmark.model import facts as f
from earmark.model.items import SUPERSEDED, Item, Kind
from earmark.model.text import one_line
from earmark.notes.current import current_notes, current_todo_list, last_test_result
from earmark.project import Project

F = TypeVar("F", bound=f.Fact)

_COLUMNS = 80
_ROWS = 24
_ENTRY_LENGTH, _PROSE_LENGTH = 2 * _COLUMNS - 2, 4 * _COLUMNS - 2
_SHORTEST_REQUEST = 20
"""In bytes. A shorter prompt, such as "hello", does not say what was wanted."""
_FILES_NAMED = 4
_ENDINGS = {
    "question": "The agent asked a question, and has no answer.",
    "approval": "The agent is waiting for approval.",
    "limit": "The last turn did not finish.",
    "interrupted": "The last turn did not finish.",
    "cut-off": "The last turn did not finish.",
}
_FURTHER_NOTES: dict[Kind, str] = {
    "rule": "Rules",
    "discovery": "Found",
    "dead_end": "Dead ends",
    "file": "Key files",
    "environment": "Environment",
}


class WriteUp:
    """With `since`, only what was done and decided from that time on is told."""

    def __init__(self, project: Project, contents: Contents, *, since: datetime | None = None) -> None:
        self._contents = contents
        self._own_authors = project.own_authors
        self._caller = project.caller.key if project.caller else ""
        self._since = since
        self._notes = [note for note in current_notes(contents.items) if note.status != SUPERSEDED]
        self._is_short = False

    def short(self) -> str:
        """Return it on about one screen. What is left out is counted."""
        self._is_short = True
        sections = self._main_sections()
        blocks = []
        for heading, count in _entries_that_fit(sections).items():
            entries = sections[heading]
            part = f" ({count} of {len(entries):,})" if entries[count:] else ""
            blocks.append(_section(f"**{heading}**{part}\n", entries[:count]))
        return "\n\n".join([f"## {self._title()}", *filter(None, blocks)]) + "\n"

    def whole(self) -> str:
        """Return every note that holds, and the conversation that none covers."""
        self._is_short = False
        sections = self._main_sections()
        sections |= {heading: self._noted(kind) for kind, heading in _FURTHER_NOTES.items()}
        sections["Other notes"] = self._noted("remark", "report", "command", "document", "extra")
        blocks = [_section(f"## {heading}\n\n", entries) for heading, entries in sections.items()]
        if conversation := "\n\n".join(self._conversation()):
            blocks += ["## Conversation that no notes cover", conversation]
        return "\n\n".join([f"# {self._title()}", *filter(None, blocks)]) + "\n"

    def rules(self) -> list[Item]:
        return [note for note in self._notes if note.kind == "rule"]

    def describe(self, note: Item, lead: str = "") -> str:
        """Return a note on one line, with its reason and whose it is."""
        remarks = {
            "": note.details.get("about") or note.details.get("role", ""),
            "blocked by ": note.details.get("blocked_by", ""),
            "why: ": note.why,
            "evidence: ": note.details.get("evidence", ""),
            "rejected: ": "" if self._is_short else "; ".join(note.rejected),
        }
        length = _PROSE_LENGTH if note.kind in ("goal", "summary", "rule") else _ENTRY_LENGTH
        text = self._cut(lead + note.text, length)
        for label, remark in remarks.items():
            longer = one_line(f"{text.removesuffix('.')} ({label}{remark.removesuffix('.')})")
            if remark and (len(longer) <= length or not self._is_short):
                text = longer
        if note.kind == "rule" and note.source != "user":
            text += " (imported)" if note.source == "import" else " (in the agent's words)"
        colleague = note.colleague(self._own_authors)
        return f"{text} (from {colleague})" if colleague else text

    def _title(self) -> str:
        thread = self._contents.thread
        own_titles = [session.title for session in thread.sessions if session.title]
        return one_line(thread.title or next(iter(own_titles), thread.name), _COLUMNS - 3)

    def _main_sections(self) -> dict[str, list[str]]:
        """Return each section's entries, the most telling first."""
        when = " in the latest session" if self._since else ""
        return {
            "Wanted": self._noted("goal") or self._first_request(),
            f"Done{when}": list(self._done()),
            f"Decided{when}": list(self._decided()),
            "Left": list(self._left()),
        }

    def _first_request(self) -> list[str]:
        """Quote the first prompt. If that is a word or two, the next ones follow it."""
        messages = self._contents.uncovered()
        if any(map(self._contents.is_covered, self._contents.snapshots)):
            messages = self._contents.conversation()
        prompts = [message for message in messages if message.role == "prompt"][:3]
        quotes: list[str] = []
        for prompt in prompts:
            if len("".join(quotes).encode()) < _SHORTEST_REQUEST and prompt.author == prompts[0].author:
                quotes.append(flat_text(prompt, message_item(prompt).text))
        if not any(quotes):
            return []
        colleague = message_item(prompts[0]).colleague(self._own_authors)
        said = ", then ".join(f'"{self._cut(quote, 3 * _COLUMNS)}"' for quote in quotes if quote)
        return [f"First request{colleague and ', from '}{colleague}: {said}"]

    def _done(self) -> Iterator[str]:
        notes = [note for note in self._notes if self._is_recent(note.at)]
        summaries = [self.describe(note) for note in notes if note.kind == "summary"]
        yield from summaries
        tasks = [note for note in notes if note.kind == "task" and note.status == "done"]
        yield from map(self.describe, tasks)
        if any(run.result for run in self._facts(f.TestRun)[-1:]):
            yield one_line(last_test_result(self._contents))
        if not (summaries and self._is_short and not self._contents.uncovered()):
            yield from self._facts_of_work()

    def _facts_of_work(self) -> Iterator[str]:
        """Yield pull requests, commits, files and ticked steps. A summary stands in for these."""
        requests = {request.number: request for request in self._facts(f.PullRequest)}.values()
        yield from (self._cut(describe_fact(request)) for request in reversed(requests))
        titles = {request.title for request in requests} | {""}
        subjects = dict.fromkeys(commit.subject for commit in reversed(self._facts(f.Committed)))
        yield from (self._cut(f"Committed: {subject}") for subject in subjects if subject not in titles)
        if changed := self._changed_files():
            yield changed
        for todo in current_todo_list(self._contents):
            if todo.status == "done" and self._is_recent(todo.at):
                yield self._cut(f"Ticked off: {todo.text}")

    def _changed_files(self) -> str:
        """Name the project's files that the agent's tools changed, the latest first."""
        files = [file for file in self._facts(f.File) if file.change != "read" and file.path[0] not in "/~"]
        paths = list(dict.fromkeys(one_line(file.path) for file in reversed(files)))
        named = paths[:_FILES_NAMED] if self._is_short else paths
        if self._is_short and len(", ".join(named)) > _ENTRY_LENGTH - 30:
            named = list(dict.fromkeys(path.rpartition("/")[2] for path in named))
        # A session keeps only its latest files, so a count could be wrong.
        others = " and other files" if len(named) < len(paths) else ""
        return f"Changed {', '.join(f'`{path}`' for path in named)}{others}" if paths else ""

    def _decided(self) -> Iterator[str]:
        decisions = [note for note in self._notes if note.kind == "decision" and self._is_recent(note.at)]
        if self._is_short:
            # The latest notes come first. Those that were written together have the most important first.
            written = {note.event: note.at for note in decisions}
            decisions.sort(key=lambda note: written[note.event], reverse=True)
        yield from map(self.describe, decisions)
        if decisions and self._is_short:
            return
        for plan in self._facts(f.WrittenPlan)[-1:]:
            if plan.verdict == "approved":
                yield self._cut(f"Approved the plan: {plan.title}")
        # A later answer may reverse an earlier one, so the latest comes first.
        for answer in reversed(self._facts(f.Answered)):
            question = self._cut(answer.question, _ENTRY_LENGTH * 2 // 3)
            yield f'Asked "{question}", and answered "{self._cut(answer.text, _COLUMNS)}"'

    def _left(self) -> Iterator[str]:
        yield from self._noted("blocker", lead="Blocked: ")
        yield from self._dated("next", "", "Planned before the latest turns: ")
        tasks = [note for note in self._notes if note.kind == "task" and note.status != "done"]
        yield from map(self.describe, tasks)
        yield from self._noted("question", lead="Question: ")
        yield from self._dated("stopped", "Stopped: ", "Stopped before the latest turns: ")
        session = self._contents.thread.last_session
        # An agent is in mid-turn whenever it saves notes or runs this.
        is_news = session and session.key != self._caller and self._contents.uncovered()
        if session and is_news and session.ending in _ENDINGS:
            yield _ENDINGS[session.ending]
        for todo in current_todo_list(self._contents):
            if todo.status != "done":
                yield self._cut(f"On the agent's list: {todo.text}")

    def _conversation(self) -> Iterator[str]:
        for message in self._contents.uncovered():
            if message.role in ("prompt", "reply"):
                item = message_item(message)
                speaker = (item.colleague(self._own_authors) or "User") if message.is_users else "Agent"
                cut = ", in part" if message.size < message.length else ""
                yield f"**{speaker}{cut}:**\n{indent(item.text, '> ', lambda _: True)}"

    def _noted(self, *kinds: Kind, lead: str = "") -> list[str]:
        return [self.describe(note, lead) for note in self._notes if note.kind in kinds]

    def _dated(self, kind: Kind, lead: str, lead_if_outdated: str) -> Iterator[str]:
        """Yield the notes of a kind that work overtakes, and say where it may have."""
        said = [one for one in self._contents.uncovered() if one.role != "aside" and not one.follows_pause]
        last_said = max((message.at for message in said), default=None)
        for note in self._notes:
            if note.kind == kind:
                yield self.describe(note, lead_if_outdated if last_said and note.at < last_said else lead)

    def _facts(self, kind: type[F]) -> list[F]:
        return [fact for fact in self._contents.facts if isinstance(fact, kind) and self._is_recent(fact.at)]

    def _is_recent(self, at: datetime) -> bool:
        return not self._since or at >= self._since

    def _cut(self, text: str, length: int = _ENTRY_LENGTH) -> str:
        """Return the text on one line. In a short write-up, a long one ends after a sentence or a word."""
        line = one_line(text)
        if not self._is_short or len(line) <= length:
            return line
        start = line[: length - 1]
        for boundary in (r"(?<=[.!?]) |(?<=[。！？])", " "):
            if ends := [end.start() for end in re.finditer(boundary, start) if end.start() > length // 2]:
                return f"{start[: ends[-1]]} …"
        return f"{start}…"


def _entries_that_fit(sections: dict[str, list[str]]) -> dict[str, int]:
    """Return how many entries each section keeps. The sections take turns, so none crowds another out."""
    counts = dict.fromkeys(sections, 0)
    rows = 1 + 2 * sum(map(bool, sections.values()))  # The title, and each heading with its blank line.
    for position in range(_ROWS):
        for heading, entries in sections.items():
            if counts[heading] == position < len(entries):
                needed = len(wrap(f"- {entries[position]}", _COLUMNS))
                if position == 0 or rows + needed <= _ROWS:
                    counts[heading] += 1
                    rows += needed
    return counts


def _section(heading: str, entries: list[str]) -> str:
    return heading + "\n".join(f"- {entry}" for entry in entries) if entries else ""
