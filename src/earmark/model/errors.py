"""Failures that the user can act on."""

from collections.abc import Callable

Warn = Callable[[str], None]
"""Takes one line about something that went wrong without stopping the work."""


class EarmarkError(Exception):
    """A failure whose message names the cause and the way out."""

    def __init__(self, cause: str, *, way_out: str, unsaved: str = "") -> None:
        super().__init__(f"{cause}. {way_out}.")
        self.cause = cause
        self.way_out = way_out
        self.unsaved = unsaved
        """What a failed write held, to be printed so that it is not lost."""


class UnknownThreadError(EarmarkError):
    """The project has nothing that is called `name`."""

    name = ""


class AmbiguityError(EarmarkError):
    """Several things could be meant. `choices` describes each, by the argument that picks it."""

    def __init__(self, cause: str, choices: dict[str, str]) -> None:
        self.choices = dict(list(choices.items())[:20])
        listed = "".join(f"\n  {argument}  {description}" for argument, description in self.choices.items())
        super().__init__(cause, way_out="Name one of them")
        self.args = (f"{cause}. {self.way_out}:{listed}",)
