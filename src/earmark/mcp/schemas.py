"""The MCP tools as a model is told of them. Every session pays for these words, so they are few."""

from earmark.notes.schema import FIELDS, Schema, text


def _object(*required: str, **properties: Schema) -> Schema:
    return {"type": "object", "properties": properties} | ({"required": list(required)} if required else {})


def _tool(name: str, description: str, schema: Schema, *, writes: bool = False) -> Schema:
    # Headless, Codex refuses a tool that writes unless it is neither destructive nor open to the world.
    hints = {"destructiveHint": False, "openWorldHint": False} if writes else {"readOnlyHint": True}
    return {"name": name, "description": description, "inputSchema": schema, "annotations": hints}


_THREAD = text("Only if the user names one")
_PART: Schema = {"type": "integer", "description": "If told"}
_FULL_NOTES = _object(**FIELDS) | {
    "description": "With goal, rules, stopped and next, they replace the conversation"
}
_SOME_NOTES = _object(drop=FIELDS["drop"]) | {
    "description": "Any keys of pause's notes",
    "additionalProperties": True,
}

TOOLS = [
    _tool(
        "pause",
        "Save this session for any agent to resume. The next agent gets your notes, not the conversation.",
        _object(thread=_THREAD, notes=_FULL_NOTES, hold=text("If asked: 2h, 15:30, indefinite")),
        writes=True,
    ),
    _tool(
        "resume",
        "Get the brief of earlier work, by default the newest.",
        _object(thread=_THREAD, budget={"type": "integer", "description": "Tokens, if asked"}, part=_PART),
        writes=True,
    ),
    _tool(
        "note",
        "Add to or correct this session's thread.",
        _object("notes", notes=_SOME_NOTES, thread=_THREAD),
        writes=True,
    ),
    _tool(
        "wrapup",
        "Merge a thread into one log.",
        _object("close", close={"type": "boolean", "description": "The user's answer"}, thread=_THREAD),
        writes=True,
    ),
    _tool("list", "List resumable work.", _object()),
    _tool(
        "show",
        "Show saved work whole.",
        _object(what=text("A thread or an id"), part=_PART),
    ),
    _tool("search", "Search notes and sessions.", _object("words", words=text("All must occur"))),
]
