"""Dropping saved work: what has been committed, and what holds purged text."""

import os
from collections.abc import Callable

from earmark.model.errors import EarmarkError
from earmark.model.records import PROJECT, Purge, SavedWork
from earmark.model.text import counted
from earmark.project import Project
from earmark.work.git import Git, with_pack
from earmark.work.records import DROPPED, all_work, dropped_refs, purged_refs, work_of
from earmark.work.repository import WorkRepository
from earmark.work.save import has_remote
from earmark.work.whereabouts import is_committed


def drop_committed(project: Project) -> tuple[int, int]:
    """Drop the work that git now has. Return how many saves that was, and how many bytes it freed."""
    stored = WorkRepository(project.store)
    refs = stored.refs()
    if not refs or not project.location.git_folder:
        return 0, 0
    unneeded: set[str] = set()
    needed: set[str] = set()
    for thread in project.threads:
        saves = [work for work in work_of(project, thread.snapshot_infos) if work.refs]
        in_git = {work.id for work in saves if _git_has(project, stored, refs, work, work is saves[-1])}
        for work in saves:
            # An old draft goes too, once what became of it is committed.
            is_old_draft = saves[-1].id in in_git and work.snapshot in thread.archived
            (unneeded if work.id in in_git or is_old_draft else needed).update(work.refs)
    dropped = (unneeded - needed) & refs
    count = len({work.refs for work in all_work(project) if dropped.intersection(work.refs)})
    if project.is_dry_run or not dropped:
        return count, 0
    before = stored.size()
    with project.writing():
        project.store.write_local(DROPPED, sorted(dropped_refs(project.store) | dropped))
        stored.drop(dropped)
    return count, max(0, before - stored.size())


def purge_work(project: Project, finders: list[Callable[[str], object]]) -> int:
    """Drop the saved work in which a finder finds its text, and what earlier purges name. Return how many.

    Call it while `writing`. The record tells the other machines, and the remote, to drop their copies.
    """
    stored = WorkRepository(project.store)
    if not (stored.path / "HEAD").exists():
        return 0
    known = purged_refs(project.store)
    found = []
    for ref in sorted(stored.refs() - known):
        try:
            texts = _texts_in(project, stored, ref) if finders else []
        except EarmarkError as error:
            project.warn(f"Saved work {ref} was not searched, and may still hold the text: {error.cause}")
            continue
        if any(find(text) for text in texts for find in finders):
            found.append(ref)
    if found:
        project.record(Purge, PROJECT, locations=(), work=tuple(found))
        project.warn(
            f"The text was in {counted(len(found), 'save')} of files or commits, now erased. "
            "Take it out of your own files too, then pause again"
        )
    stored.drop([*found, *known])
    return len(found)


def _git_has(
    project: Project, stored: WorkRepository, refs: set[str], work: SavedWork, is_last: bool
) -> bool:
    git = Git(project.location.root)
    if work.commits:
        # A thread's last commits are kept until they are pushed, since another machine may want them.
        must_be_pushed = is_last and not work.changes and has_remote(project.location)
        holders = ["--remotes"] if must_be_pushed else ["--remotes", "--branches"]
        if git.ask("rev-list", "-1", work.head, "--not", *holders) != "":
            return False
    if work.changes_ref not in refs:
        return not work.changes or work.changes_ref in dropped_refs(project.store)
    try:
        changes = stored.read_changes(work.changes_ref)
    except EarmarkError as error:
        project.warn(f"Keeping saved work {work.id}: {error.cause}")
        return False
    return is_committed(git, work, changes, "--branches", "--remotes")


def _texts_in(project: Project, stored: WorkRepository, ref: str) -> list[str]:
    if ref.startswith("changes/"):
        parts = [os.fsencode(name) + b"\n" + version.data for name, version in stored.read(ref).items()]
    else:
        with with_pack(project.location.root, stored.read_commits(ref), objects=None) as git:
            parts = [git.run("cat-file", "--batch-all-objects", "--batch")]
    return [part.decode(errors="replace") for part in parts]
