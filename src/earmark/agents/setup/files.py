"""Being a guest in an agent's files: changes are made in memory first, and links and modes survive."""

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

# OpenCode adds `$schema` to any config that it reads.
_NOTHING = r'|\{\s*("\$schema":\s*"[^"]*",?\s*)?\}'


class GuestFile:
    """`hollow` names the files, folders and tables that were there, empty, before earmark filled them.

    Whatever else is empty once earmark has left is taken to be earmark's, and goes too.
    """

    def __init__(self, path: Path, hollow: set[str]) -> None:
        self.path, self._hollow = path, hollow
        self.before = self.after = _read(path)
        self._parsed: JsonText | TomlText | None = None

    @property
    def _settings(self) -> JsonText | TomlText:
        if self._parsed is None:
            try:
                self._parsed = (TomlText if self.path.suffix == ".toml" else JsonText)(self.after or "")
            except (ValueError, RecursionError) as error:
                raise self._refusal(f"it does not parse: {error}") from error
        return self._parsed

    @property
    def mentions_earmark(self) -> bool:
        """If not, it is none of earmark's business whether it parses."""
        return "earmark" in (self.after or "")

    def get(self, *keys: str | int) -> Any:
        value = self._settings.data
        for key in keys:
            listed = isinstance(value, list) and isinstance(key, int) and key < len(value)
            value = value[key] if listed else value.get(key) if isinstance(value, dict) else None
        return value

    def items(self, *keys: str | int) -> list[Any]:
        value = self.get(*keys)
        return value if isinstance(value, list) else []

    def put(self, keys: Keys, value: Any) -> None:
        while len(keys) > 1 and self.get(*keys[:-1]) is None:
            keys, value = keys[:-1], [value] if isinstance(keys[-1], int) else {keys[-1]: value}
        parent = self.get(*keys[:-1])
        if not isinstance(parent, list if isinstance(keys[-1], int) else dict):
            kind = "a list" if isinstance(keys[-1], int) else "a table"
            raise self._refusal(f"{'.'.join(map(str, keys[:-1])) or 'its content'} is not {kind}")
        if self.get(*keys) != value:
            if _is_empty(parent) and self.before is not None:
                self._hollow.add(self._name(keys[:-1]))
            self._settings.put(keys, value)
            self.after = self._settings.text

    def remove(self, keys: Keys) -> None:
        self._settings.remove(keys)
        self.after = self._settings.text
        parent = keys[:-1]
        while self.get(*parent) is None:  # In TOML a bare parent goes with its last table.
            parent = parent[:-1]
        if not _is_empty(self.get(*parent)):
            return
        if self._name(parent) in self._hollow:
            self._hollow.discard(self._name(parent))
        elif parent:
            self.remove(parent)
        elif re.fullmatch(_NOTHING, self.after.strip()) and not self.path.is_symlink():
            self.after = None

    def save(self, new_mode: int, roots: Collection[Path]) -> None:
        """Folders that a removal leaves empty go too, up to the `roots`."""
        if self.after is None:
            self.path.unlink(missing_ok=True)
            for folder in self.path.parents:
                if folder in roots or folder.is_symlink() or any(folder.iterdir()):
                    break
                if str(folder) in self._hollow:
                    self._hollow.discard(str(folder))
                    break
                folder.rmdir()
            return
        target = Path(os.path.realpath(self.path))
        mode = new_mode if self.before is None else stat.S_IMODE(target.stat().st_mode)
        write_atomic(target, self.after.encode(), mode=mode)
        if self.before is not None:
            target.chmod(mode)  # Creating a file passes its mode through the umask.

    def note_hollow_folder(self) -> None:
        folder = next(folder for folder in self.path.parents if folder.exists())
        if folder.is_dir() and not any(folder.iterdir()):
            self._hollow.add(str(folder))

    def _name(self, keys: Keys) -> str:
        return "#".join(map(str, (self.path, *keys)))

    def _refusal(self, cause: str) -> EarmarkError:
        return EarmarkError(f"Left {self.path} untouched, as {cause}", way_out="Fix it, then run this again")


class GuestFiles:
    """Each file is read once, so that several changes to it add up."""

    def __init__(self, hollow: set[str] | None = None) -> None:
        self.hollow = set() if hollow is None else hollow
        self._files: dict[Path, GuestFile] = {}

    def __getitem__(self, path: Path) -> GuestFile:
        if path not in self._files:
            self._files[path] = GuestFile(path, self.hollow)
        return self._files[path]

    @property
    def changed(self) -> list[GuestFile]:
        return [file for file in self._files.values() if file.after != file.before]


def _is_empty(container: Any) -> bool:
    return list(container) in ([], ["$schema"])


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
