"""The browser's main list: the unfinished work of every project."""

from collections import Counter
from datetime import datetime
from pathlib import Path

from msgspec import Struct
from textual.content import Content

from earmark.holds.status import HoldStatus, badge
from earmark.listing.list_ import unfinished_work
from earmark.listing.rows import Row as Work
from earmark.listing.rows import in_order
from earmark.model.text import counted, one_line
from earmark.model.titles import title_of_branch
from earmark.project import Project
from earmark.sessions.everywhere import main_root
from earmark.threads.describe import agent_of, short_age
from earmark.tui.actions import Target, session_name
from earmark.tui.rows import Row, dotted, remark
from earmark.tui.widgets import RowList

_WAITING, _UNFINISHED, _PUT_AWAY = "Waiting for you", "Unfinished", "Parked, done or a colleague's"
_SESSIONS_OF_EACH_PROJECT = 5
_NOTHING = ["No threads or sessions yet.", "Work with an agent in any project, and it shows up here."]


class Overview(Struct, frozen=True):
    work: list[Work]
    badges: dict[str, str]
    """What waits on each thread, by the row's id."""
    now: datetime


def read_overview(here: Project) -> Overview:
    projects = unfinished_work(here, all_projects=True, everything=True)
    if all(one.root != main_root(here.location) for one in projects):
        projects += unfinished_work(here, everything=True)  # `ignore` does not hide the project at hand.
    work, now = in_order([row for one in projects for row in one.rows]), here.now()
    return Overview(work, {id_of(row): _badge(row.hold, now) for row in work}, now)


def _badge(status: HoldStatus, now: datetime) -> str:
    summary = badge(status, now)
    if status.error:
        return f"Wake failed: {summary}"
    if status.held:
        return f"Held, {summary}" if status.until else f"Held {summary}"
    return summary


def id_of(work: Work) -> str:
    return f"{work.root} {work.thread.id}"


def target_of(work: Work) -> Target:
    if work.session and not work.thread.name:
        return Target(work.folder, work.session.key, session_name(work.title, work.name), row_id=id_of(work))
    return Target(work.folder, work.name, work.name, work.thread.id, id_of(work))


def _section_of(work: Work) -> str:
    if work.thread.status != "active" or not work.is_own:
        return _PUT_AWAY
    return _WAITING if work.waiting else _UNFINISHED


def _first_of_each_project(found: list[Work]) -> list[Work]:
    """Return all threads, but only the newest sessions, so that a busy project buries no other."""
    sessions: Counter[Path] = Counter()
    first = []
    for work in found:
        sessions[work.root] += not work.thread.name
        if work.thread.name or sessions[work.root] <= _SESSIONS_OF_EACH_PROJECT:
            first.append(work)
    return first


class WorkList(RowList):
    def __init__(self, *, id: str) -> None:
        super().__init__(id=id)
        self.only: Path | None = None
        """The one project to show, if not all."""
        self._overview: Overview | None = None
        self._width = 0
        self._by_id: dict[str, Work] = {}
        self._project_names: dict[Path, str] = {}

    @property
    def work(self) -> Work | None:
        """What the highlighted row shows."""
        return self._by_id.get(self.row.id) if self.row else None

    def show_instead(self, message: str) -> None:
        """Show the message, unless the work has been read once."""
        if not self._overview:
            self.fill([remark(message)])

    def show_overview(self, overview: Overview, highlight: str | None = None) -> None:
        """Show the rows.

        The highlight follows its row, unless that was put away: the user then wants the next.
        """
        was, self._overview = self.work, overview
        self._by_id = {id_of(work): work for work in overview.work}
        roots = {work.root for work in overview.work}
        uses = Counter(root.name for root in roots)
        self._project_names = {
            root: root.name if uses[root.name] == 1 else f"{root.parent.name}/{root.name}" for root in roots
        }
        if self.only not in roots:
            self.only = None
        if not highlight and was and (work := self.work):
            was_just_put_away = _section_of(work) == _PUT_AWAY != _section_of(was)
            highlight = None if was_just_put_away else id_of(work)
        self._draw(highlight)

    def toggle_only(self) -> None:
        self.only = self.work.root if self.work and not self.only else None
        self._draw(self.row.id if self.row else None)

    def on_resize(self) -> None:
        if self.size.width != self._width:
            self._draw(self.row.id if self.row else None)
        self.call_after_refresh(self.scroll_to_highlight)

    def _draw(self, highlight: str | None) -> None:
        if not (overview := self._overview):
            return
        # A hidden list has no size, but then it will fill the screen.
        self._width = self.size.width or self.app.size.width - self.styles.padding.width
        shown = [work for work in overview.work if self.only in (None, work.root)]
        place = f" in {one_line(self._project_names[self.only])}" if self.only else ""
        rows: list[Row] = []
        for section in (_WAITING, _UNFINISHED, _PUT_AWAY):
            if found := [work for work in shown if _section_of(work) == section]:
                gap = "\n" if rows else ""
                rows.append(remark(f"{gap}{section}{place} ({len(found)})", "bold $text-primary"))
                first = found if self.only else _first_of_each_project(found)
                rows += [Row(id_of(work), self._content(work, overview), target_of(work)) for work in first]
                if more := len(found) - len(first):
                    rows.append(
                        remark(f"  {counted(more, 'older session')}: o shows all of a project", "dim")
                    )
        self.fill(rows or list(map(remark, _NOTHING)), highlight=highlight)

    def _content(self, work: Work, overview: Overview) -> Content:
        """Return what it is and its project, below that where it stopped, and below that any remarks."""
        name = one_line(work.thread.name)
        title = "" if work.title.lower().replace(" ", "-") == name else one_line(work.title)
        what = Content.assemble(
            "* " if work.is_active else "  ",
            (f"{name}  " if name else "", "bold"),
            title or ("" if name else work.name),
        )
        age = short_age(overview.now - work.updated) if work.updated else ""
        project = one_line(self._project_names[work.root], 20)
        agent = agent_of(work.session) if work.session else ""
        is_in_title = bool(work.branch) and title.startswith(title_of_branch(work.branch))
        branch = "" if is_in_title else one_line(work.branch, max(self._width // 5, 16))
        lines = [
            self._line(what, Content.assemble((project, "$text-success"), f" {age:>4}")),
            self._line(
                Content.styled(f"    {one_line(work.state)}", "$text-warning" if work.waiting else "dim"),
                Content.styled(dotted(branch, agent), "dim"),
            ),
        ]
        thread = work.thread
        remarks = dotted(
            overview.badges[id_of(work)],
            thread.phase if thread.status == "active" else thread.status,
            "" if work.is_own else f"by {min(thread.authors)}",
            "not pushed" if work.is_unpushed else "",
            work.stale,
            "" if work.folder == work.root else f"in worktree {work.folder.name}",
        )
        if remarks:
            lines.append(Content.styled(f"    {remarks}", "$text-accent"))
        return Content("\n").join(lines)

    def _line(self, left: Content, right: Content) -> Content:
        room = max(self._width - right.cell_length - 3, 1)  # The gap and the scroll bar take three.
        return Content.assemble(left.truncate(room, ellipsis=True, pad=True), "  ", right)
