"""Plans that an agent writes to a file before it asks for approval.

The file may have changed or gone since, so its text is rebuilt from the calls that wrote it.
"""

import re
from collections.abc import Iterable

from msgspec import Raw, Struct

from earmark.agents.decoding import decode, digest
from earmark.agents.reading import MAX_REMEMBERED
from earmark.model.events import Action


class PlanFile(Struct, omit_defaults=True):
    path: str = ""
    """The digest of its name."""
    calls: list[tuple[str, int]] = []
    """The last call that wrote it whole and each edit since, as a message and a position in that."""

    def track(self, action: Action, path: str, message: str, position: int) -> None:
        """Remember a call that succeeded, if it wrote a plan file or edited the current one."""
        if action not in ("create", "edit"):
            return
        name = re.search(r"plans[\\/]([^\\/]+\.md)$", path)
        if not name:
            return
        if action == "create":
            self.path = digest(name[1])
            self.calls = [(message, position)]
        elif self.path == digest(name[1]) and len(self.calls) < MAX_REMEMBERED:
            self.calls.append((message, position))


class _Change(Struct):
    content: str | None = None
    old_string: str = ""
    new_string: str = ""
    oldString: str = ""
    newString: str = ""


def rebuild_plan(call_arguments: Iterable[Raw]) -> str:
    """Return the text that these writes and edits left in the file."""
    text = ""
    for arguments in call_arguments:
        change = decode(arguments, _Change) or _Change()
        if change.content is not None:
            text = change.content
        elif old := change.old_string or change.oldString:
            text = text.replace(old, change.new_string or change.newString)
    return text.strip()
