"""Where a thread's saved work is now, in a sentence for its brief."""

from pathlib import Path

from msgspec import Struct

from earmark.git import repository
from earmark.model.errors import EarmarkError
from earmark.model.records import SavedWork
from earmark.model.text import one_line
from earmark.project import Project
from earmark.work.changes import Change, read_file
from earmark.work.git import Git
from earmark.work.records import dropped_refs, is_stored, place_of, purged_refs, some, summary, work_of
from earmark.work.repository import WorkRepository
from earmark.work.uncommitted import read_entries

_STASHES_SEARCHED = 10
_SAVES_SEARCHED = 5
_RAW_LOG = ("log", "-1000", "--format=", "--raw", "-z", "--root", "--no-abbrev", "--no-renames")
_PLAIN_LOG = ("--no-show-signature", "--diff-merges=first-parent")


class Whereabouts(Struct, frozen=True):
    sentence: str = ""
    is_here: bool = True
    """Whether this worktree has the code as it was saved."""
    can_restore: bool = False
    """It is missing here, and earmark has it."""
    is_elsewhere: bool = False
    """It has not come from the machine that saved it."""


def find_work(project: Project, work: SavedWork, name: str) -> Whereabouts:
    """Say where the work is. `name` is what `earmark restore` takes to bring it back."""
    try:
        return _find(project, work, f"`earmark restore {one_line(name, 80)}`")
    except (EarmarkError, OSError) as error:
        project.warn(f"Cannot tell where the saved work is: {error}")
        return Whereabouts()


def is_committed(git: Git, work: SavedWork, changes: list[Change], *revisions: str) -> bool:
    """Return whether the commits since the work, up to these revisions, have each file as it was saved."""
    written = _written_by(git, *revisions, *([f"^{work.head}"] if work.head else []))
    return all(_is_among(change, written) for change in changes if change.file != change.base) and any(
        change.path in written for change in changes
    )


def _find(project: Project, work: SavedWork, restore: str) -> Whereabouts:
    root, subject = project.location.root, f"The work ({summary(work)})"
    git = Git(root)
    has_commits = _has_commits(git, work)
    if has_commits and not work.changes:
        return Whereabouts()
    needed = [work.changes_ref] if has_commits else work.refs
    if missing := {ref for ref in needed if not is_stored(project.store, ref)}:
        return _not_stored(project, work, missing, subject)

    changes = WorkRepository(project.store).read_changes(work.changes_ref) if work.changes else []
    differing = _differing(root, changes)
    if changes and not differing:
        uncommitted = read_entries(root)
        if not any(change.path in uncommitted for change in changes):
            return Whereabouts(f"{subject} is committed.")
        if has_commits:
            return Whereabouts(f"{subject} is here as it was.")
    for folder, branch in repository.worktrees(root).items():
        is_candidate = folder != root and folder.is_dir() and (changes or branch == work.branch)
        if is_candidate and not _differing(folder, changes) and _has_commits(Git(folder), work):
            return Whereabouts(f"{subject} is in the worktree at {folder}.", is_here=False)
    if not differing:
        if work.branch and git.is_ancestor(work.head, f"refs/heads/{work.branch}"):
            return Whereabouts(f"The work's commits are on branch {one_line(work.branch)}.", is_here=False)
        return Whereabouts(
            f"HEAD lacks the work's commits as they were; {restore} has them.",
            is_here=False,
            can_restore=True,
        )

    if is_committed(git, work, changes, "HEAD"):
        return Whereabouts(f"{subject} is committed, and has changed since.", is_here=False)
    if stash := _stash_with(git, differing):
        return Whereabouts(
            f"{subject} is not in the tree: it is in `{stash}`.", is_here=False, can_restore=True
        )
    if is_committed(git, work, changes, "--branches", "--remotes"):
        return Whereabouts(f"{subject} is committed, but not on this branch.", is_here=False)
    if _has_earlier_save(project, work):
        advice = f"After `git stash -u`, {restore} brings the newer one"
        return Whereabouts(
            f"{subject} is not in this tree, which has an earlier save. {advice}.", is_here=False
        )
    since = f"{work.head}..HEAD" if work.head else "HEAD"
    touched = {*read_entries(root), *_written_by(git, since)}
    if len(differing) < len(changes) or any(c.path in touched and read_file(root, c.path) for c in changes):
        paths = some(change.path for change in differing)
        return Whereabouts(
            f"{subject} has changed since: {paths}. {restore} has it as it was.", is_here=False
        )
    return Whereabouts(f"{subject} is not in this tree; {restore} has it.", is_here=False, can_restore=True)


def _not_stored(project: Project, work: SavedWork, missing: set[str], subject: str) -> Whereabouts:
    if missing <= dropped_refs(project.store):
        return Whereabouts(f"{subject} was committed.")
    if missing & purged_refs(project.store):
        return Whereabouts(f"{subject} held purged text, so earmark no longer has a copy.")
    has_moved = work.head and repository.count_commits(project.location.root, f"{work.head}..HEAD")
    unless = ", unless the commits since have it" if has_moved else ""
    return Whereabouts(
        f"{subject} is only on {place_of(work)}{unless}. `earmark sync --work` there sends it.",
        is_here=False,
        is_elsewhere=True,
    )


def _has_earlier_save(project: Project, work: SavedWork) -> bool:
    """Return whether the tree is as an earlier save left it, as when another machine has gone further."""
    saves = work_of(project, project.threads.by_id(work.thread).snapshot_infos)
    earlier = [one for one in saves if one.id < work.id and one.changes not in ("", work.changes)]
    stored, root = WorkRepository(project.store), project.location.root
    for one in earlier[-_SAVES_SEARCHED:]:
        if is_stored(project.store, one.changes_ref):
            changes = stored.read_changes(one.changes_ref)
            if not _differing(root, changes) and changes[0].path in read_entries(root):
                return True
    return False


def _has_commits(git: Git, work: SavedWork) -> bool:
    return not work.commits or git.is_ancestor(work.head, "HEAD")


def _differing(root: Path, changes: list[Change]) -> list[Change]:
    return [change for change in changes if read_file(root, change.path) != change.file]


def _stash_with(git: Git, changes: list[Change]) -> str:
    for name in (git.ask("stash", "list", f"-{_STASHES_SEARCHED}", "--format=%gd") or "").split():
        written = _written_by(git, name, f"^{name}^")
        if all(_is_among(change, written) for change in changes):
            return name
    return ""


def _written_by(git: Git, *revisions: str) -> dict[str, set[tuple[str, str]]]:
    """Return by path the modes and ids that these commits gave it. A deletion's are all zeros."""
    fields = (git.ask(*_RAW_LOG, *_PLAIN_LOG, *revisions, "--") or "").split("\0")
    written: dict[str, set[tuple[str, str]]] = {}
    for facts, path in zip(fields[::2], fields[1::2], strict=False):
        _, mode, _, blob, _ = facts.split()
        written.setdefault(path, set()).add((mode, blob))
    return written


def _is_among(change: Change, written: dict[str, set[tuple[str, str]]]) -> bool:
    versions, file = written.get(change.path, ()), change.file
    if not file:
        return any(mode == "000000" for mode, _ in versions)
    return any(mode == file.mode and blob in file.blob_ids(len(blob)) for mode, blob in versions)
