"""Which files tell a session's hooks, at the cost of a `stat` each, that its thread may have news."""

from earmark import agents
from earmark.model.sessions import Transcript
from earmark.store import presence
from earmark.workflows.holding import holds_in_session
from earmark.workflows.holding.delivery import anything_waits
from earmark.workflows.save import catch_up
from earmark.workflows.workspace import Workspace


def watch(workspace: Workspace, session_key: str) -> dict[str, str]:
    """Save what the thread's other sessions did, and return the stamps that change when there is more.

    Each stamp is taken before what it stands for is read, so that nothing slips in between. There are
    none while a hold or a queue waits, since no prompt is idle then.
    """
    thread = workspace.threads.of_session(session_key)
    others = thread.joined - {session_key}
    known = {session.key: session.transcript for session in thread.sessions}
    transcripts = [known.get(key) or transcript_of(key) for key in others]
    paths = [*map(presence.path, others), *(transcript.path for transcript in transcripts if transcript)]
    stamps = {path: presence.stamp(path) for path in paths}
    if others:
        catch_up(workspace, thread)
    store = workspace.store
    # Every writer renews a file in the cache; a file-sync tool brings only records.
    folders = [store.cache / "threads", workspace.place.store, *(store.records / id for id in thread.ids)]
    folders += holds_in_session.hold_files(workspace)
    stamps |= {str(folder): presence.stamp(str(folder)) for folder in folders}
    store.reload()
    thread = workspace.threads.of_session(session_key)
    is_settled = thread.joined - {session_key} == others and not anything_waits(workspace, thread)
    return stamps if is_settled else {}


def transcript_of(session_key: str) -> Transcript | None:
    """None until the agent has written something."""
    agent, _, session_id = session_key.partition(":")
    return agents.finder(agent).session_by_id(session_id) if agent in agents.AGENTS and session_id else None
