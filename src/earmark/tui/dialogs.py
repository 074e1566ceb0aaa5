"""What opens over the browser: a text to read, and a question to answer."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical, VerticalScroll
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Footer, OptionList, Static
from textual.widgets.option_list import Option

from earmark.model.text import strip_control_chars

_LONGEST = 100_000


class Reader(ModalScreen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape,q,enter", "dismiss", "Close")]

    def __init__(self, wanted: str, text: str) -> None:
        super().__init__()
        rest = f"…\n\nThe rest: earmark show {wanted}" if len(text) > _LONGEST else ""
        self._text = Content(strip_control_chars(text[:_LONGEST] + rest).expandtabs())

    def compose(self) -> ComposeResult:
        with VerticalScroll():
            yield Static(self._text)
        yield Footer()


class Question(ModalScreen[str | None]):
    """Gives the key of the answer that was picked, or None. The first is picked by Enter alone."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape,q", "dismiss", "Cancel")]

    def __init__(self, question: str, answers: dict[str, str]) -> None:
        super().__init__()
        self._question, self._answers = question, answers

    def compose(self) -> ComposeResult:
        with Vertical():
            yield Static(Content(strip_control_chars(self._question)))
            yield OptionList(*(Option(Content(text), id=key) for key, text in self._answers.items()))
        yield Footer()

    def on_option_list_option_selected(self, picked: OptionList.OptionSelected) -> None:
        picked.stop()
        self.dismiss(picked.option.id)
