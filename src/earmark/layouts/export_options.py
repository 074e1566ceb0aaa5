"""What the user asks of the written files. None of it changes what is stored."""

from pathlib import Path

from msgspec import Struct


class Shape(Struct, frozen=True, kw_only=True):
    layouts: tuple[str, ...] = ()
    path: Path | None = None
    """One file, or a folder that stands for the project's root."""
    omitted: frozenset[str] = frozenset()
    as_json: bool = False

    @property
    def file(self) -> Path | None:
        is_file = (
            self.path and self.path.suffix.lower() in (".md", ".json", ".txt") and not self.path.is_dir()
        )
        return self.path if is_file or (self.path and self.path.is_file()) else None
