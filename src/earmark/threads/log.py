"""A thread's snapshots, as `log` lists them."""

from earmark.conversation.items import count_items
from earmark.model.errors import EarmarkError
from earmark.model.records import Snapshot
from earmark.model.reports import SnapshotReport
from earmark.model.threads import Thread
from earmark.project import Project
from earmark.threads.choose import choose


def thread_log(project: Project, wanted: str | None) -> tuple[Thread, list[SnapshotReport]]:
    """Return the thread meant and its snapshots, newest first."""
    choice = choose(project, wanted)
    if not choice.thread.snapshot_infos:
        raise EarmarkError("Nothing of that work has been saved yet", way_out="Run `earmark pause` first")
    return choice.thread, [
        SnapshotReport(
            snapshot=snapshot.id,
            at=snapshot.at,
            trigger=snapshot.trigger,
            author=snapshot.author,
            agent=snapshot.session.transcript.agent if snapshot.session else None,
            session=snapshot.session.transcript.id if snapshot.session else None,
            counts=count_items([snapshot]),
            archived=snapshot.id in choice.thread.archived,
            message=_message_of(snapshot, project),
        )
        for snapshot in project.store.snapshots(reversed(choice.thread.snapshot_infos))
    ]


def _message_of(snapshot: Snapshot, project: Project) -> str:
    """Return the pause's message, else where its notes say that the work stopped."""
    stopped = [item for item in snapshot.items if item.kind == "stopped" and item.noted]
    retracted = {retraction.item for retraction in project.retractions} if stopped else set()
    return next((item.text for item in reversed(stopped) if item.id not in retracted), "")
