"""To-do lists, and the documents that are kept whole."""

import re

from msgspec.structs import replace

from earmark.capture.replies import capture_reply
from earmark.capture.state import Ledger, remember
from earmark.capture.wording import clipped, tidy
from earmark.model import traits
from earmark.model.events import Plan, Prompt, Proposal, Reply
from earmark.model.items import Item, Kind

SPECIFICATION_LENGTH = 2500
DRAFT_LENGTH = 600
_STEPS = 60


def capture_plan(ledger: Ledger, plan: Plan) -> None:
    """A step that is still open bears the time of the list's last change, which shows a list left behind."""
    steps = ledger.state.steps
    texts = {step.key: clipped(tidy(step.text), 300) for step in plan.steps[:_STEPS]}
    if not plan.partial:
        for key in [key for key, task in steps.items() if texts.get(key) != task.text]:
            if (gone := steps.pop(key)).status != "done" or gone.text in texts.values():
                ledger.remove(gone)
    for number, step in enumerate(plan.steps[:_STEPS]):
        known, text = steps.get(step.key), texts[step.key]
        if known and step.status == "dropped":
            ledger.remove(steps.pop(step.key))
        elif known and (known.status != step.status or text not in ("", known.text)):
            steps[step.key] = ledger.put(
                replace(known, text=text or known.text, status=step.status, at=plan.at)
            )
        elif not known and text and step.status != "dropped":
            place = number + len(steps) * plan.partial
            task = ledger.add(plan, "task", "agent", text, (place, place + 1), status=step.status, weight=0.5)
            remember(steps, step.key, task, _STEPS)
    for key, task in steps.items():
        if task.status != "done":
            steps[key] = ledger.put(replace(task, at=plan.at))


def capture_proposal(ledger: Ledger, proposal: Proposal) -> None:
    """Each verdict is a document of its own. The brief shows the latest."""
    if not proposal.text.strip():
        return
    document = _document(ledger, proposal, "plan", proposal.verdict)
    ledger.state.proposal = replace(document, text="") if proposal.verdict == "pending" else None
    if proposal.verdict == "rejected":
        ledger.state.turn.stop = (
            f"The user rejected the agent's plan ({document.details['title']}). Ask how to go on."
        )
        return
    capture_reply(ledger, proposal, "plan", trust=1.15 if proposal.verdict == "approved" else 1.0)
    if proposal.verdict == "approved":
        kind: Kind = "remark" if ledger.state.has_goal else "goal"
        tags = (traits.REQUEST, traits.PASSING)
        ledger.state.asked = ledger.add(
            proposal,
            kind,
            "agent",
            document.details["title"],
            weight=0.1,
            tags=tags,
            details={"lead": "Plan"},
        )
        ledger.state.has_goal = True


def approve_proposal(ledger: Ledger, prompt: Prompt) -> None:
    """The user told the agent to go ahead in their own words, with no button for it."""
    if pending := ledger.state.proposal:
        text = f"The user approved the plan: {pending.details['title']}"
        ledger.add(prompt, "report", "tool", text, details={"approves": pending.id})
        ledger.state.proposal = None


def capture_specification(ledger: Ledger, prompt: Prompt) -> None:
    _document(ledger, prompt, "specification", "")


def capture_draft(ledger: Ledger, reply: Reply) -> None:
    _document(ledger, reply, "draft", "approved")


def _document(ledger: Ledger, event: Proposal | Prompt | Reply, form: str, status: str) -> Item:
    lines = [line for line in event.text[:1000].split("\n") if line.strip()] or [""]
    title = next((line for line in lines[:3] if line.startswith("#")), lines[0])
    return ledger.add(
        event,
        "document",
        "user" if isinstance(event, Prompt) else "agent",
        event.text,
        (0, len(event.text)),
        status=status,
        weight=1.0,
        details={"form": form, "title": clipped(re.sub(r"^Plan ?: ", "", tidy(title.lstrip("# "))), 120)},
    )
