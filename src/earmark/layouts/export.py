"""Write a thread as a layout's files."""

import os
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from msgspec.structs import replace

from earmark.layouts.base import Layout
from earmark.layouts.export_data import build_export_data, data_digest
from earmark.layouts.folder import folder_at
from earmark.layouts.import_ import LayoutFile, home_folder, import_files, warn_about_import
from earmark.layouts.merge import match_key
from earmark.layouts.model import ExportData, Form, OutputFile
from earmark.layouts.parse import parse_file
from earmark.layouts.results import ExportResult
from earmark.layouts.settings import NO_OPTIONS, Confirm, ExportOptions, cannot_ask
from earmark.layouts.tracked import (
    TrackedFile,
    TrackedFiles,
    Version,
    digest,
    fingerprint,
    relative_path,
    state_lines,
)
from earmark.model.errors import EarmarkError
from earmark.model.threads import Thread
from earmark.project import Project

Adjust = Callable[[ExportData], ExportData]


def export(
    project: Project,
    thread: Thread,
    layout: Layout,
    options: ExportOptions = NO_OPTIONS,
    *,
    confirm: Confirm = cannot_ask,
    asked: bool = True,
    form: Form = "pause",
    adjust: Adjust = lambda data: data,
) -> ExportResult:
    """Export a thread. `asked` is false when only the project's settings want it."""
    job = _Export(project, thread, layout, options, asked, form, adjust)
    # Ask before locking the store: an answer may take long.
    if not project.is_dry_run and not job.is_confirmed(confirm):
        return ExportResult(layout=layout.name, thread=thread.name, declined=True)
    with project.writing():
        return job.run()


