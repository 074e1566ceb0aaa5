"""What the browser does to a thread. Each action calls the function that its command calls."""

import shlex
from collections.abc import Callable
from pathlib import Path
from typing import cast

from msgspec import Struct
from msgspec.structs import replace

from earmark.brief.input import DEFAULT_SIZE, Brief
from earmark.conversation.contents import Contents
from earmark.conversation.items import message_item
from earmark.git import repository
from earmark.model.errors import EarmarkError
from earmark.model.notes import NoteKind, single_note
from earmark.model.records import SavedWork, Status
from earmark.model.text import one_line
from earmark.model.threads import Thread
from earmark.note import note
from earmark.notes import undo
from earmark.notes.forget import forget
from earmark.project import Project
from earmark.resume import preview
from earmark.sessions.save import save_session
from earmark.system.files import short_path
from earmark.threads import move, names, show
from earmark.threads.choose import catch_up_and_name, choose
from earmark.threads.describe import shortened
from earmark.threads.saved_work import choose_work
from earmark.tidy import delete as deleting
from earmark.tidy.park import VERBS, park
from earmark.work import restore as restoring
from earmark.work.records import size_in_words

_QUOTED = 60


class Target(Struct, frozen=True):
    """The thread, or the session on no thread, that a row stands for."""

    folder: Path
    """The worktree to act in."""
    argument: str
    """What commands take."""
    name: str
    """What the user is shown."""
    thread_id: str = ""
    """Set for a named thread of the main list."""
    row_id: str | None = None
    """Its row in the main list."""

    def checked(self, project: Project) -> str:
        """Return `argument`, unless that has come to mean another thread than the one on screen."""
        if self.thread_id and names.named(project, self.argument).id != self.thread_id:
            raise EarmarkError(
                f"In {self.folder}, {self.name} is now another thread", way_out="Choose it in the list again"
            )
        return self.argument


def session_name(title: str, session_id: str) -> str:
    """Return what to call a session that is on no thread. Its title says more than its id."""
    return f'"{one_line(title, 40)}"' if title else shortened(session_id)


class Outcome(Struct, frozen=True):
    message: str
    undo: "Action | None" = None


Action = Callable[[Project, Target], Outcome]


def brief_of(project: Project, target: Target) -> Brief:
    return preview(project, target.checked(project), DEFAULT_SIZE).brief


def set_status(project: Project, target: Target, *, status: Status) -> Outcome:
    (changed,) = park(project, [target.checked(project)], status)
    was = changed.thread.status
    if was == status:
        return Outcome(f"{target.name} is already {status}.")
    return Outcome(
        f"{VERBS[status]} {target.name}.", lambda project, target: set_status(project, target, status=was)
    )


def rename(project: Project, target: Target, *, name: str) -> Outcome:
    draft = project.dry_run()  # A refused name must not leave a session saved under another.
    move.move(draft, _saved_thread(draft, target).name, name)
    old = _saved_thread(project, target).name
    new = move.move(project, old, name).name
    if not target.thread_id:
        return Outcome(f"Saved {target.name} as {new}.")
    return Outcome(f"Renamed {old} to {new}.", lambda project, target: rename(project, target, name=old))


def add_note(project: Project, target: Target, *, kind: NoteKind, text: str, status: str = "") -> Outcome:
    notes = single_note(kind, text, {"status": status} if status else {})
    thread = _saved_thread(project, target)
    added = note(project, notes, thread.name).notes
    noun = kind.replace("_", " ")
    if not added.items:
        return Outcome(f"{thread.name} has that {noun} already.")
    item = added.items[0]
    failures = "".join(f" Check failed: {failure}" for failure in added.failures)
    outcome = Outcome(f'Noted on {thread.name}: {noun} "{one_line(item.text, _QUOTED)}".{failures}')
    if undo.is_undone_by_forgetting(item, Contents(project, project.threads.by_id(thread.id))):
        return replace(outcome, undo=lambda project, target: forget_item(project, target, item_id=item.id))
    return outcome


def forget_item(project: Project, target: Target, *, item_id: str) -> Outcome:
    """Forget an item, or the message that a search found."""
    thread = choose(project, target.checked(project)).thread
    if transcript := show.transcript_of_hit(project, item_id):
        save_session(project, transcript, "catch-up")
    if found := show.event_called(project, item_id):
        thread, session, event = found
        for message in Contents(project, thread).conversation():
            if (message.session, message.event) == (session, event):
                item_id = message_item(message).id
    item, *others = forget(project, item=item_id, thread=thread).items
    said = f'Forgot the {item.kind.replace("_", " ")} "{one_line(item.text, _QUOTED)}".'
    if others or not undo.is_bare_note(item) or not undo.can_be_noted_again(project, item):
        return Outcome(f"{said} That cannot be undone.")

    def note_again(project: Project, target: Target) -> Outcome:
        return add_note(project, target, kind=cast(NoteKind, item.kind), text=item.text, status=item.status)

    return Outcome(said, note_again)


def describe_deletion(project: Project, target: Target) -> str:
    plan = deleting.preview(project, [target.checked(project)])
    (contents,) = plan.threads.values()
    lines = [f"Folder: {short_path(target.folder)}", f"What goes: {contents}"]
    reach = ", and at the next sync from the remote and every machine" if plan.is_on_remote else ""
    if plan.size:
        lines.append(f"This erases {size_in_words(plan.size)} of records from here{reach}.")
    return "\n".join([*lines, "", *plan.what_stays()])


def delete(project: Project, target: Target) -> Outcome:
    deleted = deleting.delete(project, [target.checked(project)])
    freed = f", which freed {size_in_words(deleted.size)}" if deleted.size else ""
    remote = " The remote has it until the next `earmark sync`." if deleted.is_on_remote else ""
    return Outcome(f"Deleted {target.name} for good{freed}.{remote}")


class RestorePlan(Struct, frozen=True):
    work: SavedWork
    changes_anything: bool
    description: str
    diff: str


def plan_restore(project: Project, target: Target) -> RestorePlan:
    draft = project.dry_run()
    try:
        work = choose_work(draft, target.checked(draft)).work
    except EarmarkError as error:
        cause = error.cause.replace(target.argument, target.name)
        raise EarmarkError(cause, way_out=error.way_out) from error
    try:
        result = restoring.restore(draft, work)
    except EarmarkError as error:  # Its way out is an option of the command.
        command = shlex.join(["earmark", "-C", str(target.folder), "restore", target.argument])
        raise EarmarkError(error.cause, way_out=f"{error.way_out}. The command is `{command}`") from error
    description = restoring.describe_restored(result, target.name, dry_run=True)
    return RestorePlan(work, bool(result.files or result.checked_out), description, result.diff)


def restore(project: Project, target: Target, *, work: SavedWork) -> Outcome:
    before = repository.current_branch(project.location.root)
    result = restoring.restore(project, work)
    message = restoring.describe_restored(result, target.name)
    steps = ["git stash -u"] if result.files else []
    if before and before != result.branch:
        steps.append(shlex.join(["git", "switch", before]))
    if steps:
        message += f"\nTo set it aside, with any other uncommitted changes: {' && '.join(steps)}"
    return Outcome(message)


def _saved_thread(project: Project, target: Target) -> Thread:
    """Return the target's thread. A session that is on none is saved and named first, as by `resume`."""
    choice = choose(project, target.checked(project))
    if choice.thread.name:
        return choice.thread
    with project.writing():
        return catch_up_and_name(project, choice)
