"""The browser's one screen: threads on the left, the chosen one on the right, and search over both."""

from collections.abc import Callable
from typing import ClassVar

from textual import on, work
from textual.app import App, ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, VerticalScroll
from textual.widgets import Footer, Input, Static, TabbedContent, TabPane

from earmark.agents import AGENTS, launching
from earmark.model.errors import Warn
from earmark.model.text import one_line, strip_control_chars
from earmark.notes.forget import forget
from earmark.project import Project
from earmark.resume import preview
from earmark.search.results import NOTHING, QUERY_LENGTH
from earmark.threads import show
from earmark.threads.display import shown_text
from earmark.tui import lines, rows
from earmark.tui.dialogs import Question, Reader
from earmark.tui.picker import Picker, Row
from earmark.tui.worker import Worker

_LOOK_AGAIN = 30  # seconds
_NO_WORK = "No threads or sessions here yet.\n\nWork with an agent in this project, then run `earmark pause`."


class Browser(App[ResumeInRequest]):
    """Ends with the agent to start, if the user asked for one."""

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
        self._worker = Worker(open_project, self._tell)
        self._threads, self._snapshots = Picker(id="threads"), Picker(id="snapshots")
        self._items, self._hits = Picker(id="items"), Picker(id="hits")
        self._brief, self._bars, self._tokens = Static(id="text"), Static(id="bars"), Static(id="tokens")
        self._tabs, self._page = TabbedContent(), VerticalScroll(id="page")
        self._briefed = ""
        self._words = Input(placeholder="Search all threads", max_length=QUERY_LENGTH, id="search")

    def compose(self) -> ComposeResult:
        yield self._words
        yield self._hits
        with Horizontal(id="panes"):
            yield self._threads
            with self._tabs:
                with TabPane("1 Brief", id="brief"), self._page:
                    yield self._brief
                    yield self._bars
                    yield self._tokens
                yield TabPane("2 Timeline", self._snapshots, id="timeline")
                yield TabPane("3 Items", self._items, id="list")
        yield Footer()

    def on_mount(self) -> None:
        self._list_threads()
        self.set_interval(_LOOK_AGAIN, self.look_again)

    def on_unmount(self) -> None:
        self._worker.close()

    def look_again(self) -> None:
        """Holds run out, and agents go on working, while the browser is open."""
        if not self._searching:
            self._worker.look_again()
            self._list_threads()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        row = self.focused.row if isinstance(self.focused, Picker) else None
        return {
            "forget": bool(row and row.item),
            "resume": bool(self._thread_in_hand),
            "search": len(self.screen_stack) == 1 and self.focused is not self._words,
            "to_threads": self.focused is not self._threads,
            "open": not self._searching,
            "to_hits": self.focused is self._words,
        }.get(action, True)

    def action_search(self) -> None:
        self._worker.look_again()
        self.screen.add_class("searching")
        self.screen.set_focus(self._words)
        self._find()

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
        wanted = self._thread_in_hand
        if not (installed := launching.installed()):
            self._tell(f"No agent is on the PATH. `earmark resume {wanted}` prints the brief.")
            return
        question = Question(f"Resume {wanted} in", {agent: AGENTS[agent] for agent in installed})
        if agent := await self.push_screen_wait(question):
            self.exit(ResumeInRequest(agent=agent, thread=wanted))

    @work
    async def action_forget(self) -> None:
        if not (row := self.focused.row if isinstance(self.focused, Picker) else None):
            return
        asked = f"Forget this item? It leaves the brief and search for good.\n\n{one_line(row.item, 300)}"
        if await self.push_screen_wait(Question(asked, {"": "Keep it", "forget": "Forget it"})):
            if await self._worker.ask(lambda ws: forget(ws, item=row.wanted, thread=row.thread)):
                self.notify("Forgotten.")
            self._worker.look_again()
            self._fill_tab()
            self._find(keep_place=True)

    @on(Picker.OptionHighlighted, "#threads")
    @on(TabbedContent.TabActivated)
    def _thread_or_tab_changed(self) -> None:
        self._fill_tab()

    @on(Picker.OptionHighlighted)
    def _row_changed(self) -> None:
        self.refresh_bindings()

    @on(Picker.OptionSelected)
    def _row_picked(self, picked: Picker.OptionSelected) -> None:
        if picked.option_list is self._threads:
            self.action_open(self._tabs.active)
        elif isinstance(picked.option_list, Picker) and picked.option_list.row:
            self._read(picked.option_list.row)

    @on(Input.Changed)
    def _words_changed(self) -> None:
        self._find()

    @work(exclusive=True, group="threads")
    async def _list_threads(self) -> None:
        if (found := await self._worker.ask(rows.of_threads)) is not None:
            self._threads.fill(found)
            self._fill_tab()
            if not found:
                self._brief.update(_NO_WORK)

    @work(exclusive=True, group="tab")
    async def _fill_tab(self) -> None:
        if not (chosen := self._threads.row):
            return
        if self._tabs.active == "brief":
            resumed = await self._worker.ask(lambda ws: preview(ws, chosen.wanted))
            if self._briefed != chosen.wanted:
                self._briefed = chosen.wanted
                self._page.scroll_home(animate=False)
            self._brief.update(lines.brief_text(resumed.brief) if resumed else "")
            self._bars.update(lines.token_bars(resumed.brief) if resumed else "")
            self._tokens.update(lines.token_line(resumed.brief) if resumed else "")
            return
        is_timeline = self._tabs.active == "timeline"
        picker, read = (self._snapshots, rows.of_snapshots) if is_timeline else (self._items, rows.of_items)
        found = await self._worker.ask(lambda ws: read(ws, chosen.wanted)) or []
        same_thread = bool(found and picker.row and picker.row.thread == found[0].thread)
        picker.fill(found, if_none="Nothing is saved yet.", keep_place=same_thread)

    @work(exclusive=True, group="search")
    async def _find(self, *, keep_place: bool = False) -> None:
        words = one_line(self._words.value).strip() if self._searching else ""
        found = await self._worker.search(words) if words else None
        listed = await self._worker.ask(lambda ws: rows.of_hits(ws, found.hits)) if found else None
        self._hits.fill(listed or [], if_none=NOTHING if found else "", keep_place=keep_place)

    @work(exclusive=True, group="read")
    async def _read(self, row: Row) -> None:
        if text := await self._worker.ask(lambda ws: shown_text(show.show(ws, row.wanted))):
            await self.push_screen(Reader(row.wanted, text))

    @property
    def _searching(self) -> bool:
        return bool(self.screen_stack) and self.screen_stack[0].has_class("searching")

    @property
    def _thread_in_hand(self) -> str | None:
        if self._searching:
            return self._hits.row.thread if self._hits.row else None
        return self._threads.row.wanted if self._threads.row else None

    def _tell(self, message: str) -> None:
        self.notify(strip_control_chars(message), severity="warning", markup=False)
