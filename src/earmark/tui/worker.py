"""The project behind the screen."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from earmark.model.errors import EarmarkError, Warn
from earmark.project import Project
from earmark.search.results import Found, Searcher

T = TypeVar("T")
_HITS = 50


class Worker:
    """Runs workflows one at a time and off the screen's thread, so that a long read holds up no key."""

    def __init__(self, open_project: Callable[[Warn], Project], tell: Warn) -> None:
        self._open_project, self._tell = open_project, tell
        self._runner = ThreadPoolExecutor(1)
        self._opened: tuple[Project, Searcher] | None = None
        self._said: set[str] = set()

    async def ask(self, workflow: Callable[[Project], T]) -> T | None:
        """None if it failed, which the user has then been told."""
        try:
            return await asyncio.wrap_future(self._runner.submit(lambda: workflow(self._open()[0])))
        except (EarmarkError, OSError) as error:
            self._tell(str(error))
            return None

    async def search(self, words: str) -> Found | None:
        return await self.ask(lambda _: self._open()[1].search(words, limit=_HITS))

    def look_again(self) -> None:
        """What is asked from now on sees what others have written."""
        self._runner.submit(self._forget)

    def close(self) -> None:
        self.look_again()
        self._runner.shutdown()

    def _open(self) -> tuple[Project, Searcher]:
        if not self._opened:
            project = self._open_project(self._warn_once)
            self._opened = project, Searcher(project)
        return self._opened

    def _forget(self) -> None:
        if self._opened:
            self._opened[1].close()
        self._opened = None

    def _warn_once(self, message: str) -> None:
        if message not in self._said:
            self._said.add(message)
            self._tell(message)
