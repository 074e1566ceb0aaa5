"""Editing an agent's files. Changes are made in memory first, and links and modes survive a save."""

import os
import re
import stat
from collections.abc import Collection
from pathlib import Path
from typing import Any

from earmark.agents.setup.toml import TomlText
from earmark.model.errors import EarmarkError
from earmark.model.limits import RECORD_BYTES, refuse_above
from earmark.system.files import write_atomic
from earmark.system.jsonc import JsonText, Keys

# No text, or an object with only what an agent adds to any settings that it reads, `$schema` or `$version`.
_EMPTY_FILE = r'|\{\s*(("\$schema":\s*"[^"]*"|"\$version":\s*\d+),?\s*)?\}'


class AgentFile:
    """One file, with its `original` and its edited `text`. None means that there is no file.

    `found_empty` names the files, folders and tables that existed, empty, before earmark filled them.
    Any other that a removal leaves empty is taken to be earmark's, and is removed too.
    """

    def __init__(self, path: Path, found_empty: set[str]) -> None:
        self.path = path
        self.original = self.text = _read(path)
        self._found_empty = found_empty
        self._parsed: JsonText | TomlText | None = None

    @property
    def is_changed(self) -> bool:
        return self.text != self.original

    @property
    def mentions_earmark(self) -> bool:
        """A file that does not is never parsed for a removal or a check, so it may be broken."""
        return "earmark" in (self.text or "")

    def get(self, *keys: str | int) -> Any:
        """Return the value under these keys, or None."""
        value = self._document.data
        for key in keys:
            if isinstance(value, dict):
                value = value.get(key)
            elif isinstance(value, list) and isinstance(key, int) and key < len(value):
                value = value[key]
            else:
                return None
        return value

    def get_list(self, *keys: str | int) -> list[Any]:
        value = self.get(*keys)
        return value if isinstance(value, list) else []

    def get_table(self, *keys: str | int) -> dict[str, Any]:
        value = self.get(*keys)
        return value if isinstance(value, dict) else {}

    def put(self, keys: Keys, value: Any) -> None:
        """Set a value, creating the tables and lists above it."""
        parent_keys, key = keys[:-1], keys[-1]
        parent = self.get(*parent_keys)
        if parent is None and parent_keys:
            self.put(parent_keys, [value] if isinstance(key, int) else {key: value})
            return
        wanted_type, type_name = (list, "a list") if isinstance(key, int) else (dict, "a table")
        if not isinstance(parent, wanted_type):
            parent_name = ".".join(map(str, parent_keys)) or "its content"
            raise self._error(f"{parent_name} is not {type_name}")
        if self.get(*keys) == value:
            return
        if _is_empty(parent) and self.original is not None:
            self._found_empty.add(self._name(parent_keys))
        self._document.put(keys, value)
        self.text = self._document.text

    def append(self, keys: Keys, value: Any) -> None:
        self.put((*keys, len(self.get_list(*keys))), value)

    def remove(self, keys: Keys) -> None:
        """Remove a value, and the tables or the file that earmark made for it."""
        self._document.remove(keys)
        self.text = self._document.text
        parent = keys[:-1]
        while self.get(*parent) is None:  # In TOML a bare parent goes with its last table.
            parent = parent[:-1]
        if not _is_empty(self.get(*parent)):
            return
        if self._name(parent) in self._found_empty:
            self._found_empty.discard(self._name(parent))
        elif parent:
            self.remove(parent)
        elif re.fullmatch(_EMPTY_FILE, self.text.strip()) and not self.path.is_symlink():
            self.text = None

    def save(self, new_mode: int, roots: Collection[Path]) -> None:
        """Write the file, or delete it with the folders below the `roots` that it leaves empty."""
        if self.text is None:
            self._delete(roots)
            return
        target = Path(os.path.realpath(self.path))
        mode = new_mode if self.original is None else stat.S_IMODE(target.stat().st_mode)
        write_atomic(target, self.text.encode(), mode=mode)
        if self.original is not None:
            target.chmod(mode)  # Creating a file passes its mode through the umask.

    def remember_empty_folder(self) -> None:
        """Add the nearest existing folder to `found_empty`, if it is empty. Call this before `save`."""
        folder = next(folder for folder in self.path.parents if folder.exists())
        if folder.is_dir() and not any(folder.iterdir()):
            self._found_empty.add(str(folder))

    def _delete(self, roots: Collection[Path]) -> None:
        self.path.unlink(missing_ok=True)
        for folder in self.path.parents:
            if folder in roots or folder.is_symlink() or any(folder.iterdir()):
                break
            if str(folder) in self._found_empty:
                self._found_empty.discard(str(folder))
                break
            folder.rmdir()

    @property
    def _document(self) -> JsonText | TomlText:
        if self._parsed is None:
            parse = TomlText if self.path.suffix == ".toml" else JsonText
            try:
                self._parsed = parse(self.text or "")
            except (ValueError, RecursionError) as error:
                raise self._error(f"it does not parse: {error}") from error
        return self._parsed

    def _name(self, keys: Keys) -> str:
        return "#".join(map(str, (self.path, *keys)))

    def _error(self, cause: str) -> EarmarkError:
        return EarmarkError(f"Left {self.path} untouched, as {cause}", way_out="Fix it, then run this again")


class AgentFiles:
    """`AgentFile`s by path. Each is read once, so that several changes to it add up."""

    def __init__(self, found_empty: set[str] | None = None) -> None:
        self._found_empty = set() if found_empty is None else found_empty
        self._files: dict[Path, AgentFile] = {}

    def __getitem__(self, path: Path) -> AgentFile:
        if path not in self._files:
            self._files[path] = AgentFile(path, self._found_empty)
        return self._files[path]

    @property
    def changed(self) -> list[AgentFile]:
        return [file for file in self._files.values() if file.is_changed]


def _is_empty(container: Any) -> bool:
    return list(container) in ([], ["$schema"], ["$version"])


def _read(path: Path) -> str | None:
    try:
        refuse_above(RECORD_BYTES, path.stat().st_size, str(path))
        return path.read_bytes().decode()
    except FileNotFoundError:
        return None
    except UnicodeDecodeError as error:
        raise EarmarkError(
            f"Left {path} untouched, as it is not UTF-8", way_out="Save it as UTF-8"
        ) from error
