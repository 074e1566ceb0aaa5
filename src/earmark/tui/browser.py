"""The browser's one screen: threads on the left, the chosen one on the right, and search over both."""

from collections.abc import Callable
from typing import ClassVar

from textual import on, work
from textual.app import App, ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.widgets import Footer, Input, TabbedContent, TabPane

from earmark.agents import agent_title, launching
from earmark.brief.input import DEFAULT_SIZE
from earmark.model.errors import Warn
from earmark.model.text import one_line, strip_control_chars
from earmark.project import Project
from earmark.resume import preview
from earmark.resume_in import ResumeInRequest
from earmark.search.results import NOTHING, QUERY_LENGTH
from earmark.threads import show
from earmark.threads.display import shown_text
from earmark.tui.rows import Row, forget_row, hit_rows, item_rows, snapshot_rows, thread_rows
from earmark.tui.widgets import BriefView, Question, Reader, RowList
from earmark.tui.worker import Worker

_RELOAD_SECONDS = 30
_EMPTY_PROJECT = (
    "No threads or sessions here yet.\n\nWork with an agent in this project, then run `earmark pause`."
)


class Browser(App[ResumeInRequest]):
    """`run` returns the request to resume in an agent, if the user made one."""

    TITLE = "earmark"
    CSS_PATH = "browser.tcss"
    ENABLE_COMMAND_PALETTE = False
    AUTO_FOCUS = "#threads, Reader VerticalScroll, Question OptionList"
    HORIZONTAL_BREAKPOINTS = [(0, "narrow"), (120, "wide")]  # noqa: RUF012
    BINDINGS: ClassVar[list[BindingType]] = [
        # With priority, or what is typed right after it would reach the list instead.
        Binding("slash", "search", "Search", priority=True),
        Binding("escape", "to_threads", "Back"),
        Binding("1", "open('brief')", show=False),
        Binding("2", "open('timeline')", show=False),
        Binding("3", "open('list')", show=False),
        Binding("down", "to_hits", show=False),
        Binding("r", "resume", "Resume in…"),
        Binding("f", "forget", "Forget"),
        Binding("q", "quit", "Quit"),
    ]

    def __init__(self, open_project: Callable[[Warn], Project]) -> None:
        super().__init__()
        self._worker = Worker(open_project, self._warn)
        self._threads = RowList(id="threads")
        self._tabs = TabbedContent()
        self._brief = BriefView(id="page")
        self._snapshots = RowList(id="snapshots")
        self._items = RowList(id="items")
        self._hits = RowList(id="hits")
        self._search_box = Input(placeholder="Search all threads", max_length=QUERY_LENGTH, id="search")

    def compose(self) -> ComposeResult:
        yield self._search_box
        yield self._hits
        with Horizontal(id="panes"):
            yield self._threads
            with self._tabs:
                yield TabPane("1 Brief", self._brief, id="brief")
                yield TabPane("2 Timeline", self._snapshots, id="timeline")
                yield TabPane("3 Items", self._items, id="list")
        yield Footer()

    def on_mount(self) -> None:
        self._list_threads()
        self.set_interval(_RELOAD_SECONDS, self.reload)

    def on_unmount(self) -> None:
        self._worker.close()

    def reload(self) -> None:
        """Read the threads again: holds run out, and agents go on working, while the browser is open."""
        if not self._searching:
            self._worker.reload()
            self._list_threads()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return {
            "forget": bool(self._focused_row and self._focused_row.item_text),
            "resume": bool(self._current_thread),
            "search": len(self.screen_stack) == 1 and self.focused is not self._search_box,
            "to_threads": self.focused is not self._threads,
            "open": not self._searching,
            "to_hits": self.focused is self._search_box,
        }.get(action, True)

    def action_search(self) -> None:
        self._worker.reload()
        self.screen.add_class("searching")
        self.screen.set_focus(self._search_box)
        self._search()

    def action_to_threads(self) -> None:
        self.screen.remove_class("searching")
        self._threads.focus()

    def action_open(self, tab: str) -> None:
        self._tabs.active = tab
        self._tabs.get_pane(tab).children[0].focus()

    @on(Input.Submitted)
    def action_to_hits(self) -> None:
        self._hits.focus()

    @work
    async def action_resume(self) -> None:
        thread = self._current_thread
        if not (installed := launching.installed()):
            self._warn(f"No agent is on the PATH. `earmark resume {thread}` prints the brief.")
            return
        question = Question(f"Resume {thread} in", {agent: agent_title(agent) for agent in installed})
        if agent := await self.push_screen_wait(question):
            self.exit(ResumeInRequest(agent=agent, thread=thread))

    @work
    async def action_forget(self) -> None:
        if not (row := self._focused_row):
            return
        text = f"Forget this? It leaves the brief and search for good.\n\n{one_line(row.item_text, 300)}"
        if not await self.push_screen_wait(Question(text, {"": "Keep it", "forget": "Forget it"})):
            return
        if await self._worker.run(lambda project: forget_row(project, row)):
            self.notify("Forgotten.")
        self._worker.reload()
        self._fill_tab()
        self._search(keep_highlight=True)

    @on(RowList.OptionHighlighted, "#threads")
    @on(TabbedContent.TabActivated)
    def _thread_or_tab_changed(self) -> None:
        self._fill_tab()

    @on(RowList.OptionHighlighted)
    def _row_changed(self) -> None:
        self.refresh_bindings()

    @on(RowList.OptionSelected)
    def _row_selected(self, event: RowList.OptionSelected) -> None:
        if event.option_list is self._threads:
            self.action_open(self._tabs.active)
        elif isinstance(event.option_list, RowList) and event.option_list.row:
            self._read(event.option_list.row)

    @on(Input.Changed)
    def _query_changed(self) -> None:
        self._search()

    @work(exclusive=True, group="threads")
    async def _list_threads(self) -> None:
        if (found := await self._worker.run(thread_rows)) is not None:
            self._threads.fill(found)
            self._fill_tab()
            if not found:
                self._brief.show_message(_EMPTY_PROJECT)

    @work(exclusive=True, group="tab")
    async def _fill_tab(self) -> None:
        if not (chosen := self._threads.row):
            return
        if self._tabs.active == "timeline":
            await self._fill_list(self._snapshots, lambda project: snapshot_rows(project, chosen.id))
        elif self._tabs.active == "list":
            await self._fill_list(self._items, lambda project: item_rows(project, chosen.id))
        elif resumed := await self._worker.run(lambda project: preview(project, chosen.id, DEFAULT_SIZE)):
            self._brief.show_brief(chosen.id, resumed.brief)
        else:
            self._brief.show_message("")

    async def _fill_list(self, row_list: RowList, read_rows: Callable[[Project], list[Row]]) -> None:
        rows = await self._worker.run(read_rows) or []
        same_thread = bool(rows and row_list.row and row_list.row.thread == rows[0].thread)
        row_list.fill(rows, if_empty="Nothing is saved yet.", keep_highlight=same_thread)

    @work(exclusive=True, group="search")
    async def _search(self, *, keep_highlight: bool = False) -> None:
        query = one_line(self._search_box.value).strip() if self._searching else ""
        if query and (found := await self._worker.search(query)):
            rows = await self._worker.run(lambda project: hit_rows(project, found.hits))
            self._hits.fill(rows or [], if_empty=NOTHING, keep_highlight=keep_highlight)
        else:
            self._hits.fill([])

    @work(exclusive=True, group="read")
    async def _read(self, row: Row) -> None:
        if text := await self._worker.run(lambda project: shown_text(show.show(project, row.id))):
            await self.push_screen(Reader(row.id, text))

    @property
    def _searching(self) -> bool:
        return bool(self.screen_stack) and self.screen_stack[0].has_class("searching")

    @property
    def _focused_row(self) -> Row | None:
        return self.focused.row if isinstance(self.focused, RowList) else None

    @property
    def _current_thread(self) -> str | None:
        if self._searching:
            return self._hits.row.thread if self._hits.row else None
        return self._threads.row.id if self._threads.row else None

    def _warn(self, message: str) -> None:
        self.notify(strip_control_chars(message), severity="warning", markup=False)
