"""What OneBrain does as a session goes by: its pointer, checkpoints, a last pause, and the log."""

from datetime import timedelta
from pathlib import Path

from msgspec.structs import replace

from earmark.conversation.contents import Contents
from earmark.layouts.base import Layout
from earmark.layouts.export import export
from earmark.layouts.export_data import build_export_data, current_session_key, session_token
from earmark.layouts.folder import Folder, folder_at
from earmark.layouts.formats import yamlfile
from earmark.layouts.import_ import files_in, import_files, warn_about_import
from earmark.layouts.model import ExportData, Form
from earmark.layouts.onebrain import vault
from earmark.layouts.onebrain.kept import KeptText
from earmark.layouts.results import SessionLog
from earmark.layouts.tracked import TrackedFile, TrackedFiles, digest
from earmark.model.errors import EarmarkError
from earmark.model.threads import Thread
from earmark.project import Project
from earmark.threads.names import ensure_name

_SESSION_MAY_STILL_RUN = timedelta(hours=1)


def move_pointer(project: Project, thread: Thread) -> None:
    """Make a resumed thread OneBrain's active one, if it has a pause note."""
    folder = folder_at(project)
    if last_pause := vault.last_pause(folder, thread.name):
        entry = TrackedFiles(project).get(last_pause)
        if project.caller and entry and entry.key == session_token(project.caller.key):
            project.warn(f"{thread.name} is already resumed: this very session paused it")
        with project.writing():
            vault.set_active(folder, thread.name)


def write_checkpoint(layout: Layout, project: Project, thread: Thread, *, ended: bool) -> None:
    with project.writing():
        thread = ensure_name(project, thread)
        export(project, thread, layout, asked=False, form="checkpoint", adjust=_empty_unless_new)
        if ended:
            _auto_finalize(layout, project, thread, session_token(current_session_key(project, thread)))


def make_log(layout: Layout, project: Project, thread: Thread, *, close: bool, write: bool) -> SessionLog:
    """Return the log. If asked to `write`, or if the thread has notes, also put it in their place."""
    folder = folder_at(project)
    write = write or bool(_notes_of(layout, project, thread))
    if write:
        warn_about_import(project, import_files(project, files_in(layout, folder)))
    thread = project.threads.by_id(thread.id)
    notes, session_key = _notes_of(layout, project, thread), current_session_key(project, thread)
    token = session_token(session_key) if session_key else _last_token(thread, notes)
    if write and not close:
        _auto_finalize(layout, project, thread, token)
        notes = _notes_of(layout, project, thread)
    session_notes = [entry for entry in notes.values() if token in (entry.key, entry.parent_key)]

    def as_log(data: ExportData) -> ExportData:
        merged: list[Form] = ["pause"]
        if not close:
            data = _only_session(data, session_key, session_notes)
            merged = [entry.form for entry in session_notes if entry.form == "checkpoint"]
        return replace(data, token=token, merged_forms=frozenset(merged))

    if write and (log := export(project, thread, layout, form="log", adjust=as_log)).path:
        if folder.read(log.path) != log.text:
            cause = f"{log.path} does not read back as written"
            raise EarmarkError(cause, way_out="Check the disk", unsaved=log.text)
        kept = KeptText(log.text, Contents(project, thread).with_retracted().items)
        removed = _remove_merged(folder, thread, notes, token, kept, close=close)
        return SessionLog(_body(log.text), log.path, removed)
    data = build_export_data(project, thread, {}, form="log", omitted=frozenset())
    return SessionLog(_body(layout.render(as_log(data), folder)[0].text))


def _empty_unless_new(data: ExportData) -> ExportData:
    has_new = any(
        item.id not in data.exported_ids and item.kind not in ("goal", "extra") for item in data.items
    )
    return data if has_new else replace(data, items=[])


def _auto_finalize(layout: Layout, project: Project, thread: Thread, token: str) -> None:
    """Write a pause note for the active thread, if this session has added to it since its last one."""
    folder = folder_at(project)
    checkpoints = vault.notes(folder, "checkpoint", token)
    if not checkpoints or vault.active_slug(folder) != vault.slug_of(thread.name):
        return
    checkpoint_time = max(note.path.stat().st_mtime_ns for note in checkpoints)
    if last_pause := vault.last_pause(folder, thread.name):
        entry = TrackedFiles(project).get(last_pause)
        if entry and entry.key == token and checkpoint_time <= last_pause.stat().st_mtime_ns:
            return
    elif checkpoint_time < vault.pointer_path(folder).stat().st_mtime_ns:
        return  # The checkpoints are from before the thread became active.
    export(project, thread, layout, form="auto-finalize", adjust=lambda data: replace(data, token=token))


def _notes_of(layout: Layout, project: Project, thread: Thread) -> dict[Path, TrackedFile]:
    logs = vault.logs_folder(folder_at(project))
    tracked = TrackedFiles(project).select(layout.name, thread)
    return {path: entry for path, entry in tracked.items() if path.is_relative_to(logs)}


def _last_token(thread: Thread, notes: dict[Path, TrackedFile]) -> str:
    """Return the token of the last session that left a note, or else the thread's own."""
    thread_token = session_token(thread.id)
    tokens = [entry.key or entry.parent_key for entry in notes.values() if entry.form != "log"]
    return next((token for token in reversed(tokens) if token != thread_token), thread_token)


def _only_session(data: ExportData, session_key: str, notes: list[TrackedFile]) -> ExportData:
    if not session_key and not notes:
        return data
    ids: set[str] = set()
    if session_key:
        ids = {item.id for item in data.items + data.superseded if item.session == session_key}
        # A pause note also carries what earlier sessions left open, so the transcript is the better guide.
        notes = [entry for entry in notes if entry.form == "checkpoint"]
    for entry in notes:
        ids.update(entry.latest.lines.values())
    return replace(
        data,
        items=[item for item in data.items if item.id in ids],
        superseded=[item for item in data.superseded if item.id in ids],
    )


def _remove_merged(
    folder: Folder, thread: Thread, notes: dict[Path, TrackedFile], token: str, kept: KeptText, *, close: bool
) -> list[Path]:
    """Remove the notes that the log replaces, unless they changed or their session may still run."""
    removed = []
    for path, entry in notes.items():
        note = vault.note_at(path)
        if not note or note.form == "log" or not path.exists():
            continue
        if note.form == "pause":
            is_merged = close
        else:
            is_idle = folder.now.timestamp() - path.stat().st_mtime > _SESSION_MAY_STILL_RUN.total_seconds()
            is_merged = note.owner == token or (close and is_idle)
        if not is_merged or digest(text := folder.read_optional(path)) != entry.latest.digest:
            continue
        was_exported = bool(entry.data_digest)  # Then all of it came from the store.
        if was_exported or kept.has_all_of(text):
            folder.remove(path)
            removed.append(path)
        else:
            folder.warn(f"Kept {folder.relative(path)}: the log does not have all of its text as written")
    if close and vault.active_slug(folder) in map(vault.slug_of, (thread.name, *thread.names)):
        folder.remove(vault.pointer_path(folder))
    return removed


def _body(text: str) -> str:
    return yamlfile.cut_front_matter(text)[1].lstrip()
