"""Exchanging records with a git remote. They merge as a union, so nothing can conflict."""

import random
import time
from collections.abc import Callable

from msgspec import Struct
from msgspec.structs import replace

from earmark import disk
from earmark.capture.redact import redact
from earmark.model.errors import EarmarkError
from earmark.model.limits import FILE_BYTES
from earmark.model.records import PROJECT, Purge, Snapshot
from earmark.model.text import counted, one_line
from earmark.model.threads import IDLE, Thread
from earmark.store import intake, remote
from earmark.store.codec import EVENTS_SUFFIX, RECORD_SUFFIX
from earmark.store.mirror import Entry, Mirror
from earmark.store.remote import Remote, Synced
from earmark.workflows import auto_sync
from earmark.workflows.forget import follow_purges
from earmark.workflows.missing_code import warn_of_missing_code
from earmark.workflows.save import save_session
from earmark.workflows.transcripts import transcripts_here
from earmark.workflows.workspace import Workspace

_TRIES = 12


class Wish(Struct, frozen=True, kw_only=True):
    """What is None stays as it was remembered."""

    remote: str | None = None
    project: str | None = None
    events: bool | None = None
    automatic: bool | None = None


class Exchanged(Struct, kw_only=True):
    remote: str
    project: str
    fetched: int = 0
    pushed: int = 0
    """Snapshots, like `fetched`."""
    outgoing: list[str] = []
    """The files that left the machine, or would."""
    threads: list[str] = []
    """Whose they are."""
    refused: dict[str, str] = {}


def sync(workspace: Workspace, wish: Wish, consent: Callable[[str], None]) -> Exchanged:
    """`consent` is given the notice of a first push, and raises to refuse. A rehearsal stays offline."""
    target = _target(workspace, wish)
    _save_unpaused(workspace)
    if workspace.rehearsing:
        result = _nothing_yet(target)
        seen = remote.last_seen(workspace.store, target)
        _note_outgoing(workspace, result, _outgoing(workspace, target, seen, _held(workspace)))
    else:
        result = exchange(workspace, target, consent)
    warn_of_missing_code(workspace, _threads_of(workspace, result.outgoing))
    return result


def exchange(workspace: Workspace, target: Remote, consent: Callable[[str], None] | None) -> Exchanged:
    """Fetch; then push, if there is a way to ask for `consent`."""
    store, result = workspace.store, _nothing_yet(target)
    mirror = Mirror(store.cache / "sync.git", target.url, target.key)
    with disk.locked(store.local / "sync.lock"):
        for attempt in range(_TRIES):
            if not (fetched := _fetch(workspace, mirror, target, result)):
                continue
            seen, held = fetched
            outgoing = _outgoing(workspace, target, seen, held) if consent else []
            if outgoing and consent and not target.told:
                _note_outgoing(workspace, result, outgoing)
                consent(_first_push_notice(result, target))
                target = replace(target, told=True)
            if remote.remembered(store) != target:
                store.write_local("remote", target)
            if not outgoing or _push(workspace, mirror, seen, outgoing):
                _note_outgoing(workspace, result, outgoing)
                auto_sync.clear_fault(workspace)
                return result
            time.sleep(random.uniform(0, 0.05 * (attempt + 1)))
    raise EarmarkError(f"Others pushed first {_TRIES} times in a row", way_out="Nothing is lost; sync again")


def _nothing_yet(target: Remote) -> Exchanged:
    return Exchanged(remote=redact(target.url), project=target.key)


def _first_push_notice(result: Exchanged, target: Remote) -> str:
    dialogue = (
        "the whole saved dialogue too" if target.events else "not the saved dialogue (--events sends that)"
    )
    return (
        f"This sends {counted(result.pushed, 'snapshot')} of {counted(len(result.threads), 'thread')} to "
        f"{result.remote}: your quoted prompts, the agents' findings, commands, file names, paths and your "
        f"git e-mail; {dialogue}. Whoever can read that remote can read all of it."
    )


def _target(workspace: Workspace, wish: Wish) -> Remote:
    known = remote.remembered(workspace.store)
    if wish.remote is None and not known:
        raise EarmarkError("No remote has been chosen", way_out=remote.remotes_hint(workspace.place))
    key = known.key if known and wish.project is None else remote.key_of(workspace.place, wish.project)
    if wish.remote is not None:
        url = remote.url_of(workspace.place, wish.remote, create=not workspace.rehearsing)
        # What the user agreed to for one remote says nothing about another.
        known = known if known and known.url == url else Remote(url=url, key=key)
    assert known
    chosen = {name: value for name in ("events", "automatic") if (value := getattr(wish, name)) is not None}
    return replace(known, key=key, told=known.told and not (wish.events and not known.events), **chosen)


