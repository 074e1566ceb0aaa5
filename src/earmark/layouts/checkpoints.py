"""What OneBrain does without being asked: checkpoints, a last pause, and its pointer."""

from msgspec.structs import replace

from earmark.layouts.exchange import View
from earmark.layouts.export import export
from earmark.layouts.export_data import session_of, token_of
from earmark.layouts.onebrain import vault
from earmark.layouts.sources import folder_at
from earmark.layouts.tracked import Ledger
from earmark.model.threads import Thread
from earmark.project import Project
from earmark.threads.names import ensure_name


def write_checkpoint(project: Project, thread: Thread, *, ended: bool) -> None:
    def if_news(view: View) -> View:
        news = [
            item for item in view.items if item.id not in view.written and item.kind not in ("goal", "extra")
        ]
        return view if news else replace(view, items=[])

    with project.writing():
        thread = ensure_name(project, thread)
        export(project, thread, "onebrain", asked=False, form="checkpoint", adjust=if_news)
        if ended:
            finalize(project, thread, token_of(session_of(project, thread)))


def finalize(project: Project, thread: Thread, token: str) -> None:
    """Pause OneBrain's active thread, if this session has added to it since it was last paused."""
    folder, slug = folder_at(project), vault.slug_of(thread.name)
    checkpoints = vault.notes(folder, "checkpoint", token)
    if not checkpoints or vault.pointed_at(folder) != slug:
        return
    newest = max(note.path.stat().st_mtime_ns for note in checkpoints)
    if pauses := vault.notes(folder, "pause", slug):
        last = max(pauses, key=lambda note: (note.number, note.day)).path
        known = Ledger(project).get(last)
        if known and known.known_as == token and newest <= last.stat().st_mtime_ns:
            return
    elif newest < vault.pointer_path(folder).stat().st_mtime_ns:
        return
    export(project, thread, "onebrain", form="auto-finalize", adjust=lambda view: replace(view, token=token))


def follow_resume(project: Project, thread: Thread) -> None:
    """The pointer never moves to a thread that has no file."""
    folder = folder_at(project)
    if pauses := vault.notes(folder, "pause", vault.slug_of(thread.name)):
        known = Ledger(project).get(max(pauses, key=lambda note: (note.number, note.day)).path)
        if project.caller and known and known.known_as == token_of(project.caller.key):
            project.warn(f"{thread.name} is already resumed: this very session paused it")
        with project.writing():
            vault.point_at(folder, thread.name)
