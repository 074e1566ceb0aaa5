"""The browser's access to the project."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from earmark.model.errors import EarmarkError, Warn
from earmark.project import Project
from earmark.search.results import Found, Searcher

T = TypeVar("T")
_MAX_HITS = 50


class Worker:
    """Runs jobs one at a time and off the screen's thread, so that a long read holds up no key."""

    def __init__(self, open_project: Callable[[Warn], Project], warn: Warn) -> None:
        self._open_project = open_project
        self._warn = warn
        self._executor = ThreadPoolExecutor(1)
        self._opened: tuple[Project, Searcher] | None = None
        self._warnings: set[str] = set()

    async def run(self, job: Callable[[Project], T]) -> T | None:
        """Return the job's result. If it fails, warn the user and return None."""
        try:
            return await asyncio.wrap_future(self._executor.submit(lambda: job(self._open()[0])))
        except (EarmarkError, OSError) as error:
            self._warn(str(error))
            return None

    async def search(self, query: str) -> Found | None:
        return await self.run(lambda _: self._open()[1].search(query, limit=_MAX_HITS))

    def reload(self) -> None:
        """Open the project afresh for the next job, so that it sees what others have written."""
        self._executor.submit(self._close_project)

    def close(self) -> None:
        self.reload()
        self._executor.shutdown()

    def _open(self) -> tuple[Project, Searcher]:
        if not self._opened:
            project = self._open_project(self._warn_once)
            self._opened = project, Searcher(project)
        return self._opened

    def _close_project(self) -> None:
        if self._opened:
            self._opened[1].close()
        self._opened = None

    def _warn_once(self, message: str) -> None:
        if message not in self._warnings:
            self._warnings.add(message)
            self._warn(message)
