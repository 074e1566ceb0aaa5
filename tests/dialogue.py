"""Sessions as events, for testing capture and the brief with no transcript."""

from datetime import UTC, datetime, timedelta

from earmark.brief.render import render
from earmark.brief.standing import standing
from earmark.capture.reducer import CaptureState, capture
from earmark.model.briefs import Subject
from earmark.model.events import Call, Context, Prompt, Reply, Result
from earmark.model.items import Item, random_id
from earmark.sessions.clean import clean_events

START = datetime(2026, 3, 2, 12, tzinfo=UTC)


class Dialogue:
    """Each step is ten seconds after the last."""

    def __init__(self, session="claude:one", at=START):
        self.session, self.at = session, at
        self.events, self.others = [], []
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

    def edit(self, path, action="edit"):
        return self.call(action, path if path.startswith("/") else f"/shop/{path}").result()

    def note(self, kind, *texts, source="agent", **fields):
        self.at += timedelta(seconds=10)
        event = random_id()
        for place, text in enumerate(texts):
            fields |= {"id": fields.pop("id", None) or random_id(), "span": (place, place)}
            self.others.append(
                Item(kind=kind, text=text, source=source, at=self.at, event=event, noted=True, **fields)
            )
            del fields["id"]
        return self

    def wait(self, **length):
        self.at += timedelta(**length)
        return self

    def next_session(self):
        later = Dialogue(f"{self.session}+", self.at + timedelta(minutes=30))
        later.others = self.items()
        return later

    def items(self):
        inferred = capture(CaptureState(session=self.session), clean_events(self.events)).items
        return sorted(self.others + inferred, key=lambda item: (item.at, item.id))

    def texts(self, kind):
        return [item.text for item in standing(self.items()) if item.kind == kind]

    def subject(self, **fields):
        return Subject(**{"name": "vat", "items": self.items(), "now": self.at + timedelta(days=2), **fields})

    def brief(self, budget=1500, **fields):
        return render(self.subject(**fields), budget).text

    def section(self, heading, **fields):
        return (
            self.brief(**fields)
            .partition(f"\n## {heading}")[2]
            .partition("\n")[2]
            .partition("\n\n")[0]
            .rstrip()
        )


def working():
    """A session with a goal and one finished turn."""
    return (
        Dialogue()
        .user("Make checkout round VAT per line, the way the Dutch invoices do.")
        .edit("billing/vat.py")
        .agent("Checkout now rounds VAT per line in `billing/vat.py`.")
    )


def busy(dialogue, turns):
    """Adds turns that are each about something else."""
    for turn in range(turns):
        dialogue.user(f"Add the report{turn} export with the columns col{turn}a and col{turn}b.")
        dialogue.edit(f"reports/report{turn}.py")
        dialogue.agent(
            f"Added `report{turn}` with col{turn}a and col{turn}b. "
            f"The root cause of the gap{turn} was that loader{turn} skipped table{turn}."
        )
    return dialogue
