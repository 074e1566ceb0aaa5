"""Which files tell a session's hooks, at the cost of a `stat` each, that its thread may have news."""

from earmark import agents
from earmark.holds import in_session
from earmark.holds.deliver import has_hold_or_queue
from earmark.model.sessions import Transcript
from earmark.project import Project
from earmark.sessions import state
from earmark.sessions.save import catch_up


def watch(project: Project, session_key: str) -> dict[str, str]:
    """Save what the thread's other sessions did, and return the stamps that change when there is more.

    Each stamp is taken before what it stands for is read, so that nothing slips in between. There are
    none while a hold or a queue waits, since no prompt is idle then.
    """
    thread = project.threads.of_session(session_key)
    others = thread.joined - {session_key}
    known = {session.key: session.transcript for session in thread.sessions}
    transcripts = [known.get(key) or transcript_of(key) for key in others]
    paths = [*map(state.path, others), *(transcript.path for transcript in transcripts if transcript)]
    stamps = {path: state.stamp(path) for path in paths}
    if others:
        catch_up(project, thread)
    store = project.store
    # Every writer renews a file in the cache; a file-sync tool brings only records.
    folders = [store.cache / "threads", project.location.store, *(store.records / id for id in thread.ids)]
    folders += in_session.folders_to_watch(project)
    stamps |= {str(folder): state.stamp(str(folder)) for folder in folders}
    store.reload()
    thread = project.threads.of_session(session_key)
    is_settled = thread.joined - {session_key} == others and not has_hold_or_queue(project, thread)
    return stamps if is_settled else {}


def transcript_of(session_key: str) -> Transcript | None:
    """None until the agent has written something."""
    agent, _, session_id = session_key.partition(":")
    return agents.finder(agent).session_by_id(session_id) if agent in agents.AGENTS and session_id else None
