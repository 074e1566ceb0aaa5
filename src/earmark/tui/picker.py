"""A list whose rows stand for things that `show` or `resume` takes."""

from typing import ClassVar

from msgspec import Struct
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.widgets import OptionList
from textual.widgets.option_list import Option

_MOST_ROWS = 1000


class Row(Struct, frozen=True):
    wanted: str
    lines: Content
    thread: str | None = None
    """The thread that it lies on, where that has a name."""
    item: str = ""
    """Its words, if it is an item and so can be forgotten."""


class Picker(OptionList):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("j", "cursor_down", show=False),
        Binding("k", "cursor_up", show=False),
    ]

    def __init__(self, *, id: str) -> None:
        super().__init__(id=id)
        self.rows: list[Row] = []

    @property
    def row(self) -> Row | None:
        return self.rows[self.highlighted] if self.rows and self.highlighted is not None else None

    def fill(self, rows: list[Row], *, if_none: str = "", keep_place: bool = True) -> None:
        if keep_place and rows and rows[:_MOST_ROWS] == self.rows:
            return
        place = 0
        if keep_place and (was := self.row):
            place = next(
                (at for at, row in enumerate(rows) if row.wanted == was.wanted), self.highlighted or 0
            )
        self.rows = rows[:_MOST_ROWS]
        left_out = len(rows) - len(self.rows)
        remark = f"{left_out:,} more: search with /" if left_out else "" if rows else if_none
        self.clear_options()
        self.add_options([Option(row.lines) for row in self.rows])
        if remark:
            self.add_option(Option(Content(remark), disabled=True))
        self.highlighted = min(place, len(self.rows) - 1) if rows else None
