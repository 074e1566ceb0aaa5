"""The process that `auto_sync` starts. Its argument is `push` or `fetch`."""

import sys
from pathlib import Path

from earmark.model.errors import EarmarkError
from earmark.project import Project
from earmark.sync import auto, remote
from earmark.sync.sync import exchange


def _refuse(notice: str) -> None:
    raise EarmarkError("The first push is never automatic", way_out="Run `earmark sync`")


if __name__ == "__main__":
    project = Project(Path.cwd(), explicit=False)
    try:
        if target := remote.remembered(project.store):
            exchange(project, target, _refuse if sys.argv[1] == "push" else None)
    except (EarmarkError, OSError) as error:
        auto.note_fault(project, error)
        sys.exit(1)
