"""The thread that `export` and `wrapup` mean."""

from earmark.model.errors import EarmarkError
from earmark.model.threads import Thread
from earmark.workflows import naming
from earmark.workflows.layouts.keeping import absorb_kept
from earmark.workflows.save import catch_up, save_session
from earmark.workflows.workspace import Workspace


def thread_in_hand(workspace: Workspace, name: str | None) -> Thread:
    """The one named, else the calling session's, else the active one: named, and caught up."""
    absorb_kept(workspace)
    if workspace.caller and name is None:
        save_session(workspace, workspace.caller, "catch-up")
    thread = workspace.in_hand if name is None else naming.named(workspace, name)
    if not thread or not (thread.heads or thread.name):
        raise EarmarkError(
            "No thread is active here", way_out="Name one of those in `earmark list`, or pause first"
        )
    with workspace.writing():
        catch_up(workspace, thread)
        return naming.ensure_name(workspace, thread)
