"""Adding notes to a thread without pausing it. The command line, MCP and the API all call `note`."""

from earmark.model.notes import Notes
from earmark.pause import Draft, PauseRequest, PauseResult
from earmark.project import Project
from earmark.threads import names
from earmark.threads.choose import latest_transcript


def note(project: Project, notes: Notes, thread: str | None = None) -> PauseResult:
    """Add notes that cover nothing: to the thread named, else the calling session's, else the active one."""
    transcript = None
    if thread is not None:
        # A name that is not known is taken for a slip, unless it would be the project's first.
        if not names.find_named(project, thread) and project.threads.named():
            raise names.unknown_thread(project, thread)
    elif project.caller or not project.active:
        transcript = project.caller or latest_transcript(project)
    return Draft(project, PauseRequest(thread=thread, notes=notes), transcript, "note").write()
