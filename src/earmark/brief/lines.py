"""How each item reads in a brief, and under which heading."""

from msgspec import Struct

from earmark.brief.turns import is_prompted, origin
from earmark.language.cues import cues_in
from earmark.model import traits
from earmark.model.briefs import Subject
from earmark.model.items import Item, Kind
from earmark.model.text import one_line

GOAL = "Goal"
RULES = "Rules"
SAID = "The user also said"
READ = "Read first"
STOPPED = "Where it stopped"
NEXT = "Next"
DECISIONS = "Decisions"
FOUND = "Found along the way"
TRIED = "Tried, did not work"
OPEN = "Open"
ENVIRONMENT = "Environment"
HISTORY = "Earlier, in order, as it stood then"
FILES = "Files"
SINCE = "Since the pause"
HEADINGS = (
    GOAL,
    RULES,
    SAID,
    READ,
    STOPPED,
    NEXT,
    OPEN,
    DECISIONS,
    FOUND,
    TRIED,
    ENVIRONMENT,
    HISTORY,
    FILES,
    SINCE,
)

_HEADING_OF: dict[Kind, str] = {
    "goal": GOAL,
    "rule": RULES,
    "remark": SAID,
    "stopped": STOPPED,
    "next": NEXT,
    "decision": DECISIONS,
    "discovery": FOUND,
    "dead_end": TRIED,
    "question": OPEN,
    "blocker": OPEN,
    "environment": ENVIRONMENT,
}
_DOCUMENTS = {
    ("plan", "approved"): "Approved plan",
    ("plan", "pending"): "Proposed plan, not yet approved (wait for the user's approval)",
    ("specification", ""): "The user's specification",
    ("draft", "approved"): "Accepted draft, in no file",
}
_MARKS = {
    traits.PLANNED: "In the plan",
    traits.SUMMED_UP: "In the agent's summary",
    traits.WRITTEN: "In a file that the agent wrote",
    traits.INTERIM: "Said while working",
}
# By whether there are two, and whether they are in doubt.
_GOAL_LEADS = {
    (False, False): ("",),
    (False, True): ("Among other requests",),
    (True, False): ("At first", "Then"),
    (True, True): ("Among other requests", "Later"),
}
_SETTLES = 0.45
"""An answer that weighs less, such as a yes to a commit, is only history."""
_NO_QUOTES = str.maketrans('"“”', "'''")


class Line(Struct, frozen=True, gc=False):
    heading: str
    text: str
    group: str = ""
    """Lines of one group that follow each other share a bullet."""
    lead: str = ""
    """Said once, before the lines that have it."""
    quoted: bool = False
    mark: str = ""
    """Says of a whole group how far to trust it."""


