"""Desktop notifications, through the program that each system has for them."""

import os
import subprocess
import sys

from earmark.model.text import one_line
from earmark.redact import redact
from earmark.system import programs

# The words travel as arguments or variables, never as part of a script.
_APPLESCRIPT = "on run argv\ndisplay notification (item 2 of argv) with title (item 1 of argv)\nend run"
_POWERSHELL = (
    "Add-Type -AssemblyName System.Windows.Forms, System.Drawing;"
    "$icon = New-Object System.Windows.Forms.NotifyIcon;"
    "$icon.Icon = [System.Drawing.SystemIcons]::Information; $icon.Visible = $true;"
    "$icon.ShowBalloonTip(5000, $env:EARMARK_TITLE, $env:EARMARK_TEXT, 'Info');"
    "Start-Sleep 5; $icon.Dispose()"
)


def notify(title: str, text: str) -> bool:
    """Whether the desktop took it. A machine without one is no error."""
    title, text = one_line(redact(title), 60), one_line(redact(text), 250)
    markup = text.replace("\\", "\\\\").replace("&", "&amp;").replace("<", "&lt;")
    program, *arguments = {
        "darwin": ["osascript", "-e", _APPLESCRIPT, "--", title, text],
        "win32": ["powershell", "-NoProfile", "-Command", _POWERSHELL],
    }.get(sys.platform, ["notify-send", "--app-name=earmark", "--", title, markup])
    path = programs.find(program)
    if not path:
        return False
    try:
        done = subprocess.run(
            [path, *arguments],
            env={**os.environ, "EARMARK_TITLE": title, "EARMARK_TEXT": text},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=10,
        )
    except (OSError, subprocess.TimeoutExpired):
        return False
    return done.returncode == 0
