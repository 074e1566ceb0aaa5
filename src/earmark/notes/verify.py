"""Checking an agent's notes against the events. Checks are exact, and never about meaning."""

import os
import re
from functools import cached_property

from msgspec.structs import replace

from earmark.conversation.calls import earmark_command
from earmark.conversation.contents import Contents, session_key
from earmark.git.run import ask_git
from earmark.model.events import Call, Result
from earmark.model.facts import File
from earmark.model.items import Item
from earmark.model.messages import Message
from earmark.model.text import one_line
from earmark.notes.matching import comparable
from earmark.project import Project

_QUOTED_PATH = r"`((?:[\w.~@\[\]-]*/)+[\w.-]*\w\.[a-zA-Z]\w{0,5})(?::\d+)?`"
_LETTER = r"[0-9a-z\u00df-\u00f6\u00f8-\u052f]"
"""Latin, Greek or Cyrillic: of a script that puts spaces between words."""
_ABOUT_THE_FUTURE = ("goal", "next", "task", "rule", "question")


class Verifier:
    def __init__(self, project: Project, contents: Contents) -> None:
        self._project, self._contents = project, contents
        self.failures: list[str] = []
        """A sentence for the writer on each check that failed."""

    def verify(self, item: Item) -> Item:
        """Return the note as it is to be stored: a rule as the user's if they said it, a path as doubted."""
        if item.kind == "rule":
            if self._user_said(item.text):
                return replace(item, source="user").with_details({"checked": "in a prompt"})
            self.failures.append(
                f'The user did not say "{one_line(item.text, 200)}" in these words, so it is shown as the '
                "agent's."
            )
        if unknown := [path for path in _paths_in(item) if not self._is_known(path)]:
            self.failures += [f"{path} is neither in the repository nor in the session." for path in unknown]
            return item.with_details({"unknown_paths": ", ".join(unknown)})
        return item

    def _user_said(self, rule: str) -> bool:
        words = comparable(rule).rstrip("!;:,")
        # Half a word is no quotation. Scripts without spaces have no such boundary.
        pattern = re.compile(rf"(?<!{_LETTER}){re.escape(words)}(?!{_LETTER})")
        return bool(words) and any(pattern.search(said) for said in self._users_words)

    def _is_known(self, path: str) -> bool:
        name = re.sub(r":[\d:,-]+$", "", path).removeprefix("./").removeprefix("~/").rstrip("/")
        if "\0" not in name and os.path.lexists(self._project.location.root / name):
            return True
        start, wildcard, _ = name.replace("\\", "/").partition("*")
        # The end of a longer path counts, but not a part of a longer name.
        pattern = re.compile(rf"(?<![\w-]){re.escape(start)}" + ("" if wildcard else r"(?![\w-])"), re.ASCII)
        touched = "\n".join(fact.path for fact in self._contents.facts if isinstance(fact, File))
        if pattern.search(touched.replace("\\", "/")) or pattern.search(self._tracked_files):
            return True
        return bool(pattern.search(self._session_text.replace("\\", "/")))

    @cached_property
    def _messages(self) -> list[Message]:
        return self._contents.conversation()

    @cached_property
    def _users_words(self) -> list[str]:
        own = [
            m
            for m in self._messages
            if m.is_users and m.role != "unknown" and m.author in self._project.own_authors
        ]
        return [comparable(text) for message in own for _, text in message.pieces]

    @cached_property
    def _session_text(self) -> str:
        """Without earmark's own calls and their answers, or notes would vouch for themselves."""
        texts = [m.text for m in self._messages if m.role != "aside" and not m.follows_pause]
        for session in {session_key(snapshot) for snapshot in self._contents.snapshots}:
            own_calls = set()
            for event in self._contents.events(session):
                if isinstance(event, Call) and earmark_command(event):
                    own_calls.add(event.id)
                elif isinstance(event, Call):
                    texts += [event.target, event.text]
                elif isinstance(event, Result) and event.call not in own_calls:
                    texts.append(event.text)
        return "\n".join(texts)

    @cached_property
    def _tracked_files(self) -> str:
        location = self._project.location
        return (ask_git(location.root, "ls-files", "-z") or "") if location.git_folder else ""


def _paths_in(item: Item) -> list[str]:
    if item.kind == "file":
        return [item.text]
    quoted = [] if item.kind in _ABOUT_THE_FUTURE else re.findall(_QUOTED_PATH, f"{item.text} {item.why}")
    return list(dict.fromkeys([*item.files, *quoted]))