class Voice:
    """Words items with what is known of the whole thread."""

    def __init__(self, subject: Subject, items: list[Item]) -> None:
        self.subject = subject
        self.labels = {item.id: item.label for item in items if item.label}
        self.successors = {item.supersedes: item for item in items if item.supersedes}
        self.commit = next((item for item in reversed(items) if item.status in ("committed", "pushed")), None)
        self.tasks = [item for item in items if item.kind == "task"]
        goals = [item for item in items if item.kind == "goal" and not item.noted]
        self.goals = list(dict.fromkeys(origin(item) for item in goals))
        self.goal_leads = _GOAL_LEADS[len(self.goals) > 1, any(traits.GUESSED in goal.tags for goal in goals)]
        self.replied = any(
            item.kind == "stopped" and traits.UNFINISHED not in item.tags and not item.noted for item in items
        )

    def line(self, item: Item, turns_back: int) -> Line:
        if item.kind == "document":
            return Line(READ, self._document(item))
        text = one_line(item.text)
        if item.source != "user" and text.startswith(('"', "“")):
            text = text.translate(_NO_QUOTES)
        lead = one_line(item.details.get("lead", ""))
        match item.kind:
            case "rule" | "goal" | "remark":
                return self._words(item, f"{lead} {text}".strip(), last_turn=not turns_back)
            case "stopped" if is_prompted(item):
                lead = "Refused by the limit, not yet done" if traits.REFUSED in item.tags else "The request"
                return Line(STOPPED, text, item.id, lead, quoted=True)
            case "decision":
                return Line(
                    HISTORY if "question" in item.details and item.weight < _SETTLES else DECISIONS,
                    self._decision(item, text),
                )
            case "task":
                return _task(item, text)
        if item.noted:
            leads = {"blocker": "Blocked", "extra": one_line(item.details.get("section", ""), 80)}
            lead = leads.get(item.kind, "")
            return Line(_HEADING_OF.get(item.kind, HISTORY), text + _reasons(item), lead=lead)
        return self._inferred(item, text, lead, turns_back)

    def _inferred(self, item: Item, text: str, lead: str, turns_back: int) -> Line:
        if traits.UNFINISHED in item.tags or traits.BROKEN_OFF in item.tags:
            return Line(STOPPED, text)
        if item.kind == "command":
            return self._command(item, text)
        if item.kind == "question":
            return Line(OPEN, text, origin(item), "Asked, not answered (wait for the user)")
        if item.kind == "dead_end" and item.why:
            return Line(TRIED, f'{text} The user then said: "{one_line(item.why)}"', lead=lead)
        if item.source == "tool":
            return Line(_HEADING_OF.get(item.kind, HISTORY), text, lead, lead)
        if item.status == "disputed":
            return Line(HISTORY, text, f"disputed {origin(item)}", lead, mark="Disputed by the user")
        heading = _HEADING_OF.get(item.kind, HISTORY)
        if heading == HISTORY and (marks := [mark for trait, mark in _MARKS.items() if trait in item.tags]):
            return Line(HISTORY, text, f"{marks[0]} {turns_back}", lead, mark=marks[0])
        return Line(heading, text, "" if heading == NEXT else origin(item), lead)

    def _words(self, item: Item, text: str, *, last_turn: bool) -> Line:
        """Only the user's own words stand in quotes with no name to them."""
        heading = _HEADING_OF[item.kind]
        lead = ""
        if item.kind != "rule" and origin(item) in self.goals:
            heading = GOAL
            lead = self.goal_leads[origin(item) != self.goals[0]]
        elif item.kind == "remark" and item.source == "import":
            heading = HISTORY
        elif item.kind == "remark" and traits.PASSING in item.tags:
            heading = STOPPED if last_turn and self.replied else HISTORY
        own = self.subject.own_authors
        notes = []
        if item.source == "import":
            notes.append(f"imported from {one_line(item.details.get('from', 'a file'))}")
        elif item.source == "agent" and item.noted and item.kind != "goal":
            notes.append("noted by the agent")
        if own and item.author and item.author not in own:
            notes.append(f"from {one_line(item.author)}, not the user")
        if item.kind == "rule" and cues_in(text) & {"moment", "today"}:
            notes.append(f"said {item.at.astimezone():%Y-%m-%d}")
        note = f" ({'; '.join(notes)})" if notes else ""
        if item.source != "user":
            return Line(heading, text + note + _reasons(item), lead=lead)
        if note or item.why:
            return Line(heading, f'"{text}"{note}{_reasons(item).lstrip(".")}')
        group = origin(item) if item.kind != "rule" and not item.noted else ""
        return Line(heading, text, group, lead, quoted=True)

    def _decision(self, item: Item, text: str) -> str:
        if question := one_line(item.details.get("question", "")):
            answer = f'"{text}"' if item.source == "user" else text
            text = f"{question} → {answer}" + (f": {one_line(item.why)}" if item.why else "")
        else:
            text += _reasons(item)
        if item.status == "superseded":
            successor = self.successors.get(item.id)
            text = (
                f"Reversed{f' by {successor.label}' if successor and successor.label else ' later'}: {text}"
            )
        elif replaced := self.labels.get(item.supersedes):
            text = f"{text.rstrip('.')}. Replaces {replaced}."
        return f"{one_line(item.label)} {text}" if item.label and item.noted else text

    def _document(self, item: Item) -> str:
        title = one_line(item.details.get("title") or item.text[:200].partition("\n")[0], 120)
        name = _DOCUMENTS.get((item.details.get("form", ""), item.status), "Document")
        steps = [task for task in self.tasks if task.at > item.at and task.session == item.session]
        done = sum(task.status == "done" for task in steps)
        progress = f" {done} of {len(steps)} steps done." if steps and item.status == "approved" else ""
        pointer = f" `earmark show {item.id}`" if self.subject.stored else ""
        named = (
            " (see the goal)"
            if item.source == "agent" and origin(item) in self.goals
            else f": {title.rstrip('.')}"
        )
        return f"{name}{named}.{progress}{pointer}"

    def _command(self, item: Item, text: str) -> Line:
        if item is self.commit:
            state = "pushed" if item.status == "pushed" else "not pushed in this session"
            return Line(
                STOPPED, f"Last committed{text.removeprefix('Commit').replace(': ', f', {state}: ', 1)}"
            )
        if item.status == "merged":
            return Line(HISTORY, f"{text} (since merged)")
        if item.status == "stale":
            return Line(STOPPED, f"{text} Files were edited after it.")
        current = traits.CHECKED in item.tags or item.status in ("uncommitted", "switched")
        return Line(STOPPED if current else HISTORY, text)


def _task(item: Item, text: str) -> Line:
    if item.status == "done":
        return Line(HISTORY, text, "done", "Done")
    blocker, due = (one_line(item.details.get(name, "")) for name in ("blocked_by", "due"))
    state = (
        f"blocked by {blocker}"
        if blocker
        else {"in-progress": "in progress", "blocked": "blocked"}.get(item.status)
    )
    if note := ", ".join(filter(None, (state, due and f"due {due}", *map(one_line, item.tags)))):
        text += f" ({note})"
    return Line(NEXT, text)


def _reasons(item: Item) -> str:
    """A note's reasons and the like, to follow its text."""
    facts = {"why": item.why, "rejected": "; ".join(item.rejected)}
    facts |= {
        name: item.details.get(name, "") for name in ("evidence", "impact", "confidence", "reversibility")
    }
    said = "".join(
        f" {name.capitalize()}: {one_line(value).rstrip('.')}." for name, value in facts.items() if value
    )
    return said if not said or item.text.rstrip().endswith((".", "!", "?", "。")) else f".{said}"