def _save_unpaused(workspace: Workspace) -> None:
    horizon = (workspace.now() - IDLE).timestamp()
    recent = [transcript for transcript in transcripts_here(workspace) if transcript.modified > horizon]
    only_headless = all(transcript.headless for transcript in recent)
    with workspace.writing():
        for transcript in recent:
            if only_headless or not transcript.headless or workspace.threads.of_session(transcript.key).name:
                save_session(workspace, transcript, "catch-up")


def _fetch(
    workspace: Workspace, mirror: Mirror, target: Remote, result: Exchanged
) -> tuple[Synced, set[str]] | None:
    """The remote as it is now, and the records held before; None if a purge came and emptied the mirror."""
    store, commit = workspace.store, mirror.fetch()
    seen = remote.last_seen(store, target)
    with workspace.writing():
        held = _held(workspace)
        lacking = [
            path for path in seen.paths - held if not (store.records / path).exists() or _is_record(path)
        ]
        if commit != seen.commit or not commit or lacking:
            entries = mirror.entries(commit)
            _take_in(workspace, mirror, [entry for entry in entries if entry.path not in held], result)
            paths = frozenset(entry.path for entry in entries if entry.path.isprintable())
            seen = Synced(target.url, target.key, commit, paths)
            store.write_local("synced", seen)
        return None if follow_purges(workspace) else (seen, held)


def _take_in(workspace: Workspace, mirror: Mirror, entries: list[Entry], result: Exchanged) -> None:
    store, wanted = workspace.store, []
    damaged = {problem.path for problem in store.catalog().problems if not problem.newer}
    for entry in entries:
        if fault := intake.fault_of(entry):
            result.refused[one_line(entry.path, 200)] = fault
        elif (path := store.records / entry.path) in damaged or not path.exists():
            wanted.append(entry)
    if wanted:
        taken, refused = intake.take_in(
            store, mirror.read(sorted(wanted, key=lambda e: not _is_record(e.path)))
        )
        result.fetched += sum(isinstance(record, Snapshot) for record in taken)
        result.refused |= refused
    for name, fault in result.refused.items():
        workspace.warn(f"Refused {name} from the remote: it {fault}")


def _held(workspace: Workspace) -> set[str]:
    catalog = workspace.store.catalog()
    return {remote.path_of(record) for record in (*catalog.marks, *catalog.heads)}


def _is_record(path: str) -> bool:
    return path.endswith(RECORD_SUFFIX)


def _outgoing(workspace: Workspace, target: Remote, seen: Synced, held: set[str]) -> list[str]:
    store, paths = workspace.store, held - seen.paths
    for head in store.catalog().heads if target.events else ():
        path = remote.path_of(head, EVENTS_SUFFIX)
        if head.session_key and path not in seen.paths and (file := store.records / path).is_file():
            paths |= {path} if file.stat().st_size <= FILE_BYTES else set()
    return sorted(paths)


def _push(workspace: Workspace, mirror: Mirror, seen: Synced, outgoing: list[str]) -> bool:
    store = workspace.store
    purges = {remote.path_of(m) for m in store.catalog().marks if isinstance(m, Purge)}
    restart = not purges.isdisjoint(outgoing)
    files, kept = set(outgoing), []
    try:
        if restart:
            # The old history has the purged text, so all goes again from the masked files here.
            entries = [entry for entry in mirror.entries(seen.commit) if not intake.fault_of(entry)]
            damaged = {problem.path for problem in store.catalog().problems}
            files |= {e.path for e in entries if (f := store.records / e.path).is_file() and f not in damaged}
            kept = [entry for entry in entries if entry.path not in files]
        contents = ((path, (store.records / path).read_bytes()) for path in sorted(files))
        commit = mirror.commit("" if restart else seen.commit, contents, kept)
        if not mirror.push(commit, seen.commit):
            return False
    finally:
        if restart:
            mirror.discard()
    paths = frozenset(entry.path for entry in kept) if restart else seen.paths
    store.write_local("synced", replace(seen, commit=commit, paths=paths | files))
    if restart:
        workspace.warn(
            "The synced history was restarted for a purge. The host may keep the old one for a time"
        )
    return True


def _note_outgoing(workspace: Workspace, result: Exchanged, outgoing: list[str]) -> None:
    ids = {path.partition("/")[2].removesuffix(RECORD_SUFFIX) for path in outgoing}
    result.outgoing = outgoing
    result.pushed = sum(head.id in ids for head in workspace.store.catalog().heads)
    result.threads = sorted(t.name or f"(unnamed {t.id})" for t in _threads_of(workspace, outgoing))


def _threads_of(workspace: Workspace, paths: list[str]) -> list[Thread]:
    folders = {path.partition("/")[0] for path in paths} - {PROJECT}
    return list({thread.id: thread for thread in map(workspace.threads.by_id, folders)}.values())
