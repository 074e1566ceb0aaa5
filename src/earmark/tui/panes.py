"""The browser's one screen: the list of work, the chosen thread and the search, and moving between them."""

import shlex
from pathlib import Path

from textual import on, work
from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.events import DescendantFocus
from textual.screen import Screen
from textual.widgets import Footer
from textual.worker import Worker as Task

from earmark.threads import show
from earmark.threads.display import shown_text
from earmark.tui.actions import Target
from earmark.tui.details import Details
from earmark.tui.dialogs import Reader
from earmark.tui.keys import MOVING_KEYS
from earmark.tui.rows import Row
from earmark.tui.search import SearchPane
from earmark.tui.widgets import RowList, StatusLine
from earmark.tui.work_list import WorkList, read_overview
from earmark.tui.worker import FAILURES, OpenProject, Worker

_RELOAD_SECONDS = 30
_WIDE = 130


class Panes(Screen[None]):
    AUTO_FOCUS = "#threads"
    HORIZONTAL_BREAKPOINTS = [(0, "narrow"), (_WIDE, "wide")]  # noqa: RUF012
    BINDINGS = MOVING_KEYS

    def __init__(self, here: Path, open_project: OpenProject) -> None:
        super().__init__()
        self._here = here
        # One each, so that a first look at every session holds up no brief.
        self._lister = Worker(open_project, self._show_progress)
        self._reader = Worker(open_project)
        self._listing: Task[None] | None = None
        self._details = Details(self._reader)
        self._search = SearchPane(here, open_project)
        self.threads = WorkList(id="threads")
        self.status = StatusLine()

    @property
    def is_searching(self) -> bool:
        return self.has_class("searching")

    @property
    def is_typing(self) -> bool:
        return self.focused is self._search.box

    @property
    def focused_row(self) -> Row | None:
        return self.focused.row if isinstance(self.focused, RowList) else None

    @property
    def target(self) -> Target | None:
        """What a key would act on."""
        row = self._search.hits.row if self.is_searching else self.threads.row
        return row.target if row else None

    def compose(self) -> ComposeResult:
        yield self._search
        yield Horizontal(self.threads, self._details, id="panes")
        yield self.status
        yield Footer(compact=True)

    def on_mount(self) -> None:
        self.threads.show_instead("Reading the sessions…")
        self.action_reload()
        self.set_interval(_RELOAD_SECONDS, self._reload_if_idle)

    def on_unmount(self) -> None:
        self._lister.close()
        self._reader.close()

    def on_resize(self) -> None:
        self._show_details()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action in ("open", "only"):
            return bool(self.threads.row) and not self.is_searching
        return {"back": self.focused is not self.threads, "search": not self.is_typing}.get(action, True)

    def action_reload(self, highlight: str | None = None) -> None:
        self._listing = self._list_work(highlight)
        if self.is_searching:
            self._search.search_afresh()

    def action_search(self) -> None:
        self.add_class("searching")
        self._search.start(self.threads.only)

    def action_only(self) -> None:
        self.threads.toggle_only()

    def action_open(self, tab: str = "") -> None:
        self.add_class("opened")
        self._details.open_tab(tab)
        self._show_details()

    def action_back(self) -> None:
        self.remove_class("searching", "opened")
        self.set_focus(self.threads)

    def action_other_pane(self) -> None:
        if self.is_searching:
            self.set_focus(self._search.hits if self.is_typing else self._search.box)
        elif self.focused is not self.threads:
            self.action_back()
        elif self.threads.row:
            self.action_open()

    @on(RowList.OptionSelected)
    def action_choose(self) -> None:
        if self.is_typing:
            self.action_other_pane()
        elif (row := self.focused_row) and row.target:
            if self.focused is self.threads:
                self.action_open()
            else:
                self._read(row.target, row.id)

    @on(DescendantFocus)
    def _focus_changed(self) -> None:
        if self.focused and not self.is_searching:  # The mouse can move it too.
            self.set_class(self.focused is not self.threads, "opened")

    @on(RowList.OptionHighlighted)
    def _row_changed(self, event: RowList.OptionHighlighted) -> None:
        self.refresh_bindings()
        if event.option_list is self.threads:
            self._show_details()

    def _show_details(self) -> None:
        """Show the highlighted thread.

        A narrow screen has room for one pane, so it reads a thread only once that is opened.
        """
        is_visible = self.size.width >= _WIDE or self.has_class("opened")
        self._details.show(self.threads.row.target if self.threads.row and is_visible else None)

    def _show_progress(self, percent: int) -> None:
        self.call_later(self.threads.show_instead, f"Reading the sessions… {percent}%")

    def _reload_if_idle(self) -> None:
        """Read the list again, unless the user is busy with it.

        Holds run out, and agents go on working, while the browser is open.
        """
        if self._listing and self._listing.is_finished and not self.is_searching:
            self.action_reload()

    @work(exclusive=True, group="threads")
    async def _list_work(self, highlight: str | None) -> None:
        try:
            overview = await self._lister.read(self._here, read_overview, may_abandon=False)
        except FAILURES as error:
            self.threads.show_instead("The list could not be read. Ctrl-R tries again.")
            self.status.say(str(error), failed=True)
            return
        was = self.threads.row
        self.threads.show_overview(overview, highlight)
        # Otherwise the open pane would turn into another thread's under the user's hands.
        if was and not self.is_searching and (not self.threads.row or self.threads.row.id != was.id):
            self.action_back()
        self._show_details()
        self.refresh_bindings()

    @work(exclusive=True, group="read")
    async def _read(self, target: Target, wanted: str) -> None:
        with self.status.showing_failure():
            text = await self._reader.read(target.folder, lambda p: shown_text(show.show(p, wanted)))
            command = shlex.join(["earmark", "-C", str(target.folder), "show", wanted])
            self.app.push_screen(Reader(text, command))
