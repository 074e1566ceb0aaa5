"""What pause, resume, list and the hooks do for layouts. A project that has none loads none."""

from pathlib import PurePath
from typing import TYPE_CHECKING

from earmark.layouts import layout, present
from earmark.layouts.export_options import Shape
from earmark.layouts.settings import Confirm, how_to_keep, keep_current, nobody, settings_of
from earmark.model.errors import EarmarkError
from earmark.model.threads import Thread
from earmark.project import Project

if TYPE_CHECKING:
    from earmark.layouts.outcome import Exported

_OFFERED = "vault-offered"
_INDEXES = ("_active.md", "INDEX.md", "index.md", ".snapshot_index.yml")


def after_pause(
    project: Project, thread: Thread, shape: Shape | None = None, confirm: Confirm = nobody
) -> "list[Exported]":
    """Read the task file, and write the layouts that were asked for and those that are kept current."""
    shape = shape or Shape()
    read_task_files(project, thread)
    if not shape.layouts:
        _offer_in_vault(project, confirm)
    try:
        return write_layouts(project, thread, shape, confirm, kept=True)
    except EarmarkError as error:
        cause = f"The pause is saved, but its file is not. {error.cause}"
        raise EarmarkError(cause, way_out=error.way_out, unsaved=error.unsaved) from error


def layouts_for(project: Project, shape: Shape) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Those asked for, and the others that are kept current. The shaping flags alone mean SuperCodex."""
    kept = settings_of(project).keep
    needs_one = shape.path or shape.as_json or (shape.omitted and not kept)
    asked = shape.layouts or (("supercodex",) if needs_one else ())
    return asked, tuple(name for name in dict.fromkeys(kept) if shape.path or name not in asked)


def write_layouts(
    project: Project, thread: Thread, shape: Shape, confirm: Confirm, *, kept: bool, but: str = ""
) -> "list[Exported]":
    """Without `kept`, those kept current only if none was asked for. One that fails costs no other."""
    asked, others = layouts_for(project, shape)
    wanted = [(name, shape, True) for name in asked]
    wanted += [(name, Shape(omitted=shape.omitted), False) for name in others if kept or not asked]
    results, failures = [], []
    for name, its_shape, is_asked in (one for one in wanted if one[0] != but):
        from earmark.layouts.export import export

        try:
            if name == "aisdlc" and not kept:
                read_task_files(project, thread)
            results.append(export(project, thread, name, its_shape, confirm=confirm, asked=is_asked))
        except EarmarkError as error:
            if is_asked or error.unsaved:
                failures.append(error)
            else:
                project.warn(f"Not keeping {name} current. {error}")
    for failure in failures[1:]:
        project.warn(str(failure))
    if failures:
        raise failures[0]
    return results


def before_resume(project: Project, wanted: str | None) -> str | None:
    """Absorb the kept layouts' files. Returns what to resume: a file's name stands for its snapshot."""
    try:
        absorb_kept(project)
    except OSError as error:
        project.warn(
            f"Not taking in the layouts' files: cannot write to {project.store.path} ({error.strerror})"
        )
    if not wanted or project.threads.called(wanted):
        return wanted
    from earmark.layouts.tracked import Ledger

    for path, known in reversed(Ledger(project).files()):
        if PurePath(wanted).name in (path.name, path.stem):
            thread = project.threads.by_id(known.thread)
            later = [head for head in thread.heads if head.id > known.snapshot and head.trigger != "import"]
            is_last = not later and Ledger(project).files(thread=thread)[-1][0] == path
            return thread.name if is_last or not known.snapshot else known.snapshot
    return wanted


def after_resume(project: Project, thread: Thread) -> None:
    """Let colleagues' tools see which thread is active, and that it is no longer held."""
    kept = settings_of(project).keep
    try:
        if "onebrain" in kept:
            from earmark.layouts.checkpoints import follow_resume

            follow_resume(project, thread)
        if "ei" in kept:
            from earmark.layouts.export import export
            from earmark.layouts.tracked import Ledger

            if Ledger(project).files("ei", thread):
                export(project, thread, "ei", asked=False)
    except EarmarkError as error:
        project.warn(str(error))


def after_checkpoint(project: Project, thread: Thread, *, ended: bool = False) -> None:
    """For a hook that has saved the calling session; `ended` at its end or at a compaction."""
    if "onebrain" in settings_of(project).keep:
        from earmark.layouts.checkpoints import write_checkpoint

        write_checkpoint(project, thread, ended=ended)


def notices(project: Project) -> list[str]:
    """For `list`: the layouts that are here but not imported, and what is amiss in the others."""
    if not (found := present(project.location.root)):
        return []
    from earmark.layouts.sources import folder_at
    from earmark.layouts.tracked import Ledger

    ledger, folder, lines = Ledger(project), folder_at(project), []
    for name in found:
        try:
            new = sum(not ledger.get(path) for path in layout(name).find(folder))
            count = f"{new:,} {name} file{' is' if new == 1 else 's are'}"
            lines += (
                [f"{count} here but not imported: run `earmark import`"]
                if new
                else layout(name).review(folder)
            )
        except EarmarkError as error:
            lines.append(str(error))
    return lines


def own_files(project: Project) -> set[str]:
    """The layout files that earmark follows, with their indexes: a change to these is no news."""
    if not present(project.location.root):
        return set()
    from earmark.layouts.tracked import Ledger, origin_of

    paths = {path for path, _ in Ledger(project).files()}
    folders = {path.parent.parent if path.parent.name == "done" else path.parent for path in paths}
    paths |= {folder / name for folder in folders - {project.location.root} for name in _INDEXES}
    return {origin_of(project, path) for path in paths}


def absorb_kept(project: Project) -> None:
    for name in settings_of(project).keep:
        from earmark.layouts.absorbing import File, absorb
        from earmark.layouts.export import tell
        from earmark.layouts.sources import home_of

        try:
            home = home_of(project, name, asked=False)
            tell(project, absorb(project, (File(name, home, path) for path in layout(name).find(home))))
        except EarmarkError as error:
            project.warn(str(error))


def read_task_files(project: Project, thread: Thread) -> None:
    if (project.location.root / ".ai-workspace").is_dir():
        from earmark.layouts.aisdlc.tasks import task_files
        from earmark.layouts.sources import folder_at
        from earmark.layouts.tasks import absorb_tasks

        folder = folder_at(project)
        absorb_tasks(project, folder, task_files(folder), thread.name)


def offer_to_keep(project: Project, names: list[str], confirm: Confirm, reason: str = "") -> None:
    if new := [name for name in names if name not in settings_of(project).keep]:
        offer = f"keep the {', '.join(new)} files current at every pause"
        answer = confirm(f"{reason}Should earmark {offer}?")
        if answer:
            keep_current(project, new)
        elif answer is None:
            project.warn(f"{reason}earmark can {offer}. {how_to_keep(new)}")


def _offer_in_vault(project: Project, confirm: Confirm) -> None:
    is_vault = (project.location.root / ".obsidian").is_dir()
    if is_vault and not project.is_dry_run and not project.store.read_local_or_none(_OFFERED, bool):
        offer_to_keep(
            project, ["onebrain"], confirm, "Obsidian hides the folder in which pauses are stored. "
        )
        project.store.write_local(_OFFERED, True)
