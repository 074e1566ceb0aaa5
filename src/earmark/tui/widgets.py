"""The browser's list and its line of news. Neither parses markup, so stored text is shown as it is."""

from collections.abc import Awaitable, Iterator
from contextlib import contextmanager
from typing import ClassVar, TypeVar

from textual.binding import Binding, BindingType
from textual.content import Content
from textual.timer import Timer
from textual.widgets import OptionList, Static
from textual.widgets.option_list import Option

from earmark.model.text import strip_control_chars
from earmark.tui.rows import Row, remark
from earmark.tui.worker import FAILURES

T = TypeVar("T")
_MAX_ROWS = 1000
_MESSAGE_SECONDS = 15


def plain(text: str, style: str = "") -> Content:
    return Content.styled(strip_control_chars(text).expandtabs(), style)


class RowList(OptionList):
    # With priority like the browser's own keys, or one of those could overtake a move.
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("down,j", "move(1)", show=False, priority=True),
        Binding("up,k", "move(-1)", show=False, priority=True),
        Binding("pagedown", "page(1)", show=False, priority=True),
        Binding("pageup", "page(-1)", show=False, priority=True),
        Binding("end,G", f"move({_MAX_ROWS})", show=False, priority=True),
        Binding("home,g", f"move(-{_MAX_ROWS})", show=False, priority=True),
    ]

    def __init__(self, *, id: str) -> None:
        super().__init__(id=id)
        self.rows: list[Row] = []

    @property
    def row(self) -> Row | None:
        """The highlighted row."""
        return self.rows[self.highlighted] if self.rows and self.highlighted is not None else None

    @property
    def _choices(self) -> list[int]:
        return [index for index, row in enumerate(self.rows) if row.target]

    @property
    def _position(self) -> int:
        return sum(index < (self.highlighted or 0) for index in self._choices)

    def fill(self, rows: list[Row], *, highlight: str | None = None, from_top: bool = False) -> None:
        """Replace the rows. The highlight goes to the row with that id, or else stays at its position."""
        if len(rows) > _MAX_ROWS:
            rows = [*rows[:_MAX_ROWS], remark(f"{len(rows) - _MAX_ROWS:,} more: search with /")]
        position, scrolled = (0, 0.0) if from_top else (self._position, self.scroll_y)
        if rows != self.rows:
            self.rows = rows
            self.clear_options()
            self.add_options([Option(row.content, disabled=not row.target) for row in rows])
            self.scroll_to(y=scrolled, animate=False, immediate=True)
        ids = [rows[index].id for index in self._choices]
        self._highlight(ids.index(highlight) if highlight in ids else position)

    def action_move(self, steps: int) -> None:
        self._highlight(self._position + steps)

    def action_page(self, pages: int) -> None:
        rows_on_a_page = len(self.rows) * self.size.height // max(self.virtual_size.height, 1)
        self.action_move(pages * max(rows_on_a_page - 1, 1))

    def _highlight(self, position: int) -> None:
        choices = self._choices
        self.highlighted = choices[max(0, min(position, len(choices) - 1))] if choices else None
        if position <= 0:
            self.scroll_home(animate=False)  # It brings the first heading into view.


class StatusLine(Static):
    """Says what the last action did, or why it failed."""

    _timer: Timer | None = None

    def say(self, message: str, *, failed: bool = False) -> None:
        """Show the message for a while. An empty one hides the line."""
        self.update(plain(message, "$text-error" if failed else ""))
        self.display = bool(message)
        if self._timer:
            self._timer.stop()
        self._timer = self.set_timer(_MESSAGE_SECONDS, lambda: self.say("")) if message else None

    @contextmanager
    def showing_failure(self) -> Iterator[None]:
        try:
            yield
        except FAILURES as error:
            self.say(str(error), failed=True)

    async def waiting_for(self, job: Awaitable[T]) -> T:
        """Show that a key was heard, until its job ends."""
        self.say("Working…")
        try:
            return await job
        finally:
            self.say("")
