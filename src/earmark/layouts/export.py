"""Writing a thread in a layout."""

import os
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from msgspec.structs import replace

from earmark.layouts import layout
from earmark.layouts.absorbing import File, absorb
from earmark.layouts.exchange import Document, Form, View
from earmark.layouts.export_data import state_of, view_of
from earmark.layouts.export_options import Shape
from earmark.layouts.folder import Folder
from earmark.layouts.merge import key_of
from earmark.layouts.outcome import Absorbed, Exported
from earmark.layouts.settings import Confirm, nobody
from earmark.layouts.sources import folder_at, home_of, read_text
from earmark.layouts.tracked import Known, Ledger, Version, digest, fingerprint, origin_of, other_lines
from earmark.model.errors import EarmarkError
from earmark.model.text import counted
from earmark.model.threads import Thread
from earmark.project import Project


def export(
    project: Project,
    thread: Thread,
    name: str,
    shape: Shape = Shape(),  # noqa: B008
    *,
    confirm: Confirm = nobody,
    asked: bool = True,
    form: Form = "pause",
    adjust: Callable[[View], View] = lambda view: view,
) -> Exported:
    """Not `asked` means that the project's settings want it. For a dry run, give it a rehearsal."""
    file = shape.file and Path(os.path.realpath(shape.file.parent), shape.file.name)
    root = shape.file.parent if shape.file else shape.path
    target = folder_at(project, root) if root else home_of(project, name, asked=asked)
    # A single file borrows the project's numbering and template, and leaves its pointers alone.
    home = folder_at(project) if file else target

    def look() -> tuple[View, list[tuple[Path, Known]]]:
        current = project.threads.by_id(thread.id)
        files = [pair for pair in Ledger(project).files(name, current) if _lies_in(pair[0], target, file)]
        view = view_of(project, current, name, [] if file else files, form=form, omitted=shape.omitted)
        return adjust(replace(view, as_json=shape.as_json, elsewhere=bool(root))), files

    # Asked before the store is locked: an answer may take long.
    if project.is_dry_run:
        agreed = True
    elif file:
        agreed = not os.path.lexists(file) or bool(_current(*look(), target)) or _may_replace(file, confirm)
    else:
        agreed = (name, form) != ("onebrain", "pause") or _may_point(thread.name, target, confirm)
    if not agreed:
        return Exported(layout=name, thread=thread.name, declined=True)

    with project.writing():
        paths = ([file] if file.exists() else []) if file else layout(name).find(home)
        tell(project, absorb(project, (File(name, target, path) for path in paths), strangers=not asked))
        view, files = look()
        if not (view.items or view.hold or view.queue or name == "ei"):
            return Exported(layout=name, thread=view.name)
        if current := _current(view, files, target):
            path, known = current
            view, document = replace(view, now=known.at.astimezone()), Document(path, target.read(path) or "")
            return _finish(
                project, name, view, target, document, files=len(files), arrange=not file, written=False
            )
        documents = layout(name).draft(view, home)
        if file:
            documents = [replace(documents[0], path=file)]
        elif replaced := [File(name, target, one.path) for one in documents if os.path.lexists(one.path)]:
            _absorb_before_replacing(project, thread, replaced, documents[0].text)
            view, files = look()
            documents = layout(name).draft(view, home)
        if not project.is_dry_run:
            _write(project, thread, name, view, target, documents)
        count = len({documents[0].path, *(path for path, _ in files)})
        return _finish(project, name, view, target, documents[0], files=count, arrange=not file, written=True)


def tell(project: Project, results: list[Absorbed]) -> None:
    """Of files that were absorbed without the user's asking."""
    for one in results:
        for line in [one.error] if one.error else one.remarks():
            project.warn(line)
    if changed := [one for one in results if one.counts]:
        items, more = sum(sum(one.counts.values()) for one in changed), len(changed) - 1
        rest = f" and {counted(more, 'other file')}" if more else ""
        project.warn(f"Took in {counted(items, 'new or changed item')} from {changed[0].path}{rest}")


def _lies_in(path: Path, folder: Folder, file: Path | None) -> bool:
    return (path == file if file else path.is_relative_to(folder.root)) and path.exists()


