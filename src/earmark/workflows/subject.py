"""Gathering what a brief is made from, including what has changed since the pause."""

from datetime import datetime, timedelta

from msgspec.structs import replace

from earmark.capture.redact import redact
from earmark.model.briefs import Subject
from earmark.model.records import GitState
from earmark.model.text import ago, counted, one_line
from earmark.model.threads import Head, Thread
from earmark.store import presence, repository
from earmark.workflows.describe import agent_of
from earmark.workflows.layouts import keeping
from earmark.workflows.naming import proposed_name
from earmark.workflows.workspace import Workspace

_FILES_NAMED = 8
_STILL_WORKING = timedelta(minutes=2)


def subject_of(workspace: Workspace, thread: Thread, *, until: str = "") -> Subject:
    """`until` is the id of the last snapshot to take."""
    thread = workspace.threads.by_id(thread.id)
    heads = sorted((h for h in thread.heads if not until or h.id <= until), key=lambda h: (h.worked, h.id))
    sessions = thread.sessions
    if until:
        sessions = list(
            {s.session.key: s.session for s in workspace.store.snapshots(heads) if s.session}.values()
        )
    git, paused = _last_git_state(workspace, heads)
    own_files = keeping.own_files(workspace) if git else set()
    in_git = workspace.place.git_folder is not None
    commit = repository.commit_of(workspace.place.root, "HEAD") if git and in_git else ""
    doubts = _doubts(workspace, git, commit) if git and in_git else []
    changes = (
        _changes(workspace, git, commit, paused, own_files)
        if git and paused and in_git and not doubts
        else []
    )
    if until and until != thread.heads[-1].id:
        doubts.insert(0, "This is an earlier snapshot; the thread has gone on since.")
    return Subject(
        name=thread.name or proposed_name(workspace, thread),
        items=workspace.items(thread, until=until),
        now=workspace.now(),
        sessions=tuple(sessions),
        agent=agent_of(sessions[-1]) if sessions else "",
        branch=git.branch if git else next((head.branch for head in reversed(heads) if head.branch), ""),
        git=git and _without(git, own_files),
        doubts=tuple(map(redact, doubts + _others_at_work(workspace, thread))),
        changes=tuple(map(redact, changes)),
        own_authors=workspace.own_authors,
    )


def _last_git_state(workspace: Workspace, heads: list[Head]) -> tuple[GitState | None, datetime | None]:
    pauses = (head for head in reversed(heads) if head.trigger not in ("note", "import"))
    for snapshot in workspace.store.snapshots(pauses):
        if snapshot.git:
            unpaused = (
                snapshot.session.updated if snapshot.session and snapshot.trigger == "catch-up" else None
            )
            return snapshot.git, unpaused or snapshot.at
    return None, None


def _without(git: GitState, paths: set[str]) -> GitState:
    staged, modified, untracked = (
        tuple(path for path in listed if path not in paths)
        for listed in (git.staged, git.modified, git.untracked)
    )
    return replace(git, staged=staged, modified=modified, untracked=untracked)


def _doubts(workspace: Workspace, git: GitState, head: str) -> list[str]:
    root, branch, doubts = workspace.place.root, one_line(git.branch, 100), []
    current = repository.current_branch(root)
    missing = git.head not in ("", head) and not repository.commit_of(root, git.head)
    if branch and branch not in ("main", "master"):
        default = repository.default_branch(root)
        if repository.is_merged(root, git.branch, default):
            doubts.append(f"Branch {branch} has been merged into {one_line(default)}.")
    if branch and git.branch != current:
        if not repository.has_branch(root, git.branch):
            doubts.append(f"Branch {branch} {'is not in this repository' if missing else 'is gone'}.")
        checked_out = f"{one_line(current, 100)} is checked out" if current else "HEAD is detached"
        doubts.append(f"The work was on branch {branch}, but {checked_out} here.")
    if missing:
        doubts.append(f"Its last commit, {one_line(git.head)[:7]}, is not on this machine.")
    return doubts


def _changes(workspace: Workspace, git: GitState, head: str, paused: datetime, own: set[str]) -> list[str]:
    root, changes = workspace.place.root, []
    if head and head != git.head:
        if new := repository.count_commits(root, head, *([f"^{git.head}"] if git.head else [])):
            changes.append(f"{counted(new, 'new commit')}.")
        if git.head and (lost := repository.count_commits(root, git.head, f"^{head}")):
            changes.append(f"HEAD no longer has {counted(lost, 'commit')} that it had (a rebase or a reset).")
    if files := [file for file in repository.changed_files(root, git, paused) if file not in own]:
        more = f" and {len(files) - _FILES_NAMED:,} more" if files[_FILES_NAMED:] else ""
        changes.append(f"Changed: {', '.join(one_line(file, 120) for file in files[:_FILES_NAMED])}{more}.")
    return changes


def _others_at_work(workspace: Workspace, thread: Thread) -> list[str]:
    now, caller = workspace.now(), workspace.caller
    for session in reversed(thread.sessions[-5:]):
        if session.key not in thread.joined or (caller and caller.key == session.key) or not session.updated:
            continue
        if (
            workspace.threads.heads_of_session(session.key)[-1].trigger == "pause"
            or session.ending == "limit"
        ):
            continue
        mid_turn = session.ending == "cut-off" and now - session.updated < _STILL_WORKING
        if mid_turn or presence.read(session.key).is_open(now.timestamp()):
            age = ago(now - session.updated)
            return [f"A session in {agent_of(session)} may still be on this thread: it last worked {age}."]
    return []
