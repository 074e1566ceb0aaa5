"""The browser's dialogs. None parses markup, so stored text is shown as it is."""

from collections.abc import Awaitable, Callable, Sequence
from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical, VerticalScroll
from textual.content import Content
from textual.events import Paste
from textual.screen import ModalScreen
from textual.widgets import Footer, Input, OptionList, Static
from textual.widgets.option_list import Option

from earmark.model.text import strip_control_chars
from earmark.tui.details import Page
from earmark.tui.widgets import plain
from earmark.tui.worker import FAILURES

_MAX_CHARACTERS = 100_000


def _bounded(text: str, command: str) -> Content:
    return plain(f"{text[:_MAX_CHARACTERS]}…\n\nThe rest: {command}" if len(text) > _MAX_CHARACTERS else text)


class Reader(ModalScreen[None]):
    """Shows a text. `command` prints all of one that is too long."""

    AUTO_FOCUS = "Page"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape,q,enter,question_mark", "dismiss", "Close", priority=True)
    ]

    def __init__(self, text: str, command: str = "") -> None:
        super().__init__()
        self._text = _bounded(text, command)

    def compose(self) -> ComposeResult:
        yield Page(Static(self._text))
        yield Footer(compact=True)


class Question(ModalScreen[str | None]):
    """Returns the key of the chosen answer, or None. Enter alone chooses `default`, or else the first."""

    AUTO_FOCUS = "OptionList"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape,q", "dismiss", "Cancel", priority=True),
        Binding("j,down", "move(1)", show=False, priority=True),
        Binding("k,up", "move(-1)", show=False, priority=True),
        Binding("enter", "choose", "Choose", priority=True),
        Binding("pagedown,space", "scroll(1)", "Read on", priority=True),
        Binding("pageup", "scroll(-1)", show=False, priority=True),
    ]

    def __init__(self, question: str, answers: dict[str, str], *, about: str = "", default: str = "") -> None:
        super().__init__()
        self._question = Static(plain(question, "bold"))
        self._about = VerticalScroll(Static(_bounded(about, "earmark restore --dry-run")), can_focus=False)
        self._about.display = bool(about)
        self._answers = OptionList(*(Option(plain(text), id=key) for key, text in answers.items()))
        self._answers.highlighted = list(answers).index(default) if default in answers else 0

    def compose(self) -> ComposeResult:
        yield Vertical(self._question, self._about, self._answers)
        yield Footer(compact=True)

    def on_mount(self) -> None:
        self.call_after_refresh(self.refresh_bindings)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "scroll" or self._about.max_scroll_y > 0

    def action_move(self, steps: int) -> None:
        self._answers.highlighted = (self._answers.highlighted or 0) + steps

    def action_scroll(self, pages: int) -> None:
        self._about.scroll_relative(y=pages * (self._about.size.height - 1), animate=False)

    @on(OptionList.OptionSelected)
    def action_choose(self) -> None:
        self.dismiss(self._answers.get_option_at_index(self._answers.highlighted or 0).id)


class _Line(Input):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("enter", "screen.submit", "Save")]

    def _on_paste(self, event: Paste) -> None:
        """Join the pasted lines. `Input` would drop all but the first."""
        event.text = strip_control_chars(" ".join(event.text.splitlines()))


class Prompt(ModalScreen[None]):
    """Asks for a line, and perhaps its kind. If `submit` fails, it shows why and keeps what was typed."""

    AUTO_FOCUS = "Input"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("tab,down", "change_kind(1)", "Next kind", priority=True),
        Binding("shift+tab,up", "change_kind(-1)", show=False, priority=True),
        Binding("escape", "cancel", "Cancel", priority=True),
    ]

    def __init__(
        self,
        question: str,
        submit: Callable[[str, str], Awaitable[None]],
        *,
        text: str = "",
        kinds: Sequence[str] = (),
    ) -> None:
        super().__init__()
        self._question = Static(plain(question, "bold"))
        self._submit = submit
        self._kinds = kinds
        self._kind = kinds[0] if kinds else ""
        self._is_saving = False
        self.box = _Line(text)
        self._below = Static()
        self._error = Static()

    def compose(self) -> ComposeResult:
        yield Vertical(self._question, self.box, self._below, self._error)
        yield Footer(compact=True)

    def on_mount(self) -> None:
        self._error.display = False
        self._below.display = bool(self._kinds)
        if self._kinds:
            self.action_change_kind(0)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "change_kind" or bool(self._kinds)

    def action_change_kind(self, steps: int) -> None:
        self._kind = self._kinds[(self._kinds.index(self._kind) + steps) % len(self._kinds)]
        self._below.update(
            Content("  ").join(
                plain(kind.replace("_", "-"), "bold reverse" if kind == self._kind else "dim")
                for kind in self._kinds
            )
        )

    def action_submit(self) -> None:
        if not self._is_saving:
            self._is_saving = True
            self.run_worker(self._save(), group="save")

    def action_cancel(self) -> None:
        if not self._is_saving:
            self.dismiss()

    async def _save(self) -> None:
        self._tell("Saving…", "dim")
        try:
            await self._submit(self.box.value.strip(), self._kind)
        except FAILURES as error:
            self._tell(str(error), "$text-error")
            self._is_saving = False
        else:
            self.dismiss()

    def _tell(self, message: str, style: str) -> None:
        self._error.update(plain(message, style))
        self._error.display = True
