"""Plans that an agent writes to a file before it asks for approval.

The file may have changed or gone since, so its text is rebuilt from the calls that wrote it.
"""

import re
from collections.abc import Iterable

from msgspec import Raw, Struct

from earmark.agents.decoding import decode, digest
from earmark.agents.reading import REMEMBERED
from earmark.model.events import Action


class PlanFile(Struct, omit_defaults=True):
    path: str = ""
    """Its digest."""
    calls: list[tuple[str, int]] = []
    """The message, and the place in it, of the last whole write and of each edit since."""

    def note(self, action: Action, path: str, message: str, number: int) -> None:
        """Call it for each call that succeeded."""
        if action in ("create", "edit") and (found := re.search(r"plans[\\/]([^\\/]+\.md)$", path)):
            if action == "create":
                self.path, self.calls = digest(found[1]), [(message, number)]
            elif self.path == digest(found[1]) and len(self.calls) < REMEMBERED:
                self.calls.append((message, number))


class _Change(Struct):
    content: str | None = None
    old_string: str = ""
    new_string: str = ""
    oldString: str = ""
    newString: str = ""


def plan_text(arguments: Iterable[Raw]) -> str:
    text = ""
    for change in filter(None, (decode(given, _Change) for given in arguments)):
        if change.content is not None:
            text = change.content
        elif old := change.old_string or change.oldString:
            text = text.replace(old, change.new_string or change.newString)
    return text.strip()
