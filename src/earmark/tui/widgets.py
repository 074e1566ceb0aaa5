"""The browser's list, brief view and dialogs. None parses markup, so stored text is shown as it is."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical, VerticalScroll
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Footer, OptionList, Static
from textual.widgets.option_list import Option

from earmark.brief.input import Brief
from earmark.model.text import one_line, strip_control_chars
from earmark.tui.rows import Row

_MAX_ROWS = 1000
_MAX_READER_CHARACTERS = 100_000
_BAR_WIDTH = 10
_HEADING_WIDTH = 21


class RowList(OptionList):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("j", "cursor_down", show=False),
        Binding("k", "cursor_up", show=False),
    ]

    def __init__(self, *, id: str) -> None:
        super().__init__(id=id)
        self.rows: list[Row] = []

    @property
    def row(self) -> Row | None:
        """The highlighted row."""
        return self.rows[self.highlighted] if self.rows and self.highlighted is not None else None

    def fill(self, rows: list[Row], *, if_empty: str = "", keep_highlight: bool = True) -> None:
        """Replace the rows. The highlight follows its row, or else stays at its position."""
        shown = rows[:_MAX_ROWS]
        if keep_highlight and shown and shown == self.rows:
            return
        position = 0
        if keep_highlight and self.row:
            ids = [row.id for row in shown]
            position = ids.index(self.row.id) if self.row.id in ids else self.highlighted or 0

        self.rows = shown
        self.clear_options()
        self.add_options([Option(row.content) for row in shown])
        if len(rows) > len(shown):
            self.add_option(Option(Content(f"{len(rows) - len(shown):,} more: search with /"), disabled=True))
        elif not rows and if_empty:
            self.add_option(Option(Content(if_empty), disabled=True))
        self.highlighted = min(position, len(shown) - 1) if shown else None


class BriefView(VerticalScroll):
    """A brief and the tokens of its sections: as bars on a wide screen, as one line on a narrow one."""

    def __init__(self, *, id: str) -> None:
        super().__init__(id=id)
        self._text = Static(id="text")
        self._bars = Static(id="bars")
        self._tokens = Static(id="tokens")
        self._row_id = ""

    def compose(self) -> ComposeResult:
        yield from (self._text, self._bars, self._tokens)

    def show_brief(self, row_id: str, brief: Brief) -> None:
        if row_id != self._row_id:
            self._row_id = row_id
            self.scroll_home(animate=False)
        lines = strip_control_chars(brief.text).expandtabs().splitlines()
        self._text.update(Content("\n").join(map(_styled_line, lines)))

        total = Content.styled(f"{brief.tokens:,} tokens", "bold")
        largest = max([1, *brief.sections.values()])
        bars, shares = [], []
        for heading, tokens in brief.sections.items():
            name = one_line(heading.partition(" (")[0], _HEADING_WIDTH)
            bar = "━" * max(1, round(_BAR_WIDTH * tokens / largest))
            bars.append(Content.assemble(f"{name:{_HEADING_WIDTH}} {tokens:4} ", (bar, "$primary")))
            shares.append(f"{name}\N{NO-BREAK SPACE}{tokens}")
        self._bars.update(Content("\n").join([total, *bars]))
        self._tokens.update(Content.assemble(total, (f": {' · '.join(shares)}", "dim")))

    def show_message(self, message: str) -> None:
        self._text.update(Content(message))
        self._bars.update("")
        self._tokens.update("")


def _styled_line(line: str) -> Content:
    return Content.styled(line.lstrip("# "), "bold $text-primary") if line.startswith("#") else Content(line)


class Reader(ModalScreen[None]):
    """A dialog with the output of `earmark show`."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape,q,enter", "dismiss", "Close")]

    def __init__(self, row_id: str, text: str) -> None:
        super().__init__()
        if len(text) > _MAX_READER_CHARACTERS:
            text = f"{text[:_MAX_READER_CHARACTERS]}…\n\nThe rest: earmark show {row_id}"
        self._text = Content(strip_control_chars(text).expandtabs())

    def compose(self) -> ComposeResult:
        with VerticalScroll():
            yield Static(self._text)
        yield Footer()


class Question(ModalScreen[str | None]):
    """A dialog that returns the key of the chosen answer, or None. Enter alone chooses the first."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape,q", "dismiss", "Cancel")]

    def __init__(self, question: str, answers: dict[str, str]) -> None:
        super().__init__()
        self._question = question
        self._answers = answers

    def compose(self) -> ComposeResult:
        with Vertical():
            yield Static(Content(strip_control_chars(self._question)))
            yield OptionList(*(Option(Content(text), id=key) for key, text in self._answers.items()))
        yield Footer()

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        event.stop()
        self.dismiss(event.option.id)
