"""The pane that searches as the user types."""

from pathlib import Path

from textual import on, work
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Vertical
from textual.widgets import Input

from earmark.model.text import one_line
from earmark.project import Project
from earmark.search.search import NOTHING, QUERY_LENGTH, Searcher
from earmark.tui.rows import Row, hit_row, remark
from earmark.tui.widgets import RowList
from earmark.tui.worker import FAILURES, OpenProject, Worker

_MAX_HITS = 50


class SearchPane(Vertical):
    BINDINGS = [Binding("down", "to_hits", show=False, priority=True)]  # noqa: RUF012

    def __init__(self, here: Path, open_project: OpenProject) -> None:
        super().__init__()
        self.box = Input(max_length=QUERY_LENGTH)
        self.hits = RowList(id="hits")
        self._here = here
        self._only: Path | None = None
        self._worker = Worker(open_project, lambda percent: self.call_later(self._show_progress, percent))
        self._searcher: Searcher | None = None
        """Only the worker's thread may use it."""
        self._is_outdated = False

    def compose(self) -> ComposeResult:
        yield from (self.box, self.hits)

    def on_unmount(self) -> None:
        self._worker.close(self._close_searcher)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return self.screen.focused is self.box

    def start(self, only: Path | None) -> None:
        """Search one project, or else all."""
        self._only = only
        self.box.placeholder = f"Search {one_line(only.name) if only else 'every project'}"
        self.screen.set_focus(self.box)
        self.search_afresh()

    def search_afresh(self) -> None:
        self._is_outdated = True
        self._search(from_top=False)

    def action_to_hits(self) -> None:
        self.screen.set_focus(self.hits)

    @on(Input.Changed)
    def _query_changed(self) -> None:
        self._search(from_top=True)

    @work(exclusive=True, group="search")
    async def _search(self, *, from_top: bool) -> None:
        rows = []
        if query := one_line(self.box.value).strip():
            if not self.hits.row:
                self.hits.fill([remark("Searching…")])
            try:
                # The next letter needs the same index, so that is built to its end.
                rows = await self._worker.read(
                    self._only or self._here, lambda project: self._find(project, query), may_abandon=False
                )
            except FAILURES as error:
                rows = [remark(one_line(str(error)))]
        self.hits.fill(rows, from_top=from_top)

    def _find(self, project: Project, query: str) -> list[Row]:
        if self._is_outdated or not self._searcher:
            self._is_outdated = False
            self._close_searcher()
            self._searcher = Searcher(project, all_projects=not self._only)
        found = self._searcher.search(query, limit=_MAX_HITS)
        rows = [hit_row(hit) for hit in found.best]
        if found.more:
            rows.append(remark("There are more: add a word."))
        return rows or [remark(NOTHING)]

    def _close_searcher(self) -> None:
        if self._searcher:
            self._searcher.close()

    def _show_progress(self, percent: int) -> None:
        if percent < 100 and self.box.value and not self.hits.row:
            self.hits.fill([remark(f"Indexing the sessions… {percent}%")])
