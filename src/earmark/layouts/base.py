"""The interface between the engine and a layout."""

from abc import ABC, abstractmethod
from pathlib import Path

from earmark.layouts.folder import Folder
from earmark.layouts.model import ExportData, OutputFile, ParsedFile, SourceFile
from earmark.layouts.results import FileResult, SessionLog
from earmark.layouts.settings import Confirm
from earmark.model.threads import Thread
from earmark.project import Project


class Layout(ABC):
    """One system's files. Five methods are required; the others do nothing unless overridden."""

    name: str
    title: str
    """What the system calls itself."""
    has_json_format = False
    is_single_file = True
    exports_empty_threads = False
    identifying_path_parts = 1
    """How many parts at the end of a file's path tell it from the layout's other files."""
    offer_reason = ""
    """Why the layout is offered, if it is in `SUGGESTED_BY`."""
    task_file_name = ""
    archive_folder = ""
    """Where `earmark archive` moves its old files. Empty if it has no archive."""

    @abstractmethod
    def find(self, folder: Folder) -> list[Path]:
        """Return its files in their usual places."""

    @abstractmethod
    def matches_name(self, path: Path) -> bool: ...

    @abstractmethod
    def matches_text(self, text: str) -> bool:
        """Return whether a file with an unusual name is in this layout."""

    @abstractmethod
    def parse(self, source: SourceFile) -> ParsedFile: ...

    @abstractmethod
    def render(self, data: ExportData, folder: Folder) -> list[OutputFile]:
        """Return the files that would hold the thread, the main one first. Write nothing."""

    # Files and indexes

    def external_folder(self) -> Path | None:
        """Return the folder outside the project in which the system keeps its files, if any."""
        return None

    def index_file(self, path: Path) -> Path | None:
        """Return the index or pointer that goes with one of its files."""
        return None

    def update_index(self, data: ExportData, folder: Folder, path: Path) -> Path:
        """Update indexes and pointers after an export, and return where the main file is now. Idempotent."""
        return path

    def check(self, folder: Folder) -> list[str]:
        """Return warnings about its files."""
        return []

    # Steps in an export, an import, a resume, a hook and a wrapup

    def confirm_export(self, thread: Thread, folder: Folder, confirm: Confirm) -> bool:
        return True

    def extend_data(self, project: Project, thread: Thread, data: ExportData) -> ExportData:
        """Add what only this layout writes, so that the others do not pay for reading it."""
        return data

    def after_import(self, project: Project, folder: Folder, results: list[FileResult]) -> None:
        """Finish the import of a whole folder. `results` are those of this layout's files."""
        return

    def after_resume(self, project: Project, thread: Thread) -> None:
        return

    def after_checkpoint(self, project: Project, thread: Thread, *, ended: bool) -> None:
        return

    def make_log(self, project: Project, thread: Thread, *, close: bool, write: bool) -> SessionLog:
        """Merge a thread into one log. Required of `LOG_LAYOUT` only."""
        raise NotImplementedError

    # For a layout with a `task_file_name`

    def import_tasks(
        self, project: Project, folder: Folder, results: list[FileResult], only: Path | None = None
    ) -> list[FileResult]:
        """Import the folder's task files, or `only` one. `results` are those of this layout's other files."""
        return []

    def refresh_tasks(self, project: Project, thread: Thread) -> None:
        """Merge the project's task files into a thread."""
        return

    # For a layout with an `archive_folder`

    def retention_days(self, folder: Folder) -> int | None:
        return None

    def old_files(self, folder: Folder, days: int) -> list[Path]:
        return []

    def move_to_archive(self, folder: Folder, paths: list[Path]) -> dict[Path, Path]:
        """Move files to the archive, and return where each went."""
        return {}