def _current(view: View, files: list[tuple[Path, Known]], folder: Folder) -> tuple[Path, Known] | None:
    """The file that an export of this very state wrote, unless a later one says otherwise."""
    alike = [(path, known) for path, known in files if _series(known.form) == _series(view.form)]
    if not alike or alike[-1][1].state != state_of(view):
        return None
    last = [(path, known) for path, known in alike if known.at == alike[-1][1].at]
    whole = all(digest(folder.read(path)) == known.versions[0].digest for path, known in last)
    return last[0] if whole and len(last) == last[0][1].files else None


def _series(form: Form) -> Form:
    return "pause" if form == "auto-finalize" else form


def _absorb_before_replacing(project: Project, thread: Thread, files: list[File], unsaved: str) -> None:
    results = absorb(project, files, into=thread)
    if error := next((one.failure() for one in results if one.error), None):
        cause = f"Not replacing what cannot be read. {error.cause}"
        raise EarmarkError(cause, way_out=error.way_out, unsaved=unsaved)
    tell(project, results)


def _may_replace(file: Path, confirm: Confirm) -> bool:
    if (answer := confirm(f"Overwrite {file}?")) is None:
        raise EarmarkError(f"{file} exists", way_out="Add --yes to overwrite it, or choose another --path")
    return answer


def _may_point(name: str, folder: Folder, confirm: Confirm) -> bool:
    """Off a terminal, naming the thread is the answer."""
    from earmark.layouts.onebrain import vault

    if (active := vault.pointed_at(folder)) in ("", vault.slug_of(name)):
        return True
    unmerged = counted(len(vault.notes(folder, "pause", active)), "unmerged pause")
    answer = confirm(f"OneBrain's active thread is {active}, with {unmerged}. Switch it to {name}?")
    if answer is None:
        folder.warn(f"Switching OneBrain's active thread from {active}, with {unmerged}, to {name}")
    return answer is not False


def _write(
    project: Project, thread: Thread, name: str, view: View, folder: Folder, documents: list[Document]
) -> None:
    """The ledger comes first: a file that it did not know would be imported as somebody else's."""
    ledger, heads = Ledger(project), project.threads.by_id(thread.id).heads
    ids = {key_of(item): item.id for item in view.replaced + view.items}
    for document in documents:
        reading, old = read_text(name, document.path, document.text, view.now), ledger.get(document.path)
        lines = {fingerprint(item): ids.get(key_of(item), "") for item in reading.items}
        version = Version(digest(document.text), digest(reading.stamp), lines | other_lines(reading))
        there = digest(folder.read_optional(document.path)) if old else ""
        known = Known(
            layout=name,
            thread=thread.id,
            at=view.now,
            versions=[version, *(one for one in (old.versions if old else []) if one.digest == there)][:2],
            form=view.form,
            known_as=reading.known_as,
            follows=reading.follows,
            snapshot=heads[-1].id if heads else "",
            state=state_of(view),
            files=len(documents),
        )
        ledger.put(document.path, known)
    try:
        ledger.save()
    except OSError as error:
        cause = f"Cannot write to {project.store.path}: {error.strerror}"
        raise EarmarkError(cause, way_out="Fix that and run it again", unsaved=documents[0].text) from error
    for document in documents:
        folder.write(document.path, document.text, read_only=document.read_only)


def _finish(
    project: Project,
    name: str,
    view: View,
    folder: Folder,
    document: Document,
    *,
    files: int,
    arrange: bool,
    written: bool,
) -> Exported:
    path = document.path
    if arrange and not project.is_dry_run:
        if (path := layout(name).arrange(view, folder, path)) != document.path:
            ledger = Ledger(project)
            ledger.moved(document.path, path)
            ledger.save()
            project.warn(f"{view.name} is {view.status}, so its file is now {origin_of(project, path)}")
        for problem in layout(name).review(folder):
            project.warn(problem)
    counts = Counter(str(item.kind) for item in view.replaced + view.items)
    counts.update(f"task {item.status}" for item in view.items if item.kind == "task")
    counts.update(
        f"decision {how}" for item in view.replaced + view.items if (how := item.details.get("confidence"))
    )
    counts.update(
        {"modified file": len(view.git.modified), "staged file": len(view.git.staged)} if view.git else {}
    )
    return Exported(
        layout=name,
        thread=view.name,
        path=path,
        text=document.text,
        written=written and not project.is_dry_run,
        counts=dict(+counts),
        left_out=document.left_out,
        files=files,
    )
