"""Exchanging records with a git remote. They merge as a union, so nothing can conflict.

A file has the same path on the remote as under the store's `records/`.
"""

import random
import time
from collections import defaultdict
from collections.abc import Callable, Iterator

from msgspec import Struct, field
from msgspec.structs import replace

from earmark.git import repository
from earmark.model.errors import EarmarkError
from earmark.model.limits import FILE_BYTES
from earmark.model.records import PROJECT, Deletion, Purge, Refile, ThreadRecord
from earmark.model.text import counted, one_line
from earmark.model.threads import IDLE, Thread
from earmark.notes.forget import follow_purges
from earmark.project import Project
from earmark.redact import redact
from earmark.sessions.find import transcripts_here
from earmark.sessions.save import save_session
from earmark.store.codec import EVENTS_SUFFIX, RECORD_SUFFIX
from earmark.store.deletions import Deletions
from earmark.store.purge import has_unfinished_deletion
from earmark.store.threads import Threads
from earmark.sync import key, prune, remote, validate
from earmark.sync.mirror import Mirror, RemoteError, RemoteFile
from earmark.sync.outgoing import path_of, thread_files
from earmark.sync.remote import Remote, RemoteState
from earmark.sync.work import WorkSyncResult, sync_work, without_carried
from earmark.system import files
from earmark.threads.describe import title_of

_ATTEMPTS = 12
_THREADS_CHECKED_FOR_CODE = 5

Confirm = Callable[[str], None]
"""Is given the notice of a first push, and raises to refuse it."""


class SyncOptions(Struct, frozen=True, kw_only=True):
    """An option that is None keeps its remembered value."""

    remote: str | None = None
    project: str | None = None
    events: bool | None = None
    automatic: bool | None = None
    work: bool | None = None


class SyncResult(Struct, kw_only=True):
    remote: str
    project: str
    fetched: int = 0
    """A number of snapshots, as is `pushed`."""
    pushed: int = 0
    outgoing: list[str] = []
    """The files that left the machine, or that would in a dry run."""
    threads: list[str] = []
    """The names of those files' threads."""
    titles: dict[str, str] = {}
    """What each of those threads is about, by its name."""
    changed: dict[str, list[str]] = {}
    """The authors of what was fetched, by the name of its thread."""
    deleted: list[str] = []
    """The names of the threads that were erased here, since another machine deleted them."""
    refused: dict[str, str] = {}
    work: WorkSyncResult = field(default_factory=WorkSyncResult)

    def describe_threads(self) -> list[str]:
        return [f"{name}: {title}" if title else name for name, title in self.titles.items()]


def sync(project: Project, options: SyncOptions, confirm: Confirm) -> SyncResult:
    """Save recent sessions, fetch, and push. A dry run stays offline."""
    target = _choose_remote(project, options)
    _save_recent_sessions(project)
    exchange = Exchange(project, target, is_key_given=options.project is not None)
    if project.is_dry_run:
        exchange.preview()
    else:
        exchange.run(confirm)
    target = replace(target, key=exchange.result.project)
    exchange.result.work = sync_work(project, target, options.work, confirm)
    _warn_of_missing_code(project, without_carried(project, target, exchange.threads))
    return exchange.result


