"""Merging a thread into one log, and closing it."""

from datetime import date, timedelta
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from earmark.layouts import onebrain, yamlfile
from earmark.layouts.absorbing import File, absorb
from earmark.layouts.auto_export import write_layouts
from earmark.layouts.checkpoints import finalize
from earmark.layouts.exchange import Form, View
from earmark.layouts.export import export, tell
from earmark.layouts.export_data import session_of, token_of, view_of
from earmark.layouts.export_options import Shape
from earmark.layouts.folder import Folder
from earmark.layouts.onebrain import vault
from earmark.layouts.settings import nobody, settings_of
from earmark.layouts.sources import folder_at
from earmark.layouts.tracked import Known, Ledger, digest
from earmark.model.errors import EarmarkError
from earmark.model.records import Status
from earmark.model.text import counted
from earmark.model.threads import Thread
from earmark.project import Project
from earmark.threads import names

_MAY_BE_LIVE = timedelta(hours=1)


class WrappedUp(Struct, frozen=True, kw_only=True):
    thread: str
    status: Status
    log: str
    path: Path | None
    """Where the log was written, in a project that uses OneBrain."""
    snapshots: int
    first: date
    last: date
    removed: list[Path]

    def describe(self) -> str:
        span = f"{self.first}" if self.first == self.last else f"{self.first} to {self.last}"
        done = f"Closed {self.thread}" if self.status == "done" else f"{self.thread} stays open"
        lines = [f"{done}: {counted(self.snapshots, 'snapshot')}, {span}."]
        if self.path:
            lines.append(f"The log is {self.path}; removed {counted(len(self.removed), 'merged file')}.")
        return "\n".join(lines)


def span_of(project: Project, thread: Thread) -> tuple[date, date]:
    days = [head.worked.astimezone().date() for head in thread.heads] or [project.now().astimezone().date()]
    return min(days), max(days)


def wrapup(project: Project, thread: Thread, *, close: bool, layouts: tuple[str, ...] = ()) -> WrappedUp:
    """Left open, the thread is paused and only its latest session is logged."""
    with project.writing():
        folder, kept = folder_at(project), settings_of(project).keep
        in_vault = "onebrain" in (*kept, *layouts) or bool(_in_vault(project, thread, folder))
        if in_vault:
            tell(project, absorb(project, (File("onebrain", folder, path) for path in vault.find(folder))))
        thread = project.threads.by_id(thread.id)
        files, session = _in_vault(project, thread, folder), session_of(project, thread)
        tokens = [known.known_as or known.follows for _, known in files if known.form != "log"]
        tokens = [token for token in tokens if token != token_of(thread.id)]
        token = token_of(session) if session else tokens[-1] if tokens else token_of(thread.id)
        if in_vault and not close:
            finalize(project, thread, token)
            files = _in_vault(project, thread, folder)
        own = [known for _, known in files if token in (known.known_as, known.follows)]

        def as_log(view: View) -> View:
            merged: set[Form] = (
                {"pause"} if close else {known.form for known in own if known.form == "checkpoint"}
            )
            return replace(
                view if close else _of_session(view, session, own), token=token, merged=frozenset(merged)
            )

        path, removed = None, []
        if in_vault and (log := export(project, thread, "onebrain", form="log", adjust=as_log)).path:
            path, text = log.path, log.text
            if folder.read(path) != text:
                raise EarmarkError(
                    f"{path} does not read back as written", way_out="Check the disk", unsaved=text
                )
            removed = _clean_up(folder, thread, files, token, close=close)
        else:
            view = view_of(project, thread, "onebrain", [], form="log", omitted=frozenset())
            text = onebrain.draft(as_log(view), folder)[0].text
        status: Status = "done" if close else thread.status
        names.set_status(project, thread, status)
        write_layouts(project, thread, Shape(layouts=layouts), nobody, kept=True, but="onebrain")
    first, last = span_of(project, thread)
    return WrappedUp(
        thread=thread.name,
        status=status,
        log=yamlfile.cut_front_matter(text)[1].lstrip(),
        path=path,
        snapshots=len(thread.heads),
        first=first,
        last=last,
        removed=removed,
    )


def _in_vault(project: Project, thread: Thread, folder: Folder) -> list[tuple[Path, Known]]:
    logs = vault.logs_folder(folder)
    return [
        (path, known)
        for path, known in Ledger(project).files("onebrain", thread)
        if path.is_relative_to(logs)
    ]


def _of_session(view: View, session: str, files: list[Known]) -> View:
    if not (session or files):
        return view
    # A pause note also carries what earlier sessions left open, so a transcript is the better guide.
    ids = {
        i
        for known in files
        if not session or known.form == "checkpoint"
        for i in known.versions[0].lines.values()
    }
    own = {
        item.id
        for item in view.items + view.replaced
        if item.id in ids or (session and item.session == session)
    }
    return replace(
        view,
        items=[item for item in view.items if item.id in own],
        replaced=[item for item in view.replaced if item.id in own],
    )


def _clean_up(
    folder: Folder, thread: Thread, files: list[tuple[Path, Known]], token: str, *, close: bool
) -> list[Path]:
    """Only files that were merged as they now are, and no checkpoint of a session that may still run."""
    removed = []
    for path, known in files:
        note = vault.note_at(path)
        if not note or note.form == "log" or not path.exists():
            continue
        idle = folder.now.timestamp() - path.stat().st_mtime > _MAY_BE_LIVE.total_seconds()
        merged = close if note.form == "pause" else note.owner == token or (close and idle)
        if merged and digest(folder.read_optional(path)) == known.versions[0].digest:
            folder.remove(path)
            removed.append(path)
    if close and vault.pointed_at(folder) in {vault.slug_of(name) for name in (thread.name, *thread.names)}:
        folder.remove(vault.pointer_path(folder))
    return removed
