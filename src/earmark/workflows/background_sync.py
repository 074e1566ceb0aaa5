"""The process that `auto_sync` starts. Its argument is `push` or `fetch`."""

import sys
from pathlib import Path

from earmark.model.errors import EarmarkError
from earmark.store import remote
from earmark.workflows import auto_sync
from earmark.workflows.sync import exchange
from earmark.workflows.workspace import Workspace


def _refuse(notice: str) -> None:
    raise EarmarkError("The first push is never automatic", way_out="Run `earmark sync`")


if __name__ == "__main__":
    workspace = Workspace(Path.cwd(), explicit=False)
    try:
        if target := remote.remembered(workspace.store):
            exchange(workspace, target, _refuse if sys.argv[1] == "push" else None)
    except (EarmarkError, OSError) as error:
        auto_sync.note_fault(workspace, error)
        sys.exit(1)
