"""The files that the work changed, read or spoke of."""

import re

from msgspec.structs import replace

from earmark.capture.state import Ledger, remember
from earmark.model.events import Call, Event, Prompt, Reply

CHANGES = {"create": "new", "edit": "edited", "delete": "deleted"}
MENTIONED = "mentioned"

_FILES = 300
_NAMED = 30
_SCRATCH = (
    r"(?:/private)?/(?:tmp|dev|var/folders|var/tmp)/|.*\\AppData\\Local\\Temp\\"
    r"|~/\.\w+/(?:plans|projects|tmp)/"
)
_HOME = r"^(?:/Users|/home)/[^/]+/|^/root/"
# In backticks, as a link's target, or after an @.
_PATH = re.compile(r"(?:`|\]\(|@)((?:[\w.~@\[\]-]*/)+[\w.-]*\w\.[a-zA-Z]\w{0,5})(?![\w/-])")


def short_path(path: str, cwd: str) -> str:
    root = cwd.rstrip("/\\")
    if root and path.startswith(root) and path[len(root) : len(root) + 1] in ("/", "\\"):
        return path[len(root) + 1 :]
    return re.sub(_HOME, "~/", path) if path.startswith("/") else path.removeprefix("./")


def file_name(path: str) -> str:
    return path.replace("\\", "/").rpartition("/")[2]


def capture_change(ledger: Ledger, event: Event, target: str, change: str, place: int = 0) -> str:
    """Returns the path as the brief shows it, or nothing for a scratch file."""
    state = ledger.state
    path = short_path(target, state.cwd)
    if not path or _is_scratch(path):
        return ""
    known = state.files.get(path)
    if known and known.status == "new" and change == "deleted":
        ledger.remove(state.files.pop(path))
        state.uncommitted.pop(path, None)
        state.turn.edits.pop(path, None)
        return ""
    if known:
        status = known.status if known.status in ("new", "edited") and change != "deleted" else change
        item = ledger.put(replace(known, at=event.at, status=status, weight=known.weight + 1))
    else:
        item = ledger.add(event, "file", "tool", path, (place, place + 1), status=change, weight=1.0)
    remember(state.files, path, item, _FILES)
    remember(state.turn.edits, path, True, _NAMED)
    state.turn.mended = True
    if path[0] not in "/~":
        remember(state.uncommitted, path, True, _NAMED)
        if state.tests and not state.tests.status and not path.endswith((".md", ".txt")):
            state.tests = ledger.put(replace(state.tests, status="stale"))
    return path


def capture_read(ledger: Ledger, call: Call) -> None:
    """A file that was read counts as less than one that was spoken of."""
    path = short_path(call.target, ledger.state.cwd)
    if "." in file_name(path) and path[0] not in "/~" and path not in ledger.state.seen:
        remember(ledger.state.seen, path, 1, _FILES)
        ledger.add(call, "file", "tool", path, status=MENTIONED, weight=0.4)


def capture_mentions(ledger: Ledger, event: Prompt | Reply) -> None:
    """Each mention is an item of its own; the brief counts them."""
    seen: set[str] = set()
    for mention in _PATH.finditer(event.text[:20_000]) if "/" in event.text else ():
        path = short_path(mention[1], ledger.state.cwd)
        if path not in seen and len(seen) < 12 and not _is_scratch(path):
            seen.add(path)
            ledger.add(event, "file", "tool", path, mention.span(1), status=MENTIONED, weight=1.0)


def _is_scratch(path: str) -> bool:
    return (path[0] in "/~" or ":" in path) and bool(re.match(_SCRATCH, path))
