"""The system's clipboard. Many terminals ignore a request to copy, so its own programs come first."""

import os
import subprocess
from contextlib import suppress

from earmark.system.processes import find_program

_TIMEOUT_SECONDS = 5
# Each with the variable that must be set for it to work, and the encoding that it reads.
_PROGRAMS = [
    (["pbcopy"], "", "utf-8"),
    (["wl-copy"], "WAYLAND_DISPLAY", "utf-8"),
    (["xclip", "-selection", "clipboard"], "DISPLAY", "utf-8"),
    (["xsel", "--clipboard", "--input"], "DISPLAY", "utf-8"),
    (["clip"], "WINDIR", "utf-16"),
    (["clip.exe"], "WSL_DISTRO_NAME", "utf-16"),
    (["tmux", "load-buffer", "-w", "-"], "TMUX", "utf-8"),
]


def copy(text: str) -> str:
    """Give the text to the first clipboard program that takes it. Return its name, or nothing if none did."""
    for (name, *arguments), variable, encoding in _PROGRAMS:
        is_usable = variable in os.environ if variable else "SSH_CONNECTION" not in os.environ
        if is_usable and (program := find_program(name)):
            with suppress(OSError, subprocess.SubprocessError):
                # Some stay in the background, and would keep a pipe open.
                subprocess.run(
                    [program, *arguments],
                    input=text.encode(encoding),
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                    timeout=_TIMEOUT_SECONDS,
                    check=True,
                )
                return name
    return ""
