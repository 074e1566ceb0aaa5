"""Pause work with an AI coding agent. Resume later, in any agent, with nothing lost.

The names in `__all__` are the whole public API. They load on first use, since hooks run on every turn.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from earmark.api import Project
    from earmark.model.errors import EarmarkError
    from earmark.model.hits import HitReport
    from earmark.model.reports import (
        BriefReport,
        DiffReport,
        ItemReport,
        PauseReport,
        SessionReport,
        ShowReport,
        SnapshotReport,
        ThreadReport,
    )

__all__ = [
    "BriefReport",
    "DiffReport",
    "EarmarkError",
    "HitReport",
    "ItemReport",
    "PauseReport",
    "Project",
    "SessionReport",
    "ShowReport",
    "SnapshotReport",
    "ThreadReport",
]


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module 'earmark' has no attribute {name!r}")
    from earmark import api

    return getattr(api, name)
