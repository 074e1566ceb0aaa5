"""Reading a project's task file into a thread."""

from datetime import UTC, datetime
from pathlib import Path

from msgspec.structs import replace

from earmark.layouts.aisdlc.tasks import read_tasks
from earmark.layouts.exchange import UNSTAMPED
from earmark.layouts.folder import Folder
from earmark.layouts.intake import Intakes
from earmark.layouts.merge import Saying, key_of
from earmark.layouts.tracked import Ledger, origin_of
from earmark.model.items import Item
from earmark.model.text import strip_control_chars
from earmark.project import TICK, Project
from earmark.redact import redact


def absorb_tasks(project: Project, folder: Folder, paths: list[Path], thread: str) -> list[Item]:
    """Returns the new and changed tasks. What was noted after the file last changed stands."""
    texts = {path: text for path in paths if (text := folder.read_optional(path))}
    if not texts:
        return []
    with project.writing():
        intakes = Intakes(project, Ledger(project))
        intake = intakes.called(thread, by_hand=True)
        changed, listed = [], set[tuple[str, str]]()
        for path, text in texts.items():
            origin = redact(origin_of(project, path))
            at = min(datetime.fromtimestamp(max(0, path.stat().st_mtime), UTC), project.now())
            # A checkout gives the file a new time, which must not make the thread look newly worked on.
            at = min(at, intake.thread.last.worked + TICK) if intake.thread.last else at
            known = {key_of(item): item for item in intake.memory.current.values() if item.kind == "task"}
            # Each agent's file counts from one.
            tasks = [
                replace(task, text=f"{path.parts[-4]}: {task.text}") if key_of(task) in listed else task
                for task in read_tasks(redact(strip_control_chars(text)))
            ]
            listed.update(map(key_of, tasks))
            tasks = [task for task in tasks if task.status != "done" or key_of(task) in known]
            # A task leaves the file when it is finished.
            tasks += [
                replace(item, at=UNSTAMPED, status="done", details={})
                for key, item in known.items()
                if key not in listed and item.details.get("from") == origin and item.status != "done"
            ]
            changed += intake.add_items(Saying(items=tasks, at=at, origin=origin, layout="aisdlc"))
        intakes.write()
    return changed
