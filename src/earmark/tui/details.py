"""The pane that shows one thread: its brief, its timeline and its items."""

from textual import on, work
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Vertical, VerticalScroll
from textual.content import Content
from textual.widgets import Static, TabbedContent, TabPane, Tabs

from earmark.brief.input import Brief
from earmark.brief.tokens import estimate
from earmark.model.text import one_line, strip_control_chars
from earmark.system.files import short_path
from earmark.tui.actions import Target, brief_of
from earmark.tui.rows import item_rows, remark, snapshot_rows
from earmark.tui.widgets import RowList, plain
from earmark.tui.worker import FAILURES, Worker

_HEADING_WIDTH = 21


class Page(VerticalScroll):
    BINDINGS = [  # noqa: RUF012
        Binding("j", "scroll_down", show=False),
        Binding("k", "scroll_up", show=False),
        Binding("g", "scroll_home", show=False),
        Binding("G", "scroll_end", show=False),
        Binding("space", "page_down", show=False),
    ]


class Details(Vertical):
    def __init__(self, worker: Worker) -> None:
        super().__init__()
        self._worker = worker
        self._target: Target | None = None
        self._heading = Static(id="heading")
        self._tabs = TabbedContent()
        self._text = Static()
        self._tokens = Static(id="tokens")
        self._page = Page(self._text, self._tokens)
        self._lists = {"timeline": RowList(id="snapshots"), "list": RowList(id="items")}

    def compose(self) -> ComposeResult:
        yield self._heading
        with self._tabs:
            yield TabPane("1 Brief", self._page, id="brief")
            yield TabPane("2 Timeline", self._lists["timeline"], id="timeline")
            yield TabPane("3 Items", self._lists["list"], id="list")

    def on_mount(self) -> None:
        self.query_one(Tabs).can_focus = False

    def open_tab(self, tab: str = "") -> None:
        self._tabs.active = tab or self._tabs.active
        self.screen.set_focus(self._lists.get(self._tabs.active, self._page))

    def show(self, target: Target | None) -> None:
        """Show the target, or read it again. What is on screen of another goes at once."""
        if target != self._target:
            self._target = target
            name, folder = (one_line(target.name), short_path(target.folder)) if target else ("", "")
            self._heading.update(Content.assemble((name, "bold"), (f"  {folder}", "dim")))
            self._show_message("Reading…" if target else "")
            self._page.scroll_home(animate=False)
        self._read()

    @on(TabbedContent.TabActivated)
    def _tab_changed(self) -> None:
        self._read()

    @work(exclusive=True, group="details")
    async def _read(self) -> None:
        if not (target := self._target):
            return
        try:
            if (row_list := self._lists.get(self._tabs.active)) is None:
                self._show_brief(await self._worker.read(target.folder, lambda p: brief_of(p, target)))
                return
            read_rows = snapshot_rows if self._tabs.active == "timeline" else item_rows
            rows = await self._worker.read(target.folder, lambda project: read_rows(project, target))
            chosen = row_list.row.id if row_list.row else None
            row_list.fill(rows or [remark("Nothing is saved yet.")], highlight=chosen)
        except FAILURES as error:
            self._show_message(str(error))

    def _show_brief(self, brief: Brief) -> None:
        lines = strip_control_chars(brief.text).expandtabs().splitlines()
        self._text.update(Content("\n").join(map(_styled_line, lines)))
        shares = " · ".join(
            f"{one_line(heading.partition(' (')[0], _HEADING_WIDTH)}\N{NO-BREAK SPACE}{estimate(text)}"
            for heading, text in brief.sections.items()
        )
        self._tokens.update(Content.assemble((f"{brief.tokens:,} tokens", "bold"), (f": {shares}", "dim")))

    def _show_message(self, message: str) -> None:
        self._text.update(plain(message))
        self._tokens.update("")
        for row_list in self._lists.values():
            row_list.fill([remark(one_line(message))])


def _styled_line(line: str) -> Content:
    return Content.styled(line.lstrip("# "), "bold $text-primary") if line.startswith("#") else Content(line)