class Exchange:
    """One fetch and push.

    It works from the listings of the threads' folders, and loads the whole catalog only to store
    fetched files, send events or purge. That keeps a small push quick in a large store.
    """

    def __init__(self, project: Project, target: Remote, *, is_key_given: bool = False) -> None:
        self.result = SyncResult(remote=redact(target.url), project=target.key)
        self.threads: list[Thread] = []
        """The threads that have outgoing files, and the active one."""
        self._project, self._store, self._target = project, project.store, target
        self._mirror = Mirror(self._store.cache / "sync.git", target.url, project.location.root)
        self._restart_mark = self._store.local / "sync-restarted"
        self._is_key_given = is_key_given
        self._state = RemoteState()
        self._local_paths: set[str] = set()
        self._thread_records: list[ThreadRecord] = []

    def preview(self) -> None:
        """Work out what a push would send, going by the last sync."""
        self._state = remote.load_state(self._store, self._target)
        catalog = self._store.catalog()  # Only the catalog has what a dry run keeps in memory.
        self._local_paths = {path_of(one) for one in (*catalog.thread_records, *catalog.snapshot_infos)}
        self._thread_records = catalog.thread_records
        self._find_outgoing()

    def run(self, confirm: Confirm, *, push: bool = True) -> None:
        with files.locked(self._store.local / "sync.lock"):
            try:
                self._fetch_and_push(confirm, push=push)
                if self._restart_mark.exists():
                    self._erase_old_history()
            finally:
                if self._remote_has_deleted_files():
                    self._mirror.discard()

    def _fetch_and_push(self, confirm: Confirm, *, push: bool) -> None:
        for attempt in range(1, _ATTEMPTS + 1):
            if not self._fetch():
                continue
            if push:
                self._find_outgoing()
            if self.result.outgoing and not self._target.confirmed:
                confirm(self._first_push_notice())
                self._target = replace(self._target, confirmed=True)
            remote.save(self._store, self._target)
            is_due = self.result.outgoing or (push and self._remote_has_deleted_files())
            if not is_due or self._push():
                remote.set_last_error(self._store, "")
                return
            time.sleep(random.uniform(0, 0.05 * attempt))
        raise EarmarkError(
            f"Others pushed first {_ATTEMPTS} times in a row", way_out="Nothing is lost; sync again"
        )

    def _fetch(self) -> bool:
        """Store what is new on the remote. Return False if it erased anything, and so the mirror too."""
        self._state = remote.load_state(self._store, self._target)
        if not self._state.commit and not self._is_key_given:
            self.result.project = key.choose(self._project, self._mirror, self._target.key)
            self._target = replace(self._target, key=self.result.project)
        with self._mirror.fetching(self._target.key) as wait_for_commit:
            self._list_records()
            commit = wait_for_commit()
        is_new = not commit or commit != self._state.commit or self._lacks_remote_files()
        if not is_new and not any(isinstance(record, Purge | Deletion) for record in self._thread_records):
            return True
        with self._project.writing():
            purged_again: set[str] = set()
            if is_new:
                purged_again = self._store_remote_files(commit)
                self._list_records()
            has_purges = purged_again or any(isinstance(record, Purge) for record in self._thread_records)
            was_purged = has_purges and follow_purges(self._project, purged_again)
            may_delete = Deletions(self._thread_records) and (is_new or has_unfinished_deletion(self._store))
            was_deleted = may_delete and self._follow_deletions()
            return not (was_purged or was_deleted)

    def _follow_deletions(self) -> bool:
        """Carry out the deletions, and return whether there was anything to erase."""
        from earmark.erase.finish import finish_deletions

        erased = finish_deletions(self._project)
        self.result.deleted += erased or ()
        self._list_records()
        return erased is not None

    def _remote_has_deleted_files(self) -> bool:
        deletions = Deletions(self._thread_records)
        return bool(deletions) and any(map(deletions.has_file, self._state.paths))

    def _remote_quotes_deleted_turns(self, outgoing: set[str]) -> bool:
        """Return whether an outgoing deletion takes a session's opening out of a sent snapshot."""
        deletions = Deletions(record for record in self._thread_records if path_of(record) in outgoing)
        infos = self._store.catalog().snapshot_infos if deletions else ()
        return any(
            deletions.covers_start(one.session_key) and path_of(one) in self._state.paths for one in infos
        )

    def _list_records(self) -> None:
        self._local_paths, self._thread_records = set(), []
        for thread in self._store.thread_folders():
            listing = self._store.listing(thread)
            self._local_paths.update([f"{thread}/{name}{RECORD_SUFFIX}" for name in listing.inodes])
            self._thread_records += listing.thread_records

    def _lacks_remote_files(self) -> bool:
        """Return whether a file that the last sync saw on the remote is missing or unreadable here."""
        return any(
            path.endswith(RECORD_SUFFIX) or not (self._store.records / path).exists()
            for path in self._state.paths - self._local_paths
        )

    def _store_remote_files(self, commit: str) -> set[str]:
        """Store what is missing here, and return the texts in it that were purged on this machine."""
        remote_files = self._mirror.files(commit)
        importer = validate.Importer(self._store)
        importer.copy(self._mirror, [file for file in remote_files if file.path not in self._local_paths])
        self.result.fetched += importer.snapshots
        for thread_id, authors in importer.authors.items():
            if name := self._project.threads.by_id(thread_id).name:
                self.result.changed[name] = sorted(authors.union(self.result.changed.get(name, ())))
        self.result.refused |= importer.refused
        for path, reason in importer.refused.items():
            self._project.warn(f"Refused {path} from the remote: it {reason}")
        paths = frozenset(file.path for file in remote_files if file.path.isprintable())
        self._state = RemoteState(self._target.url, self._target.key, commit, paths)
        remote.save_state(self._store, self._state)
        return importer.purged_again

    def _find_outgoing(self) -> None:
        """Fill the result with the files that the remote lacks, of the threads that may leave."""
        lacking = (self._local_paths | self._event_paths()) - self._state.paths
        folders = {path.partition("/")[0] for path in lacking} - {PROJECT}
        active = self._store.read_local_or_none("active", dict[str, str]) or {}
        active_id = active.get(self._project.location.worktree)
        loaded = self._load_threads(folders | {active_id} if active_id else folders)
        self.threads = [thread for thread in loaded if thread.is_synced]

        records = defaultdict(set)
        for record in self._thread_records:
            records[record.thread].add(path_of(record))
        outgoing, titles = lacking & records[PROJECT], {}
        self.result.pushed = 0
        for thread in self.threads:
            snapshots = lacking.intersection(map(path_of, thread.snapshot_infos))
            others = [path for thread_id in thread.ids for path in records[thread_id]]
            others += [path_of(info, EVENTS_SUFFIX) for info in thread.snapshot_infos if self._target.events]
            if own := snapshots | lacking.intersection(others):
                outgoing |= own
                self.result.pushed += len(snapshots)
                titles[thread.name] = _title(thread)
        self.result.outgoing = sorted(outgoing)
        self.result.threads = sorted(titles)
        self.result.titles = dict(sorted(titles.items()))

    def _event_paths(self) -> set[str]:
        """Return the files of events that are to be sent and are not on the remote."""
        paths = set()
        for info in self._store.catalog().snapshot_infos if self._target.events else ():
            path = path_of(info, EVENTS_SUFFIX)
            if path not in self._state.paths:
                file = self._store.records / path
                if file.is_file() and file.stat().st_size <= FILE_BYTES:
                    paths.add(path)
        return paths

    def _load_threads(self, thread_ids: set[str]) -> list[Thread]:
        """Return these threads, loading only the folders that can hold their snapshots."""
        if self._project.is_dry_run or any(isinstance(record, Refile) for record in self._thread_records):
            return list(self._project.threads)  # A refiled snapshot may lie in any folder.
        without_snapshots = Threads(self._thread_records, [])
        folders = {one for thread_id in thread_ids for one in without_snapshots.by_id(thread_id).ids}
        catalog = self._store.catalog_of(folders.intersection(self._store.thread_folders()))
        threads = Threads(self._thread_records, catalog.snapshot_infos)
        return list({thread.id: thread for thread in map(threads.by_id, thread_ids)}.values())

    def _first_push_notice(self) -> str:
        if self._target.events:
            conversation = "the whole saved conversation, with its tool calls"
        else:
            conversation = "an excerpt of the conversation that no notes cover (--events sends all of it)"
        notice = (
            f"This sends {counted(self.result.pushed, 'snapshot')} of "
            f"{counted(len(self.result.threads), 'thread')} to {self.result.remote}: notes, "
            f"test commands, file names, paths, your git e-mail, and {conversation}. "
            "Whoever can read that remote can read all of it."
        )
        return "\n  ".join([notice, *self.result.describe_threads()])

    def _push(self) -> bool:
        """Push the outgoing files. Return False if someone else pushed first."""
        outgoing = set(self.result.outgoing)
        purges = {path_of(record) for record in self._thread_records if isinstance(record, Purge)}
        has_deleted = self._remote_has_deleted_files() or self._remote_quotes_deleted_turns(outgoing)
        if purges.isdisjoint(outgoing) and not has_deleted:
            return self._commit_and_push(self._state.commit, outgoing, [])

        # The old history holds what was erased, so start a new one from the files here.
        files.write_atomic(self._restart_mark, b"")
        deletions = Deletions(self._thread_records)
        damaged = {problem.path for problem in self._store.catalog().problems}
        kept = []
        try:
            for file in self._mirror.files(self._state.commit):
                if validate.reason_to_refuse(file) or deletions.has_file(file.path):
                    continue
                path = self._store.records / file.path
                if path.is_file() and path not in damaged:
                    outgoing.add(file.path)
                else:
                    kept.append(file)
            pushed = self._commit_and_push("", outgoing, kept)
        finally:
            self._mirror.discard()
        if pushed and not prune.folder_of(self._target.url):
            self._project.warn(
                "The synced history was restarted without what was erased. "
                "The host may keep the old one for a time"
            )
        return pushed

    def _erase_old_history(self) -> None:
        """Delete the copies of a restarted history that are within reach, even if that sync was killed."""
        self._mirror.discard()
        if folder := prune.folder_of(self._target.url):
            try:
                prune.delete_old_history(folder)
            except (RemoteError, OSError) as error:
                cause = error.cause if isinstance(error, RemoteError) else error
                self._project.warn(f"{cause}. Run `git gc --prune=now` in {folder} to erase the old history")
        self._restart_mark.unlink()

    def _commit_and_push(self, parent: str, paths: set[str], kept: list[RemoteFile]) -> bool:
        origins = {key.origin_digest(self._project.location)}
        if not parent:
            origins |= self._mirror.origins(self._state.commit)
        commit = self._mirror.commit(parent, self._files_to_send(paths), kept, origins)
        if not self._mirror.push(self._target.key, commit, self._state.commit):
            return False
        earlier = self._state.paths if parent else frozenset(file.path for file in kept)
        self._state = replace(self._state, commit=commit, paths=earlier | paths)
        remote.save_state(self._store, self._state)
        return True

    def _files_to_send(self, paths: set[str]) -> Iterator[tuple[str, bytes]]:
        as_stored = set(paths)
        # Only a restarted history sends more than the outgoing files, whose threads are loaded already.
        threads = self.threads if paths == set(self.result.outgoing) else list(self._project.threads)
        for thread in threads:
            for path, data in thread_files(
                self._project, thread, paths, self._thread_records, whole=self._target.events
            ):
                as_stored.remove(path)
                yield path, data
        for path in sorted(as_stored):
            yield path, (self._store.records / path).read_bytes()


