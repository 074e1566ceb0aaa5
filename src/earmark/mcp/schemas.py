"""The MCP tools as a model is told of them. Every session pays for these words, so they are few."""

from typing import Any, get_args

from earmark.model.notes import Confidence, Reversibility

Schema = dict[str, Any]

_TEXT: Schema = {"type": "string"}
_TEXTS: Schema = {"type": "array", "items": _TEXT}


def _object(*required: str, **properties: Schema) -> Schema:
    return {"type": "object", "properties": properties} | ({"required": list(required)} if required else {})


def _one_of(words: object) -> Schema:
    return {"type": "string", "enum": list(get_args(words))}


def _tool(name: str, description: str, schema: Schema, *, writes: bool = False) -> Schema:
    # Headless, Codex refuses a tool that writes unless it is neither destructive nor open to the world.
    hints = {"destructiveHint": False, "openWorldHint": False} if writes else {"readOnlyHint": True}
    return {"name": name, "description": description, "inputSchema": schema, "annotations": hints}


_DECISION = _object(
    text=_TEXT,
    why=_TEXT,
    rejected=_TEXTS,
    confidence=_one_of(Confidence),
    reversibility=_one_of(Reversibility),
    supersedes=_TEXT,
)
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
    files=_TEXTS,
    decisions={"type": "array", "items": _DECISION},
    discoveries=_TEXTS,
    tasks=_TEXTS,
)

TOOLS = [
    _tool(
        "pause",
        "Save this session for any agent to resume. Note what its transcript cannot show.",
        _object(thread=_TEXT, notes=_NOTES, hold=_TEXT | {"description": "If asked: 2h, 15:30, indefinite"}),
        writes=True,
    ),
    _tool(
        "resume",
        "Get the brief of earlier work, by default the newest.",
        _object(thread=_TEXT),
        writes=True,
    ),
    _tool(
        "note",
        "Add to or correct this session's thread.",
        _object(
            "notes",
            notes=_object(drop=_TEXTS | {"description": "Item ids, or quoted words"})
            | {"description": "Also any key of pause's notes", "additionalProperties": True},
            thread=_TEXT,
        ),
        writes=True,
    ),
    _tool(
        "wrapup",
        "Merge a thread into one log.",
        _object("close", close={"type": "boolean"}, thread=_TEXT),
        writes=True,
    ),
    _tool("list", "List resumable work.", _object()),
    _tool("show", "Show a thread, or an item or document by id.", _object(what=_TEXT)),
    _tool("search", "Search saved work and dialogue.", _object("words", words=_TEXT)),
]
