"""Having one of the user's agents write a thread's notes: the whole job, in order."""

import json
from contextlib import ExitStack
from datetime import datetime

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from earmark.agents import agent_title
from earmark.brief import writer_prompt
from earmark.brief.build import build_brief, gather
from earmark.brief.input import Brief, BriefInput, Size
from earmark.brief.tokens import estimate
from earmark.conversation.contents import Contents
from earmark.model.errors import EarmarkError, Warn
from earmark.model.items import Item
from earmark.model.notes import Notes
from earmark.model.threads import Thread
from earmark.notes import writer
from earmark.notes.add import NewNotes, prepare_notes
from earmark.notes.answers import notes_in_answer
from earmark.notes.forget import retract
from earmark.notes.matching import items_called
from earmark.project import Project
from earmark.redact import redact
from earmark.sessions.snapshot_writer import SnapshotWriter
from earmark.store import usage
from earmark.sync import auto
from earmark.system import files
from earmark.threads import names
from earmark.threads.choose import Choice, catch_up_and_name

_EVERYTHING = Size(budget=10**9)
_MUCH_UNCOVERED = 12_000
"""Characters of conversation, about half a default brief, that are worth a background call."""


class Job(Struct, frozen=True, kw_only=True):
    """What is to be sent. It has no parts if notes cover the whole thread."""

    thread: Thread
    record: BriefInput
    parts: list[str]
    as_of: datetime

    def prompt(self, number: int, draft: str = "(the answer to the part before)") -> str:
        return writer_prompt.prompt(self.record, self.parts[number - 1], number, len(self.parts), draft)

    @property
    def prompts(self) -> list[str]:
        """Each call's instructions and input, as a dry run prints them."""
        return [f"{writer_prompt.instructions()}\n{self.prompt(n + 1)}" for n in range(len(self.parts))]


class SummaryReport(Struct, frozen=True, kw_only=True):
    thread: str
    snapshot: str | None = None
    """None if notes covered the thread already."""
    agent: str | None = None
    tokens_used: int = 0
    failed_checks: list[str] = []


class Summary(Struct, frozen=True, kw_only=True):
    thread: Thread
    agent: str
    snapshot: str
    notes: NewNotes
    brief: Brief
    tokens_used: int

    def report(self) -> SummaryReport:
        return SummaryReport(
            thread=self.thread.name,
            snapshot=self.snapshot,
            agent=self.agent,
            tokens_used=self.tokens_used,
            failed_checks=self.notes.failures,
        )


def plan(project: Project, choice: Choice) -> Job:
    """Return what a writer would be sent, and write nothing."""
    draft = project.dry_run()
    return _job(draft, catch_up_and_name(draft, choice))


def summarize(
    project: Project, choice: Choice, *, agent: str = "", model: str = "", tell: Warn
) -> Summary | None:
    """Return None if notes cover the thread already. A writer that fails changes no note."""
    with project.writing():
        thread = catch_up_and_name(project, choice)
    with ExitStack() as stack:
        try:
            stack.enter_context(
                files.locked(project.store.local / "writer" / f"{thread.id}.lock", wait=False)
            )
        except BlockingIOError:
            raise EarmarkError(
                f"Notes are being written for {thread.name}", way_out="Wait for them"
            ) from None
        with project.writing():
            job = _job(project, thread)
        if not job.parts:
            return None
        worked = {message.session.partition(":")[0] for message in job.record.messages if message.session}
        agent, model = writer.choose_writer(agent, model, worked)
        calls = "one call" if len(job.parts) == 1 else f"{len(job.parts)} calls"
        tokens = sum(map(estimate, job.prompts))
        tell(f"Asking {agent_title(agent)} for the notes of {thread.name}: {calls}, about {tokens:,} tokens")
        notes, used = _ask(project, job, agent, model)
        with project.writing():
            return _save(project, job, notes, agent, used)


def summarize_if_much_is_uncovered(project: Project, thread: Thread) -> None:
    """Ask the writer that the user has set, at the end of a session, if that is worth a call."""
    session = thread.last_session
    if session and session.ending == "limit" and session.transcript.agent == writer.settings().writer:
        return  # The call would only meet the same limit.
    uncovered = Contents(project, thread).uncovered()
    if thread.status == "active" and sum(message.length for message in uncovered) >= _MUCH_UNCOVERED:
        summarize(project, Choice(thread, "its session ended"), tell=lambda _: None)


def _job(project: Project, thread: Thread) -> Job:
    contents = Contents(project, thread)
    thread, record = contents.thread, gather(project, contents, _EVERYTHING)
    parts = writer_prompt.conversation_parts(record) if record.uncovered else []
    return Job(thread=thread, record=record, parts=parts, as_of=project.after(thread.latest))


def _ask(project: Project, job: Job, agent: str, model: str) -> tuple[Notes, int]:
    from earmark.agents.writing import ask_writer

    notes, draft, used = Notes(), "", 0
    for number in range(1, len(job.parts) + 1):
        instructions, prompt = writer_prompt.instructions(), job.prompt(number, draft)
        answer = ask_writer(agent, instructions, prompt, model=model)
        tokens = answer.tokens or estimate(instructions + prompt + answer.text)
        usage.record(
            project.store, "writers" if answer.tokens else "writers_estimated", tokens, project.now()
        )
        used += tokens
        notes = _notes_in(answer.text, agent)
        draft = json.dumps(msgspec.to_builtins(notes), ensure_ascii=False)
    return notes, used


def _notes_in(answer: str, agent: str) -> Notes:
    try:
        return notes_in_answer(answer)
    except EarmarkError as error:
        raise EarmarkError(
            f"{agent_title(agent)} gave no usable notes. {redact(error.cause)}",
            way_out="Nothing was changed. Try again, or give another --model",
        ) from error


def _id_of(reference: str, decisions: list[Item]) -> str:
    """Return the id of the one decision with that label or id. Any other reference is left out."""
    found = items_called(reference.strip("[] "), decisions)
    return found[0].id if len(found) == 1 else ""


def _save(project: Project, job: Job, notes: Notes, agent: str, used: int) -> Summary:
    contents = Contents(project, job.thread)
    if any(snapshot.covers and snapshot.at >= job.as_of for snapshot in contents.snapshots):
        # Full notes came in during the call. They know better what is still to be done.
        notes = replace(notes, title="", next=[], questions=None, blockers=None, tasks=None)
    # Nobody is watching, so the writer may drop only what a session noted, and only by its id.
    own = [item for item in contents.items if item.source == "agent" or item.details.get("checked")]
    drop = [item.id for wanted in notes.drop for item in items_called(wanted.strip("[]"), own)]
    earlier = [item for item in contents.items if item.kind == "decision" and item.id not in drop]
    decisions = [
        note if isinstance(note, str) else replace(note, supersedes=_id_of(note.supersedes, earlier))
        for note in notes.decisions
    ]
    new = prepare_notes(project, contents, replace(notes, drop=drop, decisions=decisions), as_of=job.as_of)
    snapshots = SnapshotWriter(project, contents.thread.id, "note")
    snapshots.add([*new.items, *new.closed])
    # The session may have gone on meanwhile. Only what the writer read is covered.
    snapshots.title, snapshots.covers = new.title, job.record.snapshots
    snapshots.write()
    retract(project, contents.thread, new.dropped)
    thread = names.ensure_name(project, contents.thread)
    auto.push_soon(project)
    brief = build_brief(project, thread, Size())
    return Summary(
        thread=thread,
        agent=agent,
        snapshot=snapshots.written[-1].id,
        notes=new,
        brief=brief,
        tokens_used=used,
    )
