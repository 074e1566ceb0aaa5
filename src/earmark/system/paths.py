"""earmark's own folders in the user's home.

The idle hook needs these and may import only `os`, which rules out platformdirs.
"""

import os


def config_folder() -> str:
    return _folder("XDG_CONFIG_HOME", ".config")


def data_folder() -> str:
    return _folder("XDG_DATA_HOME", os.path.join(".local", "share"))


def _folder(variable: str, default: str) -> str:
    base = os.environ.get(variable) or os.path.join(os.path.expanduser("~"), default)
    return os.path.join(base, "earmark")
