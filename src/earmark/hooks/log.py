"""Logging what went wrong in a hook, with secrets redacted."""

import traceback
from contextlib import suppress

from earmark.model.errors import EarmarkError
from earmark.model.text import one_line
from earmark.redact import redact
from earmark.system import hook_log


def log_error(agent: str, event: str, error: BaseException) -> None:
    """Log an expected error as one line, and any other with its traceback."""
    if isinstance(error, EarmarkError | OSError):
        log_warning(agent, event, str(error))
    else:
        frames = "".join(traceback.format_tb(error.__traceback__))
        log_warning(agent, event, f"{type(error).__name__}: {error}", frames)


def log_warning(agent: str, event: str, message: str, details: str = "") -> None:
    message = one_line(redact(message), 500)
    with suppress(OSError):  # On a full disk there is nowhere left to say so.
        hook_log.append(one_line(agent, 40) or "-", one_line(event, 40), message, details)
