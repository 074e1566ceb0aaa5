"""The notes object as a model is told of it. Every session pays for these words, so they are few."""

from typing import Any, get_args

from earmark.model.items import TaskStatus
from earmark.model.notes import Confidence, Reversibility

Schema = dict[str, Any]


def text(description: str) -> Schema:
    return {"type": "string", "description": description}


def _texts(description: str) -> Schema:
    return {"type": "array", "items": {"type": "string"}, "description": description}


def _objects(description: str, **properties: Schema) -> Schema:
    return {
        "type": "array",
        "items": {"type": "object", "properties": properties},
        "description": description,
    }


def _one_of(words: object, description: str) -> Schema:
    return text(description) | {"enum": list(get_args(words))}


FIELDS: dict[str, Schema] = {
    "title": text("The work, in 3 to 6 words"),
    "goal": text("What the user wants now, and what for"),
    "rules": _objects(
        "Every standing instruction or preference of the user's; [] if none",
        text=text("Their exact words"),
        about=text("Context, if unclear"),
    ),
    "summary": text("What is done, with names, numbers, commits and PRs"),
    "stopped": text("The real state: what is half done, failing, untested, unpushed"),
    "next": _texts("Concrete steps, the first first; [] if none"),
    "questions": _texts("All that still await the user; [] closes earlier ones"),
    "blockers": _texts("All that still block the work; [] closes earlier ones"),
    "tasks": _objects(
        "All open work beyond next; [] closes earlier ones",
        text=text("The work"),
        status=_one_of(TaskStatus, "Its state"),
    ),
    "decisions": _objects(
        "Choices that stand",
        text=text("What was chosen"),
        why=text("The reason"),
        rejected=_texts("Options turned down"),
        confidence=_one_of(Confidence, "If known"),
        reversibility=_one_of(Reversibility, "If known"),
        supersedes=text("DEC label that it reverses"),
    ),
    "discoveries": _texts("Causes and constraints that took work to find"),
    "dead_ends": _texts("What was tried, and why it failed"),
    "environment": _texts("Commands and set-up that the work needs"),
    "files": _objects("The key files", path=text("Exact path"), role=text("Why it matters")),
    "drop": _texts("Ids or quoted words of what no longer holds"),
}
