"""What git and other sessions say against a brief: warnings, and changes since the pause."""

from datetime import datetime, timedelta

from msgspec import Struct
from msgspec.structs import replace

from earmark.conversation.contents import Contents
from earmark.git import repository
from earmark.model.records import GitState, Snapshot
from earmark.model.text import ago, counted, one_line
from earmark.model.threads import Thread
from earmark.model.times import local_time
from earmark.project import Project
from earmark.redact import redact
from earmark.sessions.find import refreshed
from earmark.sessions.save import was_saved_here
from earmark.store.layout_files import layout_files
from earmark.threads.describe import agent_of

_FILES_NAMED = 8
_STILL_WORKING = timedelta(minutes=2)


class GitReport(Struct, frozen=True):
    saved: GitState | None = None
    is_of_pause: bool = False
    """Otherwise a hook or a catch-up saved it."""
    warnings: tuple[str, ...] = ()
    changes: tuple[str, ...] = ()


def compare_with_git(project: Project, contents: Contents, *, is_elsewhere: bool = False) -> GitReport:
    last = _last_with_git_state(contents)
    if not last or not (git := last.git):
        return GitReport()
    exported = layout_files(project.store, project.location.worktree)
    report = GitReport(_without(git, exported), is_of_pause=last.trigger == "pause")
    if not project.location.git_folder:
        return report
    head = repository.commit_of(project.location.root, "HEAD")
    warnings = _warnings(project, git, head, is_elsewhere)
    changes = [] if warnings else _changes(project, git, head, _time_of_git_state(last), exported)
    return replace(report, warnings=tuple(map(redact, warnings)), changes=tuple(map(redact, changes)))


def _last_with_git_state(contents: Contents) -> Snapshot | None:
    infos = {info.id: info for info in contents.snapshot_infos}
    saves = [one for one in contents.snapshots if one.git and one.trigger not in ("note", "import")]
    return max(saves, key=lambda snapshot: (infos[snapshot.id].worked, snapshot.id), default=None)


def _time_of_git_state(snapshot: Snapshot) -> datetime:
    """Return the time that the state tells of. For a catch-up, that is when the session ended."""
    ended = snapshot.session.updated if snapshot.session and snapshot.trigger == "catch-up" else None
    return ended or snapshot.at


def _without(git: GitState, paths: set[str]) -> GitState:
    staged, modified, untracked = (
        tuple(path for path in listed if path not in paths)
        for listed in (git.staged, git.modified, git.untracked)
    )
    return replace(git, staged=staged, modified=modified, untracked=untracked)


def _warnings(project: Project, git: GitState, head: str, is_elsewhere: bool) -> list[str]:
    root, branch, warnings = project.location.root, one_line(git.branch, 100), []
    current = repository.current_branch(root)
    missing = git.head not in ("", head) and not repository.commit_of(root, git.head)
    if branch and branch not in ("main", "master"):
        default = repository.default_branch(root)
        if repository.is_merged(root, git.branch, default):
            warnings.append(f"Branch {branch} has been merged into {one_line(default)}.")
    if branch and git.branch != current:
        if not repository.has_branch(root, git.branch):
            fate = "is not in this repository" if missing or is_elsewhere else "is gone"
            warnings.append(f"Branch {branch} {fate}.")
        checked_out = f"{one_line(current, 100)} is checked out" if current else "HEAD is detached"
        warnings.append(f"The work was on branch {branch}, but {checked_out} here.")
        for folder, its_branch in repository.worktrees(root).items():
            if its_branch == git.branch and folder.is_dir():
                warnings.append(f"That branch is in the worktree at {one_line(str(folder))}.")
    if missing:
        warnings.append(f"Its last commit, {one_line(git.head)[:7]}, is not on this machine.")
    return warnings


def _changes(project: Project, git: GitState, head: str, since: datetime, own: set[str]) -> list[str]:
    root, changes = project.location.root, []
    if head and head != git.head:
        if new := repository.count_commits(root, head, *([f"^{git.head}"] if git.head else [])):
            changes.append(f"{counted(new, 'new commit')}.")
        if git.head and (lost := repository.count_commits(root, git.head, f"^{head}")):
            changes.append(f"HEAD no longer has {counted(lost, 'commit')} that it had (a rebase or a reset).")
    if files := [file for file in repository.changed_files(root, git, since) if file not in own]:
        more = f" and {len(files) - _FILES_NAMED:,} more" if files[_FILES_NAMED:] else ""
        changes.append(f"Changed: {', '.join(one_line(file, 120) for file in files[:_FILES_NAMED])}{more}.")
    return changes


def missing_turns(project: Project, thread: Thread) -> list[str]:
    """Warn of a transcript that is gone: the last session's, or that of a recent one that was not paused."""
    for session in reversed(thread.sessions[-5:]):
        if session.key not in thread.joined or not session.updated:
            continue
        last = project.threads.infos_of_session(session.key)[-1]
        if last.trigger == "pause" and session is not thread.last_session:
            continue
        if refreshed(session.transcript, search=False) or refreshed(session.transcript):
            continue
        if was_saved_here(project, session.transcript):
            agent, when = agent_of(session), local_time(session.updated, project.now())
            return [f"The transcript of a session in {agent} is gone: any turns after {when} are missing."]
    return []


def others_at_work(project: Project, thread: Thread) -> list[str]:
    now, caller = project.now(), project.caller
    for session in reversed(thread.sessions[-5:]):
        if session.key not in thread.joined or (caller and caller.key == session.key) or not session.updated:
            continue
        if project.threads.infos_of_session(session.key)[-1].trigger == "pause" or session.ending == "limit":
            continue
        from earmark.sessions import state

        mid_turn = session.ending == "cut-off" and now - session.updated < _STILL_WORKING
        if mid_turn or state.read(session.key).is_open(now.timestamp()):
            age = ago(now - session.updated)
            return [f"A session in {agent_of(session)} may still be on this thread: it last worked {age}."]
    return []
