"""Conversations for tests: as events with no transcript, and an agent's calls from inside a session."""

import json
import os
from datetime import UTC, datetime, timedelta
from pathlib import Path
from unittest.mock import patch

from earmark.brief.build import count_turns
from earmark.brief.input import BriefInput, Size
from earmark.brief.render import render
from earmark.config import user_file
from earmark.conversation.messages import MessageReader
from earmark.mcp.calls import call_tool
from earmark.model.events import Call, Context, Prompt, Reply, Result
from earmark.sessions.clean import clean_events
from tests.transcripts import start

START = datetime(2026, 3, 2, 12, tzinfo=UTC)
FULL_NOTES = {"goal": "Match the invoices.", "rules": [], "stopped": "Half way.", "next": ["Round refunds."]}
_VARIABLES = {"claude": "CLAUDE_CODE_SESSION_ID", "codex": "CODEX_THREAD_ID", "gemini": "GEMINI_SESSION_ID"}


class Dialogue:
    """Each step is ten seconds after the last."""

    def __init__(self):
        self.at, self.events = START, []
        self.add(Context, cwd="/shop", branch="main")

    def add(self, shape, *fields, **named):
        self.at += timedelta(seconds=10)
        self.events.append(shape(str(len(self.events)), self.at, *fields, **named))
        return self

    def user(self, text, **named):
        return self.add(Prompt, text, **named)

    def agent(self, text):
        return self.add(Reply, text)

    def call(self, action, target, **named):
        return self.add(Call, action, named.pop("tool", action), target, **named)

    def result(self, outcome="ok", text=""):
        return self.add(Result, self.events[-1].id, outcome, text)

    def run(self, command, output="", outcome="ok"):
        return self.call("run", command).result(outcome, output)

    def edit(self, path):
        return self.call("edit", f"/shop/{path}").result()

    def brief(self, budget=None, *, max_bytes=None, **fields):
        messages = []
        MessageReader().read(clean_events(self.events), messages)
        fields = {"name": "vat", "now": self.at + timedelta(days=2), **fields}
        given = BriefInput(messages=messages, uncovered=count_turns(messages), **fields)
        return render(given, Size(budget=budget, max_bytes=max_bytes)).text


def working():
    """Return a dialogue with one finished turn."""
    return (
        Dialogue()
        .user("Make checkout round VAT per line, the way the Dutch invoices do.")
        .edit("billing/vat.py")
        .agent("Checkout now rounds VAT per line in `billing/vat.py`.")
    )


def busy(dialogue, turns):
    """Add turns that are each about something else."""
    for turn in range(turns):
        dialogue.user(f"Add the report{turn} export with the columns col{turn}a and col{turn}b.")
        dialogue.edit(f"reports/report{turn}.py")
        dialogue.agent(
            f"Added `report{turn}` with col{turn}a and col{turn}b. "
            f"The root cause of the gap{turn} was that loader{turn} skipped table{turn}."
        )
    return dialogue


def worked(repo, prompt="Round the tax per line.", reply="Lines are rounded.", agent="claude", **options):
    """Start a session on disk, with one finished turn."""
    return start(agent, repo, **options).prompt(prompt).edit("vat.py").reply(reply)


def from_now_on(session):
    """Move the session's clock to the present, so that its next steps follow what earmark just saved."""
    session.at = max(session.at, datetime.now(UTC))
    return session


def inside(session):
    """Return a context in which commands run in the session's shell."""
    return patch.dict(os.environ, {_VARIABLES[session.agent]: session.id})


def tool(session, name, *, fails=False, **arguments):
    """Return the answer of an MCP tool that the session calls."""
    answer, failed = call_tool(name, {"session": session.key, **arguments}, {})
    assert failed == fails, answer
    return answer


def pause_with_notes(session, thread="vat", **notes):
    """Pause as the skill does: with full notes."""
    return tool(session, "pause", thread=thread, notes=FULL_NOTES | notes)


def notes_json(**notes):
    return json.dumps(FULL_NOTES | notes)


def headings(brief):
    return [line.removeprefix("## ") for line in brief.splitlines() if line.startswith("## ")]


def section(brief, heading):
    return brief.partition(f"\n## {heading}\n")[2].partition("\n\n")[0]


def configure(text):
    """Write the user's config file."""
    path = Path(user_file())
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
