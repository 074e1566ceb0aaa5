"""What a pause, a resume, a hook and `list` do for layouts.

A "kept" layout is one that the settings keep current: written at every pause, read before every resume.
The engine is imported late, so that a project with no layout never loads it.
"""

from pathlib import PurePath
from typing import TYPE_CHECKING, NamedTuple

from earmark.layouts import DEFAULT_LAYOUT, SUGGESTED_BY, layouts_in, load_layout
from earmark.layouts.settings import (
    NO_OPTIONS,
    Confirm,
    ExportOptions,
    cannot_ask,
    load_settings,
    offer_to_keep,
)
from earmark.model.errors import EarmarkError
from earmark.model.threads import Thread
from earmark.project import Project
from earmark.sessions.save import catch_up, save_session
from earmark.store.layout_files import layout_files
from earmark.threads import names

if TYPE_CHECKING:
    from earmark.layouts.results import ExportResult

_OFFER_WAS_MADE = "vault-offered"


class PlannedExport(NamedTuple):
    layout: str
    options: ExportOptions
    asked: bool
    """False if only the settings want it."""


def after_pause(
    project: Project, thread: Thread, options: ExportOptions = NO_OPTIONS, confirm: Confirm = cannot_ask
) -> "list[ExportResult]":
    """Read the project's task files, then write the requested layouts and the kept ones."""
    for layout in layouts_in(project.location.root):
        layout.refresh_tasks(project, thread)
    if not options.layouts:
        _offer_suggested_layouts(project, confirm)
    try:
        return export_all(project, thread, plan_exports(project, options), confirm)
    except EarmarkError as error:
        cause = f"The pause is saved, but its file is not. {error.cause}"
        raise EarmarkError(cause, way_out=error.way_out, unsaved=error.unsaved) from error


def before_resume(project: Project, wanted: str | None) -> str | None:
    """Import the kept layouts, and return what to resume. A tracked file's name stands for its snapshot."""
    try:
        import_kept(project)
    except OSError as error:
        project.warn(
            f"Not importing the layouts' files: cannot write to {project.store.path} ({error.strerror})"
        )
    for line in notices(project, only_waiting=True):
        project.warn(line)
    if not wanted or project.threads.called(wanted):
        return wanted
    from earmark.layouts.tracked import TrackedFiles

    tracked = TrackedFiles(project)
    for path, entry in reversed(tracked.select().items()):
        if PurePath(wanted).name in (path.name, path.stem):
            thread = project.threads.by_id(entry.thread)
            has_later_work = any(
                info.id > entry.snapshot and info.trigger != "import" for info in thread.snapshot_infos
            )
            is_latest = not has_later_work and path == next(reversed(tracked.select(thread=thread)))
            return thread.name if is_latest or not entry.snapshot else entry.snapshot
    return wanted


def after_resume(project: Project, thread: Thread) -> None:
    """Let the other systems see which thread is active, and that it is no longer held."""
    for name in load_settings(project).keep:
        try:
            load_layout(name).after_resume(project, thread)
        except EarmarkError as error:
            project.warn(str(error))


def after_checkpoint(project: Project, thread: Thread, *, ended: bool = False) -> None:
    """Tell the kept layouts that a hook saved the session. `ended` is true at its end or a compaction."""
    for name in load_settings(project).keep:
        load_layout(name).after_checkpoint(project, thread, ended=ended)


def notices(project: Project, *, only_waiting: bool = False) -> list[str]:
    """Return which layouts have files that wait to be imported, and warnings about the others."""
    if not (layouts := layouts_in(project.location.root)):
        return []
    from earmark.layouts.folder import folder_at
    from earmark.layouts.tracked import TrackedFiles

    folder, lines = folder_at(project), []
    for layout in layouts:
        try:
            tracked = TrackedFiles(project)
            if new := sum(not tracked.get(path) for path in layout.find(folder)):
                files_are = "file is" if new == 1 else "files are"
                lines.append(f"{new:,} {layout.name} {files_are} here but not imported: run `earmark import`")
            elif not only_waiting:
                lines += layout.check(folder)
        except EarmarkError as error:
            lines.append(str(error))
    return lines


def own_files(project: Project) -> set[str]:
    """Return the tracked files and their indexes, which are no part of the work that a pause saves."""
    if not layouts_in(project.location.root):
        return set()
    return layout_files(project.store, project.location.worktree)


def thread_to_export(project: Project, name: str | None) -> Thread:
    """Return the thread to export or wrap up: the named one, the calling session's, or the active one.

    It is first brought up to date and given a name.
    """
    import_kept(project)
    if project.caller and name is None:
        save_session(project, project.caller, "catch-up")
    thread = project.current_thread if name is None else names.named(project, name)
    if not thread or not (thread.snapshot_infos or thread.name):
        raise EarmarkError(
            "No thread is active here", way_out="Name one of those in `earmark list`, or pause first"
        )
    with project.writing():
        catch_up(project, thread)
        return names.ensure_name(project, thread)


def import_kept(project: Project) -> None:
    for name in load_settings(project).keep:
        from earmark.layouts.import_ import files_in, home_folder, import_files, warn_about_import

        layout = load_layout(name)
        try:
            files = files_in(layout, home_folder(project, layout, asked=False))
            warn_about_import(project, import_files(project, files))
        except EarmarkError as error:
            project.warn(str(error))


def plan_exports(
    project: Project, options: ExportOptions, *, always_kept: bool = True
) -> list[PlannedExport]:
    """List the requested layouts, then the kept ones. Without `always_kept`, a request replaces those."""
    kept = load_settings(project).keep
    requested = options.layouts
    if not requested and (options.path or options.as_json or (options.omitted and not kept)):
        requested = (DEFAULT_LAYOUT,)
    plan = [PlannedExport(name, options, asked=True) for name in requested]
    if always_kept or not requested:
        # With a path, the requested export goes elsewhere and the kept files still need theirs.
        others = [name for name in dict.fromkeys(kept) if options.path or name not in requested]
        plan += [PlannedExport(name, ExportOptions(omitted=options.omitted), asked=False) for name in others]
    return plan


def export_all(
    project: Project, thread: Thread, plan: list[PlannedExport], confirm: Confirm = cannot_ask
) -> "list[ExportResult]":
    """Write every layout of the plan. One that fails stops no other; the first failure is raised last."""
    results, errors = [], []
    for name, options, asked in plan:
        from earmark.layouts.export import export

        try:
            results.append(export(project, thread, load_layout(name), options, confirm=confirm, asked=asked))
        except EarmarkError as error:
            if asked or error.unsaved:
                errors.append(error)
            else:
                project.warn(f"Not keeping {name} current. {error}")
    for later_error in errors[1:]:
        project.warn(str(later_error))
    if errors:
        raise errors[0]
    return results


def _offer_suggested_layouts(project: Project, confirm: Confirm) -> None:
    suggested = [name for name, folder in SUGGESTED_BY.items() if (project.location.root / folder).is_dir()]
    if not suggested or project.is_dry_run or project.store.read_local_or_none(_OFFER_WAS_MADE, bool):
        return
    for name in suggested:
        offer_to_keep(project, [name], confirm, f"{load_layout(name).offer_reason} ")
    project.store.write_local(_OFFER_WAS_MADE, True)
