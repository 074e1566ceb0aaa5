"""OneBrain: numbered pause notes, checkpoints and session logs in an Obsidian vault."""

from pathlib import Path

from earmark.layouts.base import Layout
from earmark.layouts.folder import Folder
from earmark.layouts.import_ import valid_thread_name
from earmark.layouts.model import ExportData
from earmark.layouts.onebrain import lifecycle, notes, vault
from earmark.layouts.results import FileResult, SessionLog
from earmark.layouts.settings import Confirm
from earmark.model.text import counted
from earmark.model.threads import Thread
from earmark.project import Project
from earmark.threads.names import find_named


class OneBrain(Layout):
    name = "onebrain"
    title = "OneBrain"
    offer_reason = "Obsidian hides the folder in which pauses are stored."

    find = staticmethod(vault.find)
    matches_name = staticmethod(vault.matches_name)
    matches_text = staticmethod(notes.matches_text)
    parse = staticmethod(notes.parse)
    render = staticmethod(notes.render)
    check = staticmethod(vault.check)

    def index_file(self, path: Path) -> Path:
        return path.with_name(vault.POINTER)

    def update_index(self, data: ExportData, folder: Folder, path: Path) -> Path:
        if data.form in ("pause", "auto-finalize"):
            vault.set_active(folder, data.name)
        return path

    def confirm_export(self, thread: Thread, folder: Folder, confirm: Confirm) -> bool:
        """Ask before switching the active thread. With nobody to ask, naming the thread counts as yes."""
        active = vault.active_slug(folder)
        if active in ("", vault.slug_of(thread.name)):
            return True
        unmerged = counted(len(vault.notes(folder, "pause", active)), "unmerged pause")
        answer = confirm(
            f"OneBrain's active thread is {active}, with {unmerged}. Switch it to {thread.name}?"
        )
        if answer is None:
            folder.warn(
                f"Switching OneBrain's active thread from {active}, with {unmerged}, to {thread.name}"
            )
        return answer is not False

    def after_import(self, project: Project, folder: Folder, results: list[FileResult]) -> None:
        """Activate OneBrain's active thread, unless earmark has one and the import changed nothing."""
        if project.active and not any(result.counts for result in results):
            return
        active = vault.active_slug(folder)
        if active and (thread := find_named(project, valid_thread_name(active))):
            with project.writing():
                project.activate(thread)

    def after_resume(self, project: Project, thread: Thread) -> None:
        lifecycle.move_pointer(project, thread)

    def after_checkpoint(self, project: Project, thread: Thread, *, ended: bool) -> None:
        lifecycle.write_checkpoint(self, project, thread, ended=ended)

    def make_log(self, project: Project, thread: Thread, *, close: bool, write: bool) -> SessionLog:
        return lifecycle.make_log(self, project, thread, close=close, write=write)


LAYOUT = OneBrain()
