"""How each item reads in a brief, and under which heading."""

from msgspec import Struct

from earmark.model import traits
from earmark.model.briefs import Subject
from earmark.model.items import Item, Kind
from earmark.model.text import one_line

GOAL, RULES, SAID, READ, STOPPED, NEXT = (
    "Goal",
    "Rules",
    "The user also said",
    "Read first",
    "Where it stopped",
    "Next",
)
DECISIONS, FOUND, TRIED, EARLIER = "Decisions", "Found", "Tried, did not work", "Earlier"
OPEN, ENVIRONMENT, FILES, SINCE = "Open", "Environment", "Files", "Since the pause"
HEADINGS = (
    GOAL,
    RULES,
    SAID,
    READ,
    STOPPED,
    NEXT,
    DECISIONS,
    EARLIER,
    FOUND,
    TRIED,
    OPEN,
    ENVIRONMENT,
    FILES,
    SINCE,
)

_HEADING_OF: dict[Kind, str] = {
    "goal": GOAL,
    "rule": RULES,
    "remark": SAID,
    "document": READ,
    "stopped": STOPPED,
    "next": NEXT,
    "task": NEXT,
    "decision": DECISIONS,
    "discovery": FOUND,
    "dead_end": TRIED,
    "question": OPEN,
    "blocker": OPEN,
    "environment": ENVIRONMENT,
    "file": FILES,
}
_STATUS = {"in-progress": "in progress", "blocked": "blocked"}


class Line(Struct, frozen=True):
    heading: str
    text: str
    group: str = ""
    """Lines of one group that follow each other share a bullet."""
    lead: str = ""
    """Said once, before the lines that have it."""
    quoted: bool = False


