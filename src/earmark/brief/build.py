"""Gathering what a brief is made from, including what has changed since the pause."""

from datetime import datetime, timedelta

from msgspec.structs import replace

from earmark.git import repository
from earmark.layouts import auto_export
from earmark.model.briefs import Subject
from earmark.model.records import GitState
from earmark.model.text import ago, counted, one_line
from earmark.model.threads import SnapshotInfo, Thread
from earmark.project import Project
from earmark.redact import redact
from earmark.sessions import state
from earmark.threads.describe import agent_of
from earmark.threads.names import proposed_name

_FILES_NAMED = 8
_STILL_WORKING = timedelta(minutes=2)


def subject_of(project: Project, thread: Thread, *, until: str = "") -> Subject:
    """`until` is the id of the last snapshot to take."""
    thread = project.threads.by_id(thread.id)
    heads = sorted((h for h in thread.heads if not until or h.id <= until), key=lambda h: (h.worked, h.id))
    sessions = thread.sessions
    if until:
        sessions = list(
            {s.session.key: s.session for s in project.store.snapshots(heads) if s.session}.values()
        )
    git, paused = _last_git_state(project, heads)
    own_files = auto_export.own_files(project) if git else set()
    in_git = project.location.git_folder is not None
    commit = repository.commit_of(project.location.root, "HEAD") if git and in_git else ""
    doubts = _doubts(project, git, commit) if git and in_git else []
    changes = (
        _changes(project, git, commit, paused, own_files) if git and paused and in_git and not doubts else []
    )
    if until and until != thread.heads[-1].id:
        doubts.insert(0, "This is an earlier snapshot; the thread has gone on since.")
    return Subject(
        name=thread.name or proposed_name(project, thread),
        items=project.items(thread, until=until),
        now=project.now(),
        sessions=tuple(sessions),
        agent=agent_of(sessions[-1]) if sessions else "",
        branch=git.branch if git else next((head.branch for head in reversed(heads) if head.branch), ""),
        git=git and _without(git, own_files),
        doubts=tuple(map(redact, doubts + _others_at_work(project, thread))),
        changes=tuple(map(redact, changes)),
        own_authors=project.own_authors,
    )


def _last_git_state(project: Project, heads: list[SnapshotInfo]) -> tuple[GitState | None, datetime | None]:
    pauses = (head for head in reversed(heads) if head.trigger not in ("note", "import"))
    for snapshot in project.store.snapshots(pauses):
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


def _doubts(project: Project, git: GitState, head: str) -> list[str]:
    root, branch, doubts = project.location.root, one_line(git.branch, 100), []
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


def _changes(project: Project, git: GitState, head: str, paused: datetime, own: set[str]) -> list[str]:
    root, changes = project.location.root, []
    if head and head != git.head:
        if new := repository.count_commits(root, head, *([f"^{git.head}"] if git.head else [])):
            changes.append(f"{counted(new, 'new commit')}.")
        if git.head and (lost := repository.count_commits(root, git.head, f"^{head}")):
            changes.append(f"HEAD no longer has {counted(lost, 'commit')} that it had (a rebase or a reset).")
    if files := [file for file in repository.changed_files(root, git, paused) if file not in own]:
        more = f" and {len(files) - _FILES_NAMED:,} more" if files[_FILES_NAMED:] else ""
        changes.append(f"Changed: {', '.join(one_line(file, 120) for file in files[:_FILES_NAMED])}{more}.")
    return changes


def _others_at_work(project: Project, thread: Thread) -> list[str]:
    now, caller = project.now(), project.caller
    for session in reversed(thread.sessions[-5:]):
        if session.key not in thread.joined or (caller and caller.key == session.key) or not session.updated:
            continue
        if project.threads.heads_of_session(session.key)[-1].trigger == "pause" or session.ending == "limit":
            continue
        mid_turn = session.ending == "cut-off" and now - session.updated < _STILL_WORKING
        if mid_turn or state.read(session.key).is_open(now.timestamp()):
            age = ago(now - session.updated)
            return [f"A session in {agent_of(session)} may still be on this thread: it last worked {age}."]
    return []
