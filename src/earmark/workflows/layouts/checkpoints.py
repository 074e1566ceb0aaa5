"""What OneBrain does without being asked: checkpoints, a last pause, and its pointer."""

from msgspec.structs import replace

from earmark.layouts.exchange import View
from earmark.layouts.onebrain import vault
from earmark.model.threads import Thread
from earmark.workflows.layouts.exporting import export
from earmark.workflows.layouts.ledger import Ledger
from earmark.workflows.layouts.sources import folder_at
from earmark.workflows.layouts.viewing import session_of, token_of
from earmark.workflows.naming import ensure_name
from earmark.workflows.workspace import Workspace


def write_checkpoint(workspace: Workspace, thread: Thread, *, ended: bool) -> None:
    def if_news(view: View) -> View:
        news = [
            item for item in view.items if item.id not in view.written and item.kind not in ("goal", "extra")
        ]
        return view if news else replace(view, items=[])

    with workspace.writing():
        thread = ensure_name(workspace, thread)
        export(workspace, thread, "onebrain", asked=False, form="checkpoint", adjust=if_news)
        if ended:
            finalize(workspace, thread, token_of(session_of(workspace, thread)))


def finalize(workspace: Workspace, thread: Thread, token: str) -> None:
    """Pause OneBrain's active thread, if this session has added to it since it was last paused."""
    folder, slug = folder_at(workspace), vault.slug_of(thread.name)
    checkpoints = vault.notes(folder, "checkpoint", token)
    if not checkpoints or vault.pointed_at(folder) != slug:
        return
    newest = max(note.path.stat().st_mtime_ns for note in checkpoints)
    if pauses := vault.notes(folder, "pause", slug):
        last = max(pauses, key=lambda note: (note.number, note.day)).path
        known = Ledger(workspace).get(last)
        if known and known.known_as == token and newest <= last.stat().st_mtime_ns:
            return
    elif newest < vault.pointer_path(folder).stat().st_mtime_ns:
        return
    export(
        workspace, thread, "onebrain", form="auto-finalize", adjust=lambda view: replace(view, token=token)
    )


def follow_resume(workspace: Workspace, thread: Thread) -> None:
    """The pointer never moves to a thread that has no file."""
    folder = folder_at(workspace)
    if pauses := vault.notes(folder, "pause", vault.slug_of(thread.name)):
        known = Ledger(workspace).get(max(pauses, key=lambda note: (note.number, note.day)).path)
        if workspace.caller and known and known.known_as == token_of(workspace.caller.key):
            workspace.warn(f"{thread.name} is already resumed: this very session paused it")
        with workspace.writing():
            vault.point_at(folder, thread.name)
