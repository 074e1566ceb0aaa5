"""AI SDLC: read-only context snapshots filled in from a template, a task file, and an archive."""

from collections import Counter
from pathlib import Path

from msgspec.structs import replace

from earmark.layouts.aisdlc import history, reading, tasks, writing
from earmark.layouts.base import Layout
from earmark.layouts.export_data import RECENT_SNAPSHOTS, current_session_key
from earmark.layouts.folder import Folder, folder_at
from earmark.layouts.model import ExportData
from earmark.layouts.results import FileResult
from earmark.layouts.tracked import relative_path
from earmark.model.events import Call
from earmark.model.threads import Thread
from earmark.project import Project
from earmark.threads.names import find_named


class AiSdlc(Layout):
    name = "aisdlc"
    title = "AI SDLC"
    task_file_name = tasks.TASK_FILE
    archive_folder = f"{history.HISTORY}/archive"

    find = staticmethod(history.find)
    matches_name = staticmethod(history.matches_name)
    matches_text = staticmethod(reading.matches_text)
    parse = staticmethod(reading.parse)
    render = staticmethod(writing.render)
    update_index = staticmethod(history.update_index)
    check = staticmethod(history.check)
    old_files = staticmethod(history.old_snapshots)
    move_to_archive = staticmethod(history.move_to_archive)

    def index_file(self, path: Path) -> Path:
        return path.with_name(history.INDEX)

    def retention_days(self, folder: Folder) -> int:
        return history.settings(folder).retention_days

    def extend_data(self, project: Project, thread: Thread, data: ExportData) -> ExportData:
        """Add the commands that the session ran lately."""
        session_key = current_session_key(project, thread)
        if not session_key or "progress" in data.omitted:
            return data
        infos = [info for info in thread.snapshot_infos if info.session_key == session_key]
        recent = infos[-RECENT_SNAPSHOTS:]
        calls = (event for info in recent for event in project.store.events(info) if isinstance(event, Call))
        return replace(
            data, commands=tuple(call.target for call in calls if call.action == "run" and call.target)
        )

    def refresh_tasks(self, project: Project, thread: Thread) -> None:
        folder = folder_at(project)
        tasks.merge_task_files(project, folder, tasks.task_files(folder), thread.name)

    def import_tasks(
        self, project: Project, folder: Folder, results: list[FileResult], only: Path | None = None
    ) -> list[FileResult]:
        """Import the tasks into the thread of the latest snapshot, or else one named `tasks`."""
        paths = [only] if only else tasks.task_files(folder)
        if not paths:
            return []
        snapshots = [(Path(result.path).name, result.thread) for result in results if result.thread]
        thread = max(snapshots)[1] if snapshots else "tasks"
        changed = tasks.merge_task_files(project, folder, paths, thread)
        result = FileResult(
            path=relative_path(project, paths[0]),
            layout=self.name,
            thread=thread if find_named(project, thread) else "",
            counts=dict(Counter(str(item.kind) for item in changed)),
        )
        return [result]


LAYOUT = AiSdlc()
