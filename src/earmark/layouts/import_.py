"""The `import` command: a project, a folder or one file."""

import os
from collections import Counter
from pathlib import Path

from earmark.layouts import LAYOUTS, layout
from earmark.layouts.absorbing import File, absorb, name_for
from earmark.layouts.aisdlc.tasks import TASK_FILE, task_files
from earmark.layouts.folder import Folder
from earmark.layouts.onebrain import vault
from earmark.layouts.outcome import Absorbed, Imported
from earmark.layouts.sources import folder_at, home_of, layout_of, search
from earmark.layouts.tasks import absorb_tasks
from earmark.layouts.tracked import origin_of
from earmark.model.errors import EarmarkError
from earmark.project import Project
from earmark.threads.names import find_named


def import_files(project: Project, path: Path | None = None) -> Imported:
    """A file that cannot be read is reported, and costs no other."""
    if path is not None and not os.path.exists(path):
        raise EarmarkError(f"There is no file or folder {path}", way_out="Check the path")
    if path is None or path.is_dir():
        folder = folder_at(project, path)
        files, tasks = _in_folder(project, folder, searched=path is not None), task_files(folder)
    else:
        folder_at(project, path)
        path = Path(os.path.realpath(path))
        folder = folder_at(project, path.parent)
        tasks = [path] if path.name == TASK_FILE else []
        files = [] if tasks else [File(layout_of(folder, path), folder, path)]
    results = absorb(project, files)
    if tasks:
        results.append(_import_tasks(project, folder, tasks, results))
    if path is None or path.is_dir():
        _follow_pointer(project, folder, results)
        for name in dict.fromkeys(file.layout for file in files):
            for problem in layout(name).review(folder):
                project.warn(problem)
    at_home = path is None or (path.is_dir() and folder.root == project.location.root)
    return Imported(
        results, [name for name in LAYOUTS if at_home and any(file.layout == name for file in files)]
    )


def _in_folder(project: Project, folder: Folder, *, searched: bool) -> list[File]:
    if searched:
        return [File(name, folder, path) for name, path in search(folder)]
    homes = {name: home_of(project, name, asked=True) for name in LAYOUTS}
    return [File(name, home, path) for name, home in homes.items() for path in layout(name).find(home)]


def _import_tasks(project: Project, folder: Folder, paths: list[Path], results: list[Absorbed]) -> Absorbed:
    """They belong with the latest snapshot, if there is one."""
    snapshots = sorted(
        (Path(one.path).name, one.thread) for one in results if one.layout == "aisdlc" and one.thread
    )
    thread = snapshots[-1][1] if snapshots else "tasks"
    counts = Counter(str(item.kind) for item in absorb_tasks(project, folder, paths, thread))
    thread = thread if find_named(project, thread) else ""
    return Absorbed(path=origin_of(project, paths[0]), layout="aisdlc", thread=thread, counts=dict(counts))


def _follow_pointer(project: Project, folder: Folder, results: list[Absorbed]) -> None:
    is_news = any(one.counts for one in results if one.layout == "onebrain")
    pointed = vault.pointed_at(folder) if is_news or not project.active else ""
    if pointed and (thread := find_named(project, name_for(pointed))):
        with project.writing():
            project.activate(thread)
