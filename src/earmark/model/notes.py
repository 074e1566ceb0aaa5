"""What an agent or a person writes down on purpose."""

from typing import Literal, get_args

import msgspec
from msgspec import Struct

from earmark.model.errors import EarmarkError
from earmark.model.items import TaskStatus
from earmark.model.limits import NOTES_BYTES, refuse_above
from earmark.model.text import one_line

Confidence = Literal["high", "medium", "low"]
Reversibility = Literal["easily reversible", "costly to reverse", "irreversible"]
NoteKind = Literal[
    "goal",
    "summary",
    "stopped",
    "next",
    "rule",
    "question",
    "blocker",
    "dead_end",
    "environment",
    "file",
    "decision",
    "discovery",
    "task",
]

_FIXED_WORDS = {"confidence": Confidence, "reversibility": Reversibility, "status": TaskStatus}
_NEEDED = ("text", "path")
_SYNONYMS = {"pending": "not-started", "todo": "not-started", "completed": "done"}
_LISTS = ("next", "rules", "questions", "blockers", "dead_ends", "environment", "drop")
_KEYS = {"discovery": "discoveries", "dead_end": "dead_ends", "next": "next", "environment": "environment"}


class _Note(Struct, frozen=True, forbid_unknown_fields=True):
    pass


class RuleNote(_Note, frozen=True):
    text: str
    about: str = ""


class FileNote(_Note, frozen=True):
    path: str
    role: str = ""


class DecisionNote(_Note, frozen=True):
    text: str
    why: str = ""
    rejected: list[str] = []
    confidence: Confidence | None = None
    reversibility: Reversibility | None = None
    supersedes: str = ""


class DiscoveryNote(_Note, frozen=True):
    text: str
    evidence: str = ""
    impact: str = ""


class TaskNote(_Note, frozen=True):
    text: str
    status: TaskStatus | None = None
    blocked_by: str = ""
    due: str = ""
    tags: list[str] = []
    files: list[str] = []


class Notes(_Note, frozen=True):
    """For the lists that full notes replace, None means that the key was left out."""

    title: str = ""
    goal: str = ""
    summary: str = ""
    stopped: str = ""
    next: list[str] | None = None
    rules: list[RuleNote | str] | None = None
    questions: list[str] | None = None
    blockers: list[str] | None = None
    dead_ends: list[str] = []
    environment: list[str] = []
    drop: list[str] = []
    files: list[FileNote | str] = []
    decisions: list[DecisionNote | str] = []
    discoveries: list[DiscoveryNote | str] = []
    tasks: list[TaskNote | str] | None = None

    @property
    def missing_keys(self) -> list[str]:
        """The keys that they lack to be full notes, which stand in for the conversation."""
        given = {"goal": self.goal.strip(), "rules": self.rules is not None}
        given |= {"stopped": self.stopped.strip(), "next": self.next is not None}
        return [key for key, is_given in given.items() if not is_given]

    @property
    def is_full(self) -> bool:
        return not self.missing_keys

    @property
    def is_empty(self) -> bool:
        return not any(msgspec.structs.astuple(self))


def single_note(kind: NoteKind, text: str, facts: dict[str, object], why: str = "") -> Notes:
    """Return notes with one entry. `facts` are the fields that only decisions and tasks have."""
    refuse_above(NOTES_BYTES, len(text.encode(errors="replace")), "The note")
    if not text.strip():
        raise EarmarkError("The note is empty", way_out="Give its text")
    fields = {"decision": DecisionNote.__struct_fields__, "task": TaskNote.__struct_fields__}.get(kind, ())
    if unfit := [name for name in facts if name not in fields]:
        raise EarmarkError(f"A {kind} has no {', '.join(unfit)}", way_out="Leave that out")
    entry: object = f"{text.rstrip()} ({why.strip()})" if why else text
    if reason := {"decision": "why", "discovery": "evidence", "file": "role"}.get(kind):
        entry = {"path" if kind == "file" else "text": text, reason: why, **facts}
    elif kind == "task":
        entry = {"text": entry, **facts}
    if kind in ("goal", "summary", "stopped"):
        return notes_from({kind: entry})
    return notes_from({_KEYS.get(kind, f"{kind}s"): [entry]})


def notes_from(document: object) -> Notes:
    try:
        return msgspec.convert(_tidy(document), Notes)
    except msgspec.ValidationError as error:
        cause = one_line(str(error), 200).replace("`$.", "`").replace(" - at ", " at ")
        words = get_args(_FIXED_WORDS.get(str(error).rstrip("`").rpartition(".")[2]))
        way_out = f"Use one of {', '.join(words)}" if words else "See `earmark pause --help`"
        raise EarmarkError(f"The notes are malformed: {cause}", way_out=way_out) from error


def _tidy(value: object, key: str = "") -> object:
    """Normalise the spelling of keys and fixed words, and drop values that are null or empty."""
    if isinstance(value, dict):
        names = {
            str(name).strip().lower().replace("-", "_").replace(" ", "_"): inner
            for name, inner in value.items()
        }
        return {
            n: _tidy(inner, n)
            for n, inner in names.items()
            if inner is not None and (inner != "" or n in _NEEDED)
        }
    if isinstance(value, str) and key in _LISTS:
        return [value]
    if isinstance(value, list | tuple):
        return [_tidy(inner) for inner in value]
    if isinstance(value, str) and key in _FIXED_WORDS:
        words = value.lower().rstrip(". ").replace("_", " ").replace("-", " ").split()
        return _SYNONYMS.get(" ".join(words)) or ("-" if key == "status" else " ").join(words)
    return value
