"""To-do lists, and the documents that are kept whole."""

from msgspec.structs import replace

from earmark.capture.replies import capture_reply
from earmark.capture.state import Ledger, remember
from earmark.capture.wording import clipped, tidy
from earmark.model.events import Plan, Prompt, Proposal, Reply
from earmark.model.items import Item

SPECIFICATION_LENGTH = 2500
DRAFT_LENGTH = 600
_STEPS = 60


def capture_plan(ledger: Ledger, plan: Plan) -> None:
    steps = ledger.state.steps
    if not plan.partial:
        listed = {step.key for step in plan.steps}
        for key in [key for key in steps if key not in listed]:
            if (gone := steps.pop(key)).status != "done":
                ledger.remove(gone)
    for number, step in enumerate(plan.steps[:_STEPS]):
        known = steps.get(step.key)
        text = clipped(tidy(step.text), 300)
        if known and step.status == "dropped":
            ledger.remove(steps.pop(step.key))
        elif known:
            steps[step.key] = ledger.put(replace(known, text=text or known.text, status=step.status))
        elif text and step.status != "dropped":
            task = ledger.add(
                plan, "task", "agent", text, (number, number + 1), status=step.status, weight=0.5
            )
            remember(steps, step.key, task, _STEPS)


def capture_proposal(ledger: Ledger, proposal: Proposal) -> None:
    """Each verdict is a document of its own. The brief shows the latest."""
    if not proposal.text.strip():
        return
    document = _document(ledger, proposal, "plan", proposal.verdict)
    ledger.state.proposal = replace(document, text="") if proposal.verdict == "pending" else None
    if proposal.verdict == "rejected":
        return
    capture_reply(ledger, proposal, "plan", trust=1.15 if proposal.verdict == "approved" else 1.0)
    if proposal.verdict == "approved" and not ledger.state.has_goal:
        ledger.add(proposal, "goal", "agent", document.details["title"], weight=1.0)
        ledger.state.has_goal = True


def approve_proposal(ledger: Ledger, prompt: Prompt) -> None:
    """The user told the agent to go ahead in their own words, with no button for it."""
    if pending := ledger.state.proposal:
        ledger.add(prompt, "decision", "agent", f"The user approved the plan: {pending.details['title']}",
                   weight=0.3, details={"approves": pending.id})  # fmt: skip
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
        details={"form": form, "title": clipped(tidy(title.lstrip("# ")), 120)},
    )