class Voice:
    """Words items with what is known of the whole thread."""

    def __init__(self, subject: Subject, items: list[Item]) -> None:
        self.subject = subject
        self.labels = {item.id: item.label for item in items if item.label}
        self.successors = {item.supersedes: item for item in items if item.supersedes}
        self.commit = next((item for item in reversed(items) if item.status in ("committed", "pushed")), None)
        self.tasks = [item for item in items if item.kind == "task"]

    def line(self, item: Item) -> Line:
        if item.kind == "document":
            return Line(READ, self._document(item))
        heading = _HEADING_OF.get(item.kind, EARLIER)
        text = one_line(item.text)
        lead = one_line(item.details.get("lead", ""))
        group = f"{item.session} {item.event}"
        match item.kind:
            case "rule" | "goal" | "remark":
                return self._users(item, heading, text, lead)
            case "stopped" if item.source == "user" and not item.noted:
                lead = "Refused by the limit, not yet done" if traits.REFUSED in item.tags else "The request"
                return Line(STOPPED, text, item.id, lead, quoted=True)
            case "decision":
                return Line(DECISIONS, self._decision(item, text))
            case "file":
                return self._file(item, text)
            case "task":
                return self._task(item, text)
            case "command" if not item.noted:
                return self._command(item, text)
            case "question" if not item.noted:
                return Line(OPEN, text, group, "Asked, not answered (wait for the user)")
            case "blocker":
                return Line(OPEN, text + _remarks(item), lead="Blocked")
        if item.noted or traits.UNFINISHED in item.tags:
            return Line(heading, text + _remarks(item), lead=lead)
        if item.source == "tool":
            return Line(EARLIER, text, lead, lead)
        return Line(EARLIER if heading in (FOUND, TRIED) else heading, text, group, lead)

    def _users(self, item: Item, heading: str, text: str, lead: str) -> Line:
        """Only the user's own words stand in quotes with no name to them."""
        from earmark.language.cues import cues_in

        own = self.subject.own_authors
        notes = []
        if item.source == "import":
            notes.append(f"imported from {one_line(item.details.get('from', 'a file'))}")
        elif item.source == "agent" and item.kind != "goal":
            notes.append("noted by the agent")
        if own and item.author and item.author not in own:
            notes.append(f"from {one_line(item.author)}, not the user")
        if item.kind == "rule" and cues_in(text) & {"moment", "today"}:
            notes.append(f"said {item.at.astimezone():%Y-%m-%d}")
        text = f"{lead} {text}".strip()
        if item.source != "user" or notes:
            text = f'"{text}"' if item.source == "user" else text.strip('"')
            return Line(heading, text + (f" ({'; '.join(notes)})" if notes else "") + _remarks(item))
        if item.noted:
            return Line(heading, f'"{text}"{_remarks(item)}')
        return Line(heading, text, "" if item.kind == "rule" else f"{item.session} {item.event}", quoted=True)

    def _decision(self, item: Item, text: str) -> str:
        if question := one_line(item.details.get("question", "")):
            answer = f'"{text}"' if item.source == "user" else text
            text = f"{question} → {answer}" + (f": {one_line(item.why)}" if item.why else "")
        else:
            text += _remarks(item)
        if item.status == "superseded":
            successor = self.successors.get(item.id)
            text = f"Reversed{f' by {successor.label}' if successor and successor.label else ''}: {text}"
        elif replaced := self.labels.get(item.supersedes):
            text += f" Replaces {replaced}."
        return f"{one_line(item.label)} {text}" if item.label and item.noted else text

    def _document(self, item: Item) -> str:
        title = one_line(item.details.get("title") or item.text[:200].partition("\n")[0], 120)
        name = {
            ("plan", "approved"): "Approved plan",
            ("plan", "pending"): "Proposed plan, not yet approved (wait for the user before carrying it out)",
            ("specification", ""): "The user's specification",
            ("draft", "approved"): "Accepted draft, in no file",
        }.get((item.details.get("form", ""), item.status), "Document")
        steps = [task for task in self.tasks if task.at > item.at and task.session == item.session]
        done = sum(task.status == "done" for task in steps)
        progress = f" {done} of {len(steps)} steps done." if steps and name == "Approved plan" else ""
        pointer = f" `earmark show {item.id}`" if self.subject.stored else ""
        return f"{name}: {title.rstrip('.')}.{progress}{pointer}"

    def _file(self, item: Item, path: str) -> Line:
        if role := item.details.get("role"):
            return Line(FILES, f"{path}: {one_line(role)}")
        status = one_line(item.status)
        return Line(FILES, path if status in ("", "edited") else f"{path} ({status})", FILES)

    def _task(self, item: Item, text: str) -> Line:
        if item.status == "done":
            return Line(EARLIER, text, "done", "Done")
        notes = [_STATUS.get(item.status, ""), *(
            f"{name.replace('_', ' ')} {one_line(item.details[name])}" for name in ("blocked_by", "due") if item.details.get(name)
        )]  # fmt: skip
        if item.details.get("blocked_by") and notes[0] == "blocked":
            del notes[0]
        note = ", ".join(filter(None, notes))
        text += f" ({note})" if note else ""
        return Line(NEXT, text) if item.noted else Line(NEXT, text, "to-do", "Open on the agent's to-do list")

    def _command(self, item: Item, text: str) -> Line:
        if item is self.commit:
            state = "pushed" if item.status == "pushed" else "not pushed in this session"
            return Line(STOPPED, text.replace("Commit", "Last commit", 1).replace(": ", f", {state}: ", 1))
        if item.status == "stale":
            return Line(STOPPED, f"{text} Files were edited after it.")
        current = traits.CHECKED in item.tags or item.status in ("uncommitted", "switched")
        return Line(STOPPED if current else EARLIER, text)


def _remarks(item: Item) -> str:
    """A note's reasons and the like, to follow its text."""
    facts = {
        "Why": item.why,
        "Rejected": "; ".join(item.rejected),
        **{
            name.capitalize(): item.details.get(name, "")
            for name in ("evidence", "impact", "confidence", "reversibility")
        },
    }
    said = "".join(f" {name}: {one_line(value).rstrip('.')}." for name, value in facts.items() if value)
    return ("" if item.text.rstrip().endswith((".", "!", "?", "。")) else ".") + said if said else ""
