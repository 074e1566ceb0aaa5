"""Checking that a note's text is kept before the note is removed."""

import re

from earmark.layouts.onebrain import notes
from earmark.model.items import Item
from earmark.redact import redact

_LIST_MARK = re.compile(r"^(?:[-*+]|\d+[.)])\s+(?:\[.\]\s+)?")


class KeptText:
    """The text of a log, and of the thread's items, some of which a log leaves out as replaced."""

    def __init__(self, log: str, items: list[Item]) -> None:
        texts = [" ".join([item.text, item.why, *item.rejected, *item.details.values()]) for item in items]
        self._log_lines = {line.strip() for line in log.splitlines()}
        self._passages = [_words(text) for text in (*self._log_lines, *texts)]

    def has_all_of(self, note: str) -> bool:
        text = notes.own_text(note)
        if redact(text) != text:
            return False
        is_code = False
        for line in map(str.strip, text.splitlines()):
            if line.startswith(("```", "~~~")):
                is_code = not is_code
            elif not self._has(line, exactly=is_code or line.count("|") > 1):
                return False
        return True

    def _has(self, line: str, *, exactly: bool) -> bool:
        """Return whether the log has the line.

        Code and a table's row must be there as they are. Prose may have been wrapped or labelled anew.
        """
        if line in self._log_lines:
            return True
        words = _words(_LIST_MARK.sub("", line))
        return not exactly and any(words <= passage for passage in self._passages)


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", text.casefold()))
