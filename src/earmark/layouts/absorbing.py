"""Taking layout files into the store.

Everything is worked out first and written afterwards, with the ledger last. A run that is killed has
then only written things that the next run finds it already knows.
"""

from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from earmark.layouts.exchange import Reading
from earmark.layouts.folder import Folder
from earmark.layouts.intake import Intake, Intakes
from earmark.layouts.merge import Saying
from earmark.layouts.outcome import Absorbed
from earmark.layouts.sources import read_text
from earmark.layouts.tracked import Known, Ledger, Version, digest, fingerprint, origin_of, other_lines
from earmark.model.errors import EarmarkError
from earmark.model.text import one_line
from earmark.model.threads import Thread, check_name, slug
from earmark.project import TICK, Project
from earmark.redact import redact


class File(Struct, frozen=True):
    layout: str
    folder: Folder
    path: Path


class _Changed(Struct):
    file: File
    digest: str
    modified: datetime
    reading: Reading
    known: Known | None
    result: Absorbed

    @property
    def order(self) -> tuple[object, ...]:
        rank = (
            self.reading.rank if self.reading.rank[0] else (f"{self.reading.at.astimezone():%Y-%m-%d}", 0, 0)
        )
        return *rank, self.reading.at, len(self.file.path.name), self.file.path


def absorb(
    project: Project, files: Iterable[File], *, strangers: bool = True, into: Thread | None = None
) -> list[Absorbed]:
    """`strangers` are files that were never seen before. Nothing is locked or made unless one has changed."""
    files = list(files)
    results, changed, copies = _look(project, Ledger(project), files, strangers, parse=False)
    if not (changed or copies):
        return results
    with project.writing():
        ledger = Ledger(project)
        results, changed, _ = _look(project, ledger, files, strangers, parse=True)
        intakes = Intakes(project, ledger)
        readings = [one for one in changed if one]
        # A file that follows another may be dated before it.
        for one in sorted(readings, key=lambda one: (bool(one.reading.follows), one.order)):
            intakes.known_as(one.reading.known_as, _intake_of(one, intakes, into))
        for one in sorted(readings, key=lambda one: one.order):
            _take(project, ledger, _intake_of(one, intakes, into), one)
        intakes.write()
        ledger.save()
    return results


def name_for(text: str) -> str:
    """A name from a file, as a thread can bear it."""
    text = redact(text.strip())
    for name in (text, slug(text), f"thread-{slug(text)}".strip("-")):
        with suppress(EarmarkError):
            check_name(name)
            return name
    return "thread"


def _look(
    project: Project, ledger: Ledger, files: list[File], strangers: bool, *, parse: bool
) -> tuple[list[Absorbed], list[_Changed | None], bool]:
    results, changed, copies = [], list[_Changed | None](), False
    by_digest = {
        version.digest: (key, known) for key, known in ledger.entries.items() for version in known.versions
    }
    for file in files:
        result = Absorbed(path=origin_of(project, file.path), layout=file.layout)
        known = ledger.get(file.path)
        try:
            text = file.folder.read(file.path) or ""
            content = digest(text)
            if not known and (original := _original(ledger, by_digest.get(content), file.path)):
                known, copies = replace(original), True
                ledger.put(file.path, known)
            if known and any(version.digest == content for version in known.versions):
                result.thread = project.threads.by_id(known.thread).name
            elif not (known or strangers):
                continue
            elif parse:
                modified = datetime.fromtimestamp(max(0, file.path.stat().st_mtime), UTC).astimezone()
                reading = read_text(file.layout, file.path, text, min(modified, file.folder.now))
                changed.append(
                    _Changed(file, content, min(modified, file.folder.now), reading, known, result)
                )
            else:
                changed.append(None)
        except EarmarkError as error:
            if not (known or strangers):
                continue
            result.error = one_line(redact(str(error)))
        results.append(result)
    return results, changed, copies


def _original(ledger: Ledger, same: tuple[str, Known] | None, path: Path) -> Known | None:
    """The entry of a file that was moved here, or checked out in another worktree."""
    if not same:
        return None
    was, known = ledger.path_of(same[0]), same[1]
    # All of ei's files have the same two names; their folder tells them apart.
    telling = -2 if known.layout == "ei" else -1
    put_aside = known.state and not was.exists() and path.parent.parent == was.parent
    return known if put_aside or was.parts[telling:] == path.parts[telling:] else None


def _intake_of(one: _Changed, intakes: Intakes, into: Thread | None) -> Intake:
    reading = one.reading
    if into or (one.known and not reading.marked):
        return intakes.of(into.id if into else one.known.thread if one.known else "")
    if not reading.marked and (followed := intakes.following(reading.follows)):
        reading.status = reading.status if followed.name == name_for(reading.thread) else None
        return followed
    return intakes.called(
        name_for(reading.marked or reading.thread or one.file.path.stem), by_hand=not reading.follows
    )


def _take(project: Project, ledger: Ledger, intake: Intake, one: _Changed) -> None:
    reading, known, result = one.reading, one.known, one.result
    said = set(map(fingerprint, reading.items))
    base = min(known.versions, key=lambda version: len(said ^ version.lines.keys())) if known else None
    stamp = digest(reading.stamp)
    by_hand = bool(base and base.stamp == stamp)
    at = min(reading.at, project.now())
    if known and by_hand:
        # A correction to an old note must not outrank the notes that came after it.
        at = max(known.at + TICK, one.modified if known.at >= intake.newest_file else known.at)
    elif reading.rank[0]:
        at = max(at, intake.ranked_until + TICK)
    items = [replace(item, at=min(item.at, one.file.folder.now)) for item in reading.items]
    saying = Saying(
        items=items,
        at=at,
        origin=redact(result.path),
        layout=one.file.layout,
        base=base,
        by_hand=by_hand,
    )
    found = intake.memory.take(saying)
    end = max([at, *(item.at for item in found.items.values())])
    intake.ranked_until = end if reading.rank[0] and not known else intake.ranked_until
    entry = Known(
        layout=one.file.layout,
        thread=intake.thread_id,
        at=end,
        versions=[Version(one.digest, stamp, found.lines | other_lines(reading))],
        form=reading.form,
        known_as=reading.known_as,
        follows=reading.follows,
        snapshot=known.snapshot if known else "",
    )
    ledger.put(one.file.path, entry)
    result.queued = intake.add(
        reading, saying, found, entry, [name_for(alias) for alias in reading.aliases[:20]]
    )
    result.thread, result.unplaced, result.problems = intake.name, reading.unplaced, reading.problems
    result.counts = dict(
        Counter(str(item.kind) for item in found.items.values() if item.id not in found.restamped)
    )
    result.removed = [one_line(item.text, 80) for item in found.gone if item.id not in found.rewritten]
