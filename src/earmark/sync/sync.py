"""Exchanging records with a git remote. They merge as a union, so nothing can conflict."""

import random
import time
from collections.abc import Callable

from msgspec import Struct
from msgspec.structs import replace

from earmark.model.errors import EarmarkError
from earmark.model.limits import FILE_BYTES
from earmark.model.records import PROJECT, Purge, Snapshot
from earmark.model.text import counted, one_line
from earmark.model.threads import IDLE, Thread
from earmark.notes.forget import follow_purges
from earmark.project import Project
from earmark.redact import redact
from earmark.sessions.find import transcripts_here
from earmark.sessions.save import save_session
from earmark.store.codec import EVENTS_SUFFIX, RECORD_SUFFIX
from earmark.sync import auto, remote, validate
from earmark.sync.mirror import Entry, Mirror
from earmark.sync.missing_code import warn_of_missing_code
from earmark.sync.remote import Remote, Synced
from earmark.system import files as disk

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


def sync(project: Project, wish: Wish, consent: Callable[[str], None]) -> Exchanged:
    """`consent` is given the notice of a first push, and raises to refuse. A rehearsal stays offline."""
    target = _target(project, wish)
    _save_unpaused(project)
    if project.is_dry_run:
        result = _nothing_yet(target)
        seen = remote.last_seen(project.store, target)
        _note_outgoing(project, result, _outgoing(project, target, seen, _held(project)))
    else:
        result = exchange(project, target, consent)
    warn_of_missing_code(project, _threads_of(project, result.outgoing))
    return result


def exchange(project: Project, target: Remote, consent: Callable[[str], None] | None) -> Exchanged:
    """Fetch; then push, if there is a way to ask for `consent`."""
    store, result = project.store, _nothing_yet(target)
    mirror = Mirror(store.cache / "sync.git", target.url, target.key)
    with disk.locked(store.local / "sync.lock"):
        for attempt in range(_TRIES):
            if not (fetched := _fetch(project, mirror, target, result)):
                continue
            seen, held = fetched
            outgoing = _outgoing(project, target, seen, held) if consent else []
            if outgoing and consent and not target.told:
                _note_outgoing(project, result, outgoing)
                consent(_first_push_notice(result, target))
                target = replace(target, told=True)
            if remote.remembered(store) != target:
                store.write_local("remote", target)
            if not outgoing or _push(project, mirror, seen, outgoing):
                _note_outgoing(project, result, outgoing)
                auto.clear_fault(project)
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


def _target(project: Project, wish: Wish) -> Remote:
    known = remote.remembered(project.store)
    if wish.remote is None and not known:
        raise EarmarkError("No remote has been chosen", way_out=remote.remotes_hint(project.location))
    key = known.key if known and wish.project is None else remote.key_of(project.location, wish.project)
    if wish.remote is not None:
        url = remote.url_of(project.location, wish.remote, create=not project.is_dry_run)
        # What the user agreed to for one remote says nothing about another.
        known = known if known and known.url == url else Remote(url=url, key=key)
    assert known
    chosen = {name: value for name in ("events", "automatic") if (value := getattr(wish, name)) is not None}
    return replace(known, key=key, told=known.told and not (wish.events and not known.events), **chosen)


def _save_unpaused(project: Project) -> None:
    horizon = (project.now() - IDLE).timestamp()
    recent = [transcript for transcript in transcripts_here(project) if transcript.modified > horizon]
    only_headless = all(transcript.headless for transcript in recent)
    with project.writing():
        for transcript in recent:
            if only_headless or not transcript.headless or project.threads.of_session(transcript.key).name:
                save_session(project, transcript, "catch-up")


def _fetch(
    project: Project, mirror: Mirror, target: Remote, result: Exchanged
) -> tuple[Synced, set[str]] | None:
    """The remote as it is now, and the records held before; None if a purge came and emptied the mirror."""
    store, commit = project.store, mirror.fetch()
    seen = remote.last_seen(store, target)
    with project.writing():
        held = _held(project)
        lacking = [
            path for path in seen.paths - held if not (store.records / path).exists() or _is_record(path)
        ]
        if commit != seen.commit or not commit or lacking:
            entries = mirror.entries(commit)
            _take_in(project, mirror, [entry for entry in entries if entry.path not in held], result)
            paths = frozenset(entry.path for entry in entries if entry.path.isprintable())
            seen = Synced(target.url, target.key, commit, paths)
            store.write_local("synced", seen)
        return None if follow_purges(project) else (seen, held)


def _take_in(project: Project, mirror: Mirror, entries: list[Entry], result: Exchanged) -> None:
    store, wanted = project.store, []
    damaged = {problem.path for problem in store.catalog().problems if not problem.newer}
    for entry in entries:
        if fault := validate.fault_of(entry):
            result.refused[one_line(entry.path, 200)] = fault
        elif (path := store.records / entry.path) in damaged or not path.exists():
            wanted.append(entry)
    if wanted:
        taken, refused = validate.take_in(
            store, mirror.read(sorted(wanted, key=lambda e: not _is_record(e.path)))
        )
        result.fetched += sum(isinstance(record, Snapshot) for record in taken)
        result.refused |= refused
    for name, fault in result.refused.items():
        project.warn(f"Refused {name} from the remote: it {fault}")


def _held(project: Project) -> set[str]:
    catalog = project.store.catalog()
    return {remote.path_of(record) for record in (*catalog.marks, *catalog.heads)}


def _is_record(path: str) -> bool:
    return path.endswith(RECORD_SUFFIX)


def _outgoing(project: Project, target: Remote, seen: Synced, held: set[str]) -> list[str]:
    store, paths = project.store, held - seen.paths
    for head in store.catalog().heads if target.events else ():
        path = remote.path_of(head, EVENTS_SUFFIX)
        if head.session_key and path not in seen.paths and (file := store.records / path).is_file():
            paths |= {path} if file.stat().st_size <= FILE_BYTES else set()
    return sorted(paths)


def _push(project: Project, mirror: Mirror, seen: Synced, outgoing: list[str]) -> bool:
    store = project.store
    purges = {remote.path_of(m) for m in store.catalog().marks if isinstance(m, Purge)}
    restart = not purges.isdisjoint(outgoing)
    files, kept = set(outgoing), []
    try:
        if restart:
            # The old history has the purged text, so all goes again from the masked files here.
            entries = [entry for entry in mirror.entries(seen.commit) if not validate.fault_of(entry)]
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
        project.warn("The synced history was restarted for a purge. The host may keep the old one for a time")
    return True


def _note_outgoing(project: Project, result: Exchanged, outgoing: list[str]) -> None:
    ids = {path.partition("/")[2].removesuffix(RECORD_SUFFIX) for path in outgoing}
    result.outgoing = outgoing
    result.pushed = sum(head.id in ids for head in project.store.catalog().heads)
    result.threads = sorted(t.name or f"(unnamed {t.id})" for t in _threads_of(project, outgoing))


def _threads_of(project: Project, paths: list[str]) -> list[Thread]:
    folders = {path.partition("/")[0] for path in paths} - {PROJECT}
    return list({thread.id: thread for thread in map(project.threads.by_id, folders)}.values())