def _title(thread: Thread) -> str:
    """Return what the thread is about: its title, and those of its sessions."""
    titles = [one_line(thread.title, 60), *map(title_of, thread.sessions)]
    return "; ".join(dict.fromkeys(filter(None, titles)))


def _choose_remote(project: Project, options: SyncOptions) -> Remote:
    """Return the remembered remote, with the options applied."""
    location, target = project.location, remote.load(project.store)
    if options.remote is None and not target:
        raise EarmarkError("No remote has been chosen", way_out=remote.remotes_hint(location))
    if options.project is not None:
        project_key = key.check(options.project)
    else:
        project_key = target.key if target else key.default(location)
    if options.remote is not None:
        url = remote.url_of(location, options.remote, create=not project.is_dry_run)
        if not target or target.url != url:
            # What the user agreed to for one remote says nothing about another.
            target = Remote(url=url, key=project_key)
    assert target
    if options.events and not target.events:
        target = replace(target, confirmed=False)  # More will leave the machine than the user agreed to.
    if options.events is not None:
        target = replace(target, events=options.events)
    if options.automatic is not None:
        target = replace(target, automatic=options.automatic)
    return replace(target, key=project_key)


def _save_recent_sessions(project: Project) -> None:
    """Save what this worktree's sessions have done on synced threads since they were paused."""
    since = (project.now() - IDLE).timestamp()
    recent = [transcript for transcript in transcripts_here(project) if transcript.modified > since]
    # One that began in a folder above may hold other projects' work, so it waits for a pause.
    recent = [transcript for transcript in recent if project.location.owns(transcript.cwd)]
    if not recent:
        return
    with project.writing():
        for transcript in recent:
            if project.threads.of_session(transcript.key).is_synced:
                save_session(project, transcript, "catch-up")


def _warn_of_missing_code(project: Project, threads: list[Thread]) -> None:
    """Warn of the commits and files on these threads' branches that the next machine will lack."""
    if not project.location.git_folder:
        return
    own = [one for one in threads if one.status == "active" and one.branch and project.is_own(one)]
    newest = sorted(own, key=lambda thread: thread.snapshot_infos[-1].id)[-_THREADS_CHECKED_FOR_CODE:]
    if not newest:
        return
    root = project.location.root
    worktrees = {branch: folder for folder, branch in repository.worktrees(root).items()}
    for branch, name in {thread.branch: thread.name or "a session" for thread in newest}.items():
        missing = []
        if unpushed := repository.count_commits(root, f"refs/heads/{branch}", "--not", "--remotes"):
            missing.append(f"{counted(unpushed, 'commit')} not pushed")
        if branch in worktrees and (uncommitted := repository.count_uncommitted(worktrees[branch])):
            missing.append(f"{counted(uncommitted, 'file')} not committed")
        if missing:
            project.warn(
                f"Branch {branch} of {name} has {' and '.join(missing)}, which the next machine will lack. "
                "`earmark sync --work` sends what a pause has saved"
            )
