"""Choosing the saved work that `restore` means."""

from msgspec import Struct

from earmark.model.errors import EarmarkError
from earmark.model.records import SavedWork
from earmark.model.threads import Thread
from earmark.project import Project
from earmark.threads.choose import choose
from earmark.work.records import all_work, work_of


class WorkChoice(Struct, frozen=True):
    name: str
    work: SavedWork
    earlier: SavedWork | None


def choose_work(project: Project, wanted: str | None) -> WorkChoice:
    """Find the work that a thread, a snapshot or an id names; else the current thread's, or the newest."""
    saves = [work for work in all_work(project) if work.refs]
    owners = {info.id: thread for thread in project.threads for info in thread.snapshot_infos}
    saves = [work for work in saves if work.snapshot in owners]
    if wanted is None:
        current = project.current_thread
        found = _saves_of(project, current) if current else []
        found = found or [work for work in saves if work.author in project.own_authors]
    elif not (found := [work for work in saves if work.id == wanted]):
        choice = choose(project, wanted)
        found = [w for w in _saves_of(project, choice.thread) if w.snapshot <= (choice.until or w.snapshot)]
    if not found:
        raise EarmarkError(
            f"No files or commits are saved {'here' if wanted is None else f'with {wanted}'}",
            way_out="A pause saves them if there are any; `earmark sync` fetches another machine's",
        )
    work = found[-1]
    thread = owners[work.snapshot]
    earlier = [one for one in _saves_of(project, thread) if one.id < work.id]
    return WorkChoice(thread.name or "an unnamed thread", work, earlier[-1] if earlier else None)


def _saves_of(project: Project, thread: Thread) -> list[SavedWork]:
    return [work for work in work_of(project, thread.snapshot_infos) if work.refs]
