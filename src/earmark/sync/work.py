"""Carrying saved work, after the records. Each ref of `work.git` has its own on the remote."""

from collections.abc import Callable

from msgspec import Struct

from earmark.git import repository
from earmark.model.errors import EarmarkError
from earmark.model.records import SavedWork
from earmark.model.text import one_line
from earmark.model.threads import Thread
from earmark.project import Project
from earmark.redact import redact
from earmark.store.codec import RECORD_SUFFIX
from earmark.store.deletions import deletions_in
from earmark.sync import prune, remote
from earmark.sync.mirror import Mirror
from earmark.sync.remote import Remote
from earmark.work import records
from earmark.work.git import Git
from earmark.work.repository import WorkRepository
from earmark.work.secrets import filtered_files, places_with_secrets
from earmark.work.whereabouts import find_work

_STATE = "work-synced"
_PUSH = ("push", "--quiet", "--force", "--no-verify", "--no-signed", "--no-follow-tags", "--")


class WorkSyncResult(Struct, kw_only=True):
    sent: dict[str, str] = {}
    """What was sent, or would be in a dry run, by the thread's name."""
    fetched: dict[str, str] = {}
    withheld: dict[str, list[str]] = {}
    """The files in which a secret was found, or that git would encrypt."""


class _State(Struct):
    """What the user agreed to for one remote, and the refs that are known to be there."""

    url: str
    key: str
    send: bool = False
    confirmed: bool = False
    refs: set[str] = set()
    deleted: set[str] = set()
    """The refs of deleted threads that are known not to be there."""


def sync_work(
    project: Project, target: Remote, send: bool | None, confirm: Callable[[str], None], *, push: bool = True
) -> WorkSyncResult:
    """Fetch each thread's last work, and send it if the user wants that. `send` is remembered."""
    result, state = WorkSyncResult(), _load_state(project, target)
    if send is not None:
        state.send, state.confirmed = send, state.confirmed and send
        project.store.write_local(_STATE, state)
    stored, prefix = WorkRepository(project.store), f"refs/earmark-work/{target.key}/"
    latest = _latest_work(project)
    if not latest and not state.refs and not any(one.work for one in deletions_in(project.store).all):
        return result
    deleted = records.deleted_refs(project.store)
    purged, here = records.purged_refs(project.store) | deleted, stored.refs()
    unwanted = purged | (records.dropped_refs(project.store) - here)
    on_remote = remote.load_state(project.store, target).paths

    outgoing: set[str] = set()
    incoming: set[str] = set()
    for thread, work in latest:
        is_own = work.author in project.own_authors
        if is_own or state.send:
            incoming |= set(work.refs) - here - unwanted
        # Work goes only where its record has gone.
        has_record = f"{work.thread}/{work.id}{RECORD_SUFFIX}" in on_remote or (
            project.is_dry_run and thread.name
        )
        refs = here.intersection(work.refs) - state.refs - unwanted
        is_due = push and state.send and is_own and has_record and refs
        if is_due and _may_leave(project, thread, work, refs, result):
            outgoing |= refs
            result.sent[thread.name] = records.summary(work)
    # Another machine may have sent deleted work, so it is looked for on the remote, once.
    unchecked = deleted - state.deleted if push else set()
    obsolete = state.refs & unwanted if push else set()
    if project.is_dry_run or not (outgoing or incoming or obsolete or unchecked):
        return result

    if outgoing and not state.confirmed:
        listed = "".join(f"\n  {name}: {summary}" for name, summary in result.sent.items())
        confirm(f"This sends code to {redact(target.url)}. Whoever can read that remote can read it.{listed}")
        state.confirmed = True
    with stored.writing():
        root = project.location.root
        git = stored.git_from(root, **Mirror(stored.path, target.url, root).project_settings)
        for lock in stored.path.glob("refs/*/*.lock"):  # A fetch that was killed leaves them.
            lock.unlink()
        fetched = _fetch(git, target.url, prefix, incoming)
        obsolete |= _on_remote(git, target.url, prefix, unchecked)
        if outgoing or obsolete:
            updates = [f"refs/{ref}:{prefix}{ref}" for ref in outgoing] + [
                f":{prefix}{ref}" for ref in obsolete
            ]
            git.run(*_PUSH, target.url, *updates)
        if (unchecked or obsolete & purged) and (folder := prune.folder_of(target.url)):
            prune.delete_old_history(folder)
        state.refs = (state.refs | fetched | outgoing) - obsolete
        state.deleted = (state.deleted | unchecked) & deleted
        project.store.write_local(_STATE, state)
    result.fetched = {
        thread.name: records.summary(work) for thread, work in latest if fetched & set(work.refs)
    }
    return result