class _Export:
    def __init__(
        self,
        project: Project,
        thread: Thread,
        layout: Layout,
        options: ExportOptions,
        asked: bool,
        form: Form,
        adjust: Adjust,
    ) -> None:
        self.project, self.thread, self.layout = project, thread, layout
        self.options, self.asked, self.form, self.adjust = options, asked, form, adjust
        self.single_file: Path | None = None
        if file := options.file:
            self.single_file = Path(os.path.realpath(file.parent), file.name)
            self.target = folder_at(project, file.parent)
        elif options.path:
            self.target = folder_at(project, options.path)
        else:
            self.target = home_folder(project, layout, asked=asked)

    def is_confirmed(self, confirm: Confirm) -> bool:
        file = self.single_file
        if not file:
            return self.form != "pause" or self.layout.confirm_export(self.thread, self.target, confirm)
        if not os.path.lexists(file) or self._up_to_date_file(*self._load()):
            return True
        answer = confirm(f"Overwrite {file}?")
        if answer is None:
            raise EarmarkError(
                f"{file} exists", way_out="Add --yes to overwrite it, or choose another --path"
            )
        return answer

    def run(self) -> ExportResult:
        self._import_edits()
        data, tracked = self._load()
        if not (data.items or data.hold or data.queue or self.layout.exports_empty_threads):
            return ExportResult(layout=self.layout.name, thread=data.name)
        if path := self._up_to_date_file(data, tracked):
            data = replace(data, now=tracked[path].at.astimezone())
            existing = OutputFile(path, self.target.read(path) or "")
            return self._finish(data, existing, file_count=len(tracked), written=False)

        if self.single_file:
            # A single file uses the project's numbering and template.
            outputs = [replace(self.layout.render(data, folder_at(self.project))[0], path=self.single_file)]
        else:
            outputs = self.layout.render(data, self.target)
            if self._import_before_overwriting(outputs):
                data, tracked = self._load()
                outputs = self.layout.render(data, self.target)
        if not self.project.is_dry_run:
            # Track first: an untracked file would be imported as somebody else's.
            self._track(data, outputs)
            for output in outputs:
                self.target.write(output.path, output.text, read_only=output.read_only)
        file_count = len({outputs[0].path, *tracked})
        return self._finish(data, outputs[0], file_count=file_count, written=not self.project.is_dry_run)

    def _load(self) -> tuple[ExportData, dict[Path, TrackedFile]]:
        """Return the thread's data, and the files at the target that already hold the thread."""
        project, options = self.project, self.options
        thread = project.threads.by_id(self.thread.id)
        everywhere = TrackedFiles(project).select(self.layout.name, thread)
        tracked = {path: entry for path, entry in everywhere.items() if self._is_at_target(path)}
        earlier = {} if self.single_file else tracked
        data = build_export_data(project, thread, earlier, form=self.form, omitted=options.omitted)
        data = replace(data, as_json=options.as_json, has_custom_path=bool(options.path))
        return self.adjust(self.layout.extend_data(project, thread, data)), tracked

    def _is_at_target(self, path: Path) -> bool:
        matches = path == self.single_file if self.single_file else path.is_relative_to(self.target.root)
        return matches and path.exists()

    def _up_to_date_file(self, data: ExportData, tracked: dict[Path, TrackedFile]) -> Path | None:
        """Return the main file of the last export, if that had the same data and its files are unchanged."""
        same_form = [
            path for path, entry in tracked.items() if _base_form(entry.form) == _base_form(data.form)
        ]
        if not same_form:
            return None
        last = tracked[same_form[-1]]
        if last.data_digest != data_digest(data):
            return None
        paths = [path for path in same_form if tracked[path].at == last.at]
        is_unchanged = all(digest(self.target.read(path)) == tracked[path].latest.digest for path in paths)
        return paths[0] if is_unchanged and len(paths) == tracked[paths[0]].file_count else None

    def _import_edits(self) -> None:
        if self.single_file:
            paths = [self.single_file] if self.single_file.exists() else []
        else:
            paths = self.layout.find(self.target)
        files = [LayoutFile(self.layout, self.target, path) for path in paths]
        warn_about_import(self.project, import_files(self.project, files, only_tracked=self.asked))

    def _import_before_overwriting(self, outputs: list[OutputFile]) -> bool:
        """Import the files that are in the way, and return whether there were any."""
        files = [
            LayoutFile(self.layout, self.target, one.path) for one in outputs if os.path.lexists(one.path)
        ]
        if not files:
            return False
        results = import_files(self.project, files, into=self.thread)
        if error := next((result.exception() for result in results if result.error), None):
            cause = f"Not replacing what cannot be read. {error.cause}"
            raise EarmarkError(cause, way_out=error.way_out, unsaved=outputs[0].text)
        warn_about_import(self.project, results)
        return True

    def _track(self, data: ExportData, outputs: list[OutputFile]) -> None:
        """Record each file, as its layout parses it, as the base of its next merge."""
        tracked, infos = TrackedFiles(self.project), self.project.threads.by_id(self.thread.id).snapshot_infos
        id_by_key = {match_key(item): item.id for item in data.superseded + data.items}
        for output in outputs:
            parsed = parse_file(self.layout, output.path, output.text, data.now)
            lines = {fingerprint(item): id_by_key.get(match_key(item), "") for item in parsed.items}
            versions = [
                Version(digest(output.text), digest(parsed.saved_at_text), lines | state_lines(parsed))
            ]
            if old := tracked.get(output.path):
                on_disk = digest(self.target.read_optional(output.path))
                versions += [version for version in old.versions if version.digest == on_disk][:1]
            entry = TrackedFile(
                layout=self.layout.name,
                thread=self.thread.id,
                at=data.now,
                versions=versions,
                form=data.form,
                key=parsed.key,
                parent_key=parsed.parent_key,
                snapshot=infos[-1].id if infos else "",
                data_digest=data_digest(data),
                file_count=len(outputs),
            )
            tracked.put(output.path, entry)
        try:
            tracked.save()
        except OSError as error:
            cause = f"Cannot write to {self.project.store.path}: {error.strerror}"
            raise EarmarkError(cause, way_out="Fix that and run it again", unsaved=outputs[0].text) from error

    def _finish(self, data: ExportData, main: OutputFile, *, file_count: int, written: bool) -> ExportResult:
        """Update the layout's index, and return the result."""
        project, path = self.project, main.path
        if not self.single_file and not project.is_dry_run:
            path = self.layout.update_index(data, self.target, path)
            if path != main.path:
                TrackedFiles(project).save_moves({main.path: path})
                project.warn(
                    f"{data.name} is {data.status}, so its file is now {relative_path(project, path)}"
                )
            for warning in self.layout.check(self.target):
                project.warn(warning)
        return ExportResult(
            layout=self.layout.name,
            thread=data.name,
            path=path,
            text=main.text,
            written=written,
            counts=_count_items(data),
            left_out=main.left_out,
            file_count=file_count,
        )


def _base_form(form: Form) -> Form:
    return "pause" if form == "auto-finalize" else form


def _count_items(data: ExportData) -> dict[str, int]:
    items = data.superseded + data.items
    counts = Counter(str(item.kind) for item in items)
    counts.update(f"task {item.status}" for item in data.items if item.kind == "task")
    counts.update(f"decision {level}" for item in items if (level := item.details.get("confidence")))
    if data.git:
        counts["modified file"] = len(data.git.modified)
        counts["staged file"] = len(data.git.staged)
    return {name: count for name, count in counts.items() if count}
