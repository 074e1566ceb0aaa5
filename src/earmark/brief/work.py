"""What a brief says, at its top, about the files and commits that were saved with the thread."""

from datetime import datetime

from msgspec import Struct

from earmark.conversation.contents import Contents
from earmark.model.text import one_line
from earmark.project import Project
from earmark.redact import redact
from earmark.work.records import this_machine, work_of


class WorkStatus(Struct, frozen=True, kw_only=True):
    in_place: str = ""
    warnings: tuple[str, ...] = ()
    missing_since: datetime | None = None
    is_elsewhere: bool = False
    """The work was done on another machine."""


def report_on_work(project: Project, contents: Contents, name: str) -> WorkStatus:
    saves = work_of(project, contents.snapshot_infos)
    if not saves or not project.location.git_folder:
        return WorkStatus()
    from earmark.work.whereabouts import Whereabouts, find_work

    work = saves[-1]
    restore_name = work.snapshot if contents.is_earlier_state else name
    found = find_work(project, work, restore_name) if work.refs else Whereabouts()
    sentence = one_line(redact(found.sentence))
    is_elsewhere = found.is_elsewhere or work.machine != this_machine()
    left_out = [one_line(redact(f"Not saved: {line}."), 300) for line in work.left_out[:5]]
    if found.is_here:
        return WorkStatus(
            in_place=sentence, warnings=tuple(left_out if is_elsewhere else ()), is_elsewhere=is_elsewhere
        )
    return WorkStatus(warnings=(sentence, *left_out), missing_since=work.at, is_elsewhere=is_elsewhere)