def without_carried(project: Project, target: Remote, threads: list[Thread]) -> list[Thread]:
    """Return the threads, except those whose work is on the remote just as this worktree has it."""
    root, state = project.location.root, _load_state(project, target)

    def is_carried(thread: Thread, work: SavedWork) -> bool:
        return (
            state.refs.issuperset(work.refs)
            and work.head == repository.commit_of(root, "HEAD")
            and bool(work.left_out or work.files == repository.count_uncommitted(root))
            and find_work(project, work, thread.name).is_here
        )

    latest = _latest_work(project) if state.refs else []
    carried = {thread.id for thread, work in latest if is_carried(thread, work)}
    return [thread for thread in threads if thread.id not in carried]


def _load_state(project: Project, target: Remote) -> _State:
    state = project.store.read_local_or_none(_STATE, _State)
    if state and (state.url, state.key) == (target.url, target.key):
        return state
    return _State(target.url, target.key)


def _latest_work(project: Project) -> list[tuple[Thread, SavedWork]]:
    """Return the last save of each thread that has one."""
    store = project.store
    thread_records = (
        record for folder in store.thread_folders() for record in store.listing(folder).thread_records
    )
    if not any(isinstance(record, SavedWork) for record in thread_records):
        return []  # The listings are much quicker to load than the whole catalog.
    owners = {info.id: thread for thread in project.threads for info in thread.snapshot_infos}
    saves = [(owners[work.snapshot], work) for work in records.all_work(project) if work.snapshot in owners]
    return list({thread.id: (thread, work) for thread, work in saves}.values())


def _may_leave(
    project: Project, thread: Thread, work: SavedWork, refs: set[str], result: WorkSyncResult
) -> bool:
    stored = WorkRepository(project.store)
    try:
        changes = stored.read_changes(work.changes_ref) if work.changes_ref in refs else []
        pack = stored.read_commits(work.commits_ref) if work.commits_ref in refs else b""
        places = [one_line(redact(place)) for place in places_with_secrets(project, changes, pack)]
        filtered = filtered_files(project, changes) if changes else []
    except EarmarkError as error:
        project.warn(f"The work of {thread.name} was not sent, as it cannot be checked: {error.cause}")
        return False
    if places:
        result.withheld[thread.name] = places
        project.warn(
            f"The work of {thread.name} was not sent: a secret was found in {records.some(places)}. "
            "Take it out, pause and sync again"
        )
    elif filtered:
        result.withheld[thread.name] = [one_line(redact(path)) for path in filtered]
        project.warn(
            f"The work of {thread.name} was not sent: git would encrypt or filter "
            f"{records.some(result.withheld[thread.name])}. Commit that, pause and sync again"
        )
    return not (places or filtered)


def _on_remote(git: Git, url: str, prefix: str, refs: set[str]) -> set[str]:
    listed = git.run("ls-remote", "--", url, f"{prefix}*").split() if refs else []
    return {ref for ref in refs if f"{prefix}{ref}".encode() in listed}


def _fetch(git: Git, url: str, prefix: str, wanted: set[str]) -> set[str]:
    """Fetch those of the refs that the remote has, and return them."""
    if found := _on_remote(git, url, prefix, wanted):
        updates = [f"+{prefix}{ref}:refs/{ref}" for ref in found]
        git.run("fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--", url, *updates)
    return found
