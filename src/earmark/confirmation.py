"""What a person, or an agent, is told after a pause or a note."""

from collections.abc import Iterator

from earmark.conversation.items import count_items
from earmark.model.items import Item
from earmark.model.sessions import Session
from earmark.model.text import counted, one_line
from earmark.model.threads import Thread
from earmark.pause import PauseResult
from earmark.project import Project
from earmark.store.deletions import deletions_in
from earmark.threads.describe import agent_of, short_id, tally
from earmark.work.save import describe_saved

_SHOWN = 10
_WORDS_BYTES = 22_000
"""With the rest of the answer, under the 30,000 that every agent lets through."""


def describe_pause(project: Project, result: PauseResult) -> str:
    thread, session = result.thread, result.session
    if not thread:
        if session and session.did_work:
            return "The session is only a greeting: nothing to save."
        if session and session.key in deletions_in(project.store).turns:
            return "What the session said was deleted, and it has nothing new to save."
        return "The session is empty: nothing to save." if session else "Nothing to save."
    lines = [_headline(project, result, thread), *(f"  {line}" for line in _details(result, thread, session))]
    lines += [f"  {line}" for line in describe_saved(result.saved_work, dry_run=project.is_dry_run)]
    if thread.snapshot_infos and not project.is_dry_run:
        state = "" if thread.status == "active" else f", {thread.status}"
        # A resume would lift the hold, and end its wake.
        way_on = "" if result.about_hold else f" Go on with: earmark resume {thread.name}"
        lines.append(f"{counted(len(thread.snapshot_infos), 'snapshot')}{state}.{way_on}")
    return "\n".join([*lines, *about_skipped_session(result), *advice_for_writer(project, result)])


def about_skipped_session(result: PauseResult) -> list[str]:
    if not result.skipped_session or not result.thread:
        return []
    session, name = result.skipped_session, result.thread.name
    return [
        f"Left out {agent_of(session)} session {short_id(session)}, the latest here, which is not on {name}. "
        f"To add it: earmark pause {name} --session {short_id(session)}"
    ]


def advice_for_writer(project: Project, result: PauseResult) -> list[str]:
    """Return what the writer of the notes can put right at once."""
    if not result.thread or result.requested_notes.is_empty:
        return []
    lines = [f"Check failed: {failure}" for failure in result.notes.failures[: 2 * _SHOWN]]
    if lines:
        lines.append("To put that right, call `note`: `drop` the wrong words, and give the exact ones.")
    missing = result.requested_notes.missing_keys
    if project.note_source == "agent" and 0 < len(missing) <= 2:
        lines.append(f"These notes lack {' and '.join(missing)}, so the conversation stays in the brief.")
    if still_open := result.notes.still_open:
        lines.append("Still open from before. `drop` what is settled:")
        lines += [f"  {item.id} {item.kind}: {one_line(item.text, 160)}" for item in still_open[: 2 * _SHOWN]]
    if result.requested_notes.is_full:
        lines += _about_full_notes(project, result, result.thread)
    return lines


def _about_full_notes(project: Project, result: PauseResult, thread: Thread) -> Iterator[str]:
    from earmark.brief.after_compaction import words_for_writer
    from earmark.brief.build import build_brief, with_settings
    from earmark.brief.input import NOTES_BUDGET, Size

    if result.cover.lacking:
        yield (
            "The notes are saved, but cover nothing yet: you can no longer see all that the user said. "
            "Read it below, then pause again with full notes that have every rule in it.\n"
        )
        words = words_for_writer(project, thread.name, result.cover.lacking, max_bytes=_WORDS_BYTES)
        yield words.text
        if words.lacks_prompts:
            yield f"That is not all of it. Before you pause again, read `earmark brief {thread.name} --full`."
        return
    size = with_settings(project, Size())
    brief, budget = build_brief(project, thread, size), size.budget or NOTES_BUDGET
    if brief.notes_left_out:
        yield (
            f"Not all of it fits in {budget:,} tokens: the brief leaves out "
            f"{counted(brief.notes_left_out, 'note')}. Shorten the notes, or `drop` old ones (see `show`)."
        )
    elif not brief.uncovered:
        yield f"The notes cover the whole thread. Its brief has {brief.tokens:,} of {budget:,} tokens."
    if brief.uncovered and result.trigger == "note":
        yield "The conversation stays in the brief. To stand in for it, give these notes to `pause`."
    elif brief.uncovered:
        turns = counted(brief.uncovered, "turn")
        yield f"The brief also has {turns} that these notes' writer was not given. A resume gives them."


def _headline(project: Project, result: PauseResult, thread: Thread) -> str:
    session = result.session
    origin = f" from {agent_of(session)} session {short_id(session)}" if session else ""
    if result.snapshots:
        verb = "Would save" if project.is_dry_run else "Saved"
        return f"{verb} to {thread.name}{origin}: {tally(count_items(result.snapshots)) or 'no new items'}."
    if result.saved_work.is_new:
        return f"No new turns or notes on {thread.name}{origin}."
    if not thread.snapshot_infos or result.previous_thread or result.notes.dropped:
        return f"Nothing new to save on {thread.name}{origin}."
    return f"Already saved on {thread.name}: nothing new{origin}."


def _details(result: PauseResult, thread: Thread, session: Session | None) -> Iterator[str]:
    notes = result.notes
    yield from _listed("Dropped", notes.dropped)
    yield from _listed(
        "Closed", [item for item in notes.closed if item.kind != "next" or item.source == "user"]
    )
    yield from _listed("New", [item for item in notes.items if item.kind == "rule"])
    for step in [item for item in notes.items if item.kind == "next"][:1]:
        yield f"Next: {one_line(step.text, 200)}"
    if session and session.ending == "limit":
        resets = f" (reset time: {session.resets.astimezone():%a %d %b %H:%M})" if session.resets else ""
        yield f"It {'may have ' if session.limit_is_guess else ''}stopped at a usage limit{resets}."
    if result.previous_thread and session:
        yield (
            f"The session's earlier work stays on {result.previous_thread.name}. To bring it along: "
            f"earmark move {result.previous_thread.name} {thread.name} --session {short_id(session)}"
        )


def _listed(verb: str, items: list[Item]) -> Iterator[str]:
    for item in items[:_SHOWN]:
        kind = {"remark": "from a prompt", "report": "from a reply"}.get(
            item.kind, item.kind.replace("_", " ")
        )
        yield f'{verb} {kind}: "{one_line(item.text, 200)}"'
    if items[_SHOWN:]:
        yield f"… and {len(items) - _SHOWN:,} more"
