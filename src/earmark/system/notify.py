"""Desktop notifications."""

import subprocess
import sys
from contextlib import suppress

from earmark.model.text import one_line
from earmark.redact import redact
from earmark.system.processes import find_program

_TIMEOUT_SECONDS = 10
# The words travel as arguments, never as part of the script.
_APPLESCRIPT = "on run argv\ndisplay notification (item 2 of argv) with title (item 1 of argv)\nend run"


def notify(title: str, text: str) -> None:
    """Show a notification, with secrets redacted. Having no desktop is not an error."""
    title, text = one_line(redact(title), 60), one_line(redact(text), 250)
    with suppress(OSError, subprocess.TimeoutExpired):
        # On macOS, desktop-notifier shows nothing unless Python runs from an app bundle.
        if sys.platform == "darwin":
            _send_with_applescript(title, text)
        else:
            _send_with_desktop_notifier(title, text)


def _send_with_applescript(title: str, text: str) -> None:
    if osascript := find_program("osascript"):
        command = [osascript, "-e", _APPLESCRIPT, "--", title, text]
        subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_TIMEOUT_SECONDS)


def _send_with_desktop_notifier(title: str, text: str) -> None:
    import asyncio
    import html
    import logging

    from desktop_notifier import DesktopNotifier

    # Without a desktop it logs a traceback, which would reach the user's terminal.
    logging.getLogger("desktop_notifier").setLevel(logging.CRITICAL)
    if sys.platform == "linux":
        text = html.escape(text, quote=False)  # Notification servers read the text as markup.
    sending = DesktopNotifier(app_name="earmark", app_icon=None).send(title, text)
    asyncio.run(asyncio.wait_for(sending, _TIMEOUT_SECONDS))
