"""Running the browser's reads and changes off the screen's thread, so that none holds up a key."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Event
from typing import TypeVar

from earmark.model.errors import EarmarkError
from earmark.project import Project

T = TypeVar("T")
OpenProject = Callable[[Path], Project]
FAILURES = (EarmarkError, OSError)
"""What a job raises for the user to read."""


class _Unwanted(BaseException):
    """Ends a long read. Like Ctrl-C, it is not for the reading code to catch."""


class Worker:
    """Runs jobs one at a time. Each gets its project afresh, and so sees what others have written.

    `on_progress` is called on the worker's thread, with how many percent of a long read are done.
    """

    def __init__(
        self, open_project: OpenProject, on_progress: Callable[[int], object] = lambda percent: None
    ) -> None:
        self._open_project = open_project
        self._on_progress = on_progress
        self._executor = ThreadPoolExecutor(1)
        self._closed = Event()

    async def read(self, folder: Path, job: Callable[[Project], T], *, may_abandon: bool = True) -> T:
        """Return the job's result. It is cut short on quitting, and by default once nobody waits for it."""
        abandoned = Event()

        def report(done: int, total: int) -> None:
            if self._closed.is_set() or (may_abandon and abandoned.is_set()):
                raise _Unwanted
            self._on_progress(100 * done // max(total, 1))

        def reporting(project: Project) -> T:
            project.on_progress = report
            return job(project)

        try:
            return await self.change(folder, reporting)
        except _Unwanted:
            raise asyncio.CancelledError from None
        finally:
            abandoned.set()

    async def change(self, folder: Path, job: Callable[[Project], T]) -> T:
        """Return the job's result. Once it has begun it runs to its end, even if the user quits."""
        return await asyncio.wrap_future(self._executor.submit(lambda: job(self._open_project(folder))))

    def close(self, last_job: Callable[[], None] = lambda: None) -> None:
        self._closed.set()
        self._executor.submit(last_job)
        self._executor.shutdown(wait=False)
