"""The MCP tools as a model is told of them. Every session pays for these words, so they are few."""

from typing import Any, get_args

from earmark.model.notes import Confidence, Reversibility, TaskStatus

Schema = dict[str, Any]

_TEXT: Schema = {"type": "string"}
_TEXTS: Schema = {"type": "array", "items": _TEXT}


def _object(*required: str, **properties: Schema) -> Schema:
    return {"type": "object", "properties": properties} | ({"required": list(required)} if required else {})


def _objects(**properties: Schema) -> Schema:
    return {"type": "array", "items": _object(**properties)}


def _one_of(words: object) -> Schema:
    return {"type": "string", "enum": list(get_args(words))}


def _tool(name: str, description: str, schema: Schema, *, writes: bool = False) -> Schema:
    # Headless, Codex refuses a tool that writes unless it is neither destructive nor open to the world.
    hints = {"destructiveHint": False, "openWorldHint": False} if writes else {"readOnlyHint": True}
    return {"name": name, "description": description, "inputSchema": schema, "annotations": hints}


_NOTES = _object(
    goal=_TEXT,
    summary=_TEXT,
    stopped=_TEXT,
    next=_TEXTS,
    rules=_TEXTS,
    questions=_TEXTS,
    blockers=_TEXTS,
    dead_ends=_TEXTS,
    environment=_TEXTS,
    drop=_TEXTS | {"description": "Items to retract: ids, or words quoted from the brief"},
    files=_objects(path=_TEXT, role=_TEXT),
    decisions=_objects(
        text=_TEXT,
        why=_TEXT,
        rejected=_TEXTS,
        confidence=_one_of(Confidence),
        reversibility=_one_of(Reversibility),
        supersedes=_TEXT,
    ),
    discoveries=_objects(text=_TEXT, evidence=_TEXT, impact=_TEXT),
    tasks=_objects(text=_TEXT, status=_one_of(TaskStatus), blocked_by=_TEXT),
)

TOOLS = [
    _tool(
        "pause",
        "Save this session, to resume later in any agent. It reads the transcript; "
        "note what that cannot show. Give thread only if the user names one.",
        _object(thread=_TEXT, notes=_NOTES),
        writes=True,
    ),
    _tool(
        "resume",
        "Take up earlier work and get its brief. Omit thread for the newest work here.",
        _object(thread=_TEXT),
        writes=True,
    ),
    _tool(
        "note",
        "Add to or correct this session's thread.",
        _object(
            "notes",
            notes=_object(drop=_TEXTS, rules=_TEXTS, next=_TEXTS, stopped=_TEXT, goal=_TEXT)
            | {"description": "Takes any key of pause's notes", "additionalProperties": True},
            thread=_TEXT,
        ),
        writes=True,
    ),
    _tool("list", "List the work that can be resumed.", _object()),
    _tool("show", "Show a thread's items, or one item or document in full by its id.", _object(what=_TEXT)),
]
