"""The thread that `export` and `wrapup` mean."""

from earmark.layouts.auto_export import absorb_kept
from earmark.model.errors import EarmarkError
from earmark.model.threads import Thread
from earmark.project import Project
from earmark.sessions.save import catch_up, save_session
from earmark.threads import names


def thread_in_hand(project: Project, name: str | None) -> Thread:
    """The one named, else the calling session's, else the active one: named, and caught up."""
    absorb_kept(project)
    if project.caller and name is None:
        save_session(project, project.caller, "catch-up")
    thread = project.current_thread if name is None else names.named(project, name)
    if not thread or not (thread.heads or thread.name):
        raise EarmarkError(
            "No thread is active here", way_out="Name one of those in `earmark list`, or pause first"
        )
    with project.writing():
        catch_up(project, thread)
        return names.ensure_name(project, thread)
