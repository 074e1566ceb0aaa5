"""Comparing the items of two snapshots or threads."""

from msgspec import Struct

from earmark.conversation.contents import Contents
from earmark.model.items import Item
from earmark.model.reports import DiffReport, item_reports
from earmark.model.threads import Thread
from earmark.notes.current import current_items
from earmark.project import Project
from earmark.threads.show import thread_to_read


class Difference(Struct, frozen=True):
    thread: Thread
    before: str
    after: str
    added: list[Item]
    changed: list[Item]
    removed: list[Item]

    def report(self) -> DiffReport:
        added, changed, removed = map(item_reports, (self.added, self.changed, self.removed))
        return DiffReport(thread=self.thread.name, added=added, changed=changed, removed=removed)


def compare(project: Project, first: str | None, second: str | None) -> Difference:
    """Compare two snapshots or threads, a snapshot with now, or a thread with its previous snapshot."""
    project, thread, choice = thread_to_read(project, first)
    ids = [info.id for info in thread.snapshot_infos]
    if second is None and not choice.until:
        before = ids[-2] if len(ids) > 1 else ""
        old = current_items(Contents(project, thread, until=before)) if before else []
    else:
        before = choice.until or thread.name
        old = current_items(Contents(project, thread, until=choice.until))
    if second is None:
        until = ""
        after = ids[-1] if ids else thread.name
    else:
        project, thread, choice = thread_to_read(project, second)
        until = choice.until
        after = until or thread.name
    own = project.own_authors
    was = {item.id: item.signed(own) for item in old}
    now = {item.id: item.signed(own) for item in current_items(Contents(project, thread, until=until))}
    return Difference(
        thread,
        before,
        after,
        added=[item for item in now.values() if item.id not in was],
        changed=[item for item in now.values() if was.get(item.id, item) != item],
        removed=[item for item in was.values() if item.id not in now],
    )
