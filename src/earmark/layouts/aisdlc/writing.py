"""Fill in the snapshot template: the project's, or else ours."""

import re
from collections.abc import Iterable
from pathlib import Path

from msgspec.structs import replace

from earmark.layouts.aisdlc.history import HISTORY, WORKSPACE, settings, snapshots
from earmark.layouts.aisdlc.tasks import REQUIREMENT, task_files
from earmark.layouts.folder import Folder, free_name
from earmark.layouts.formats.fitting import condense, of_kind
from earmark.layouts.formats.lines import join, write_line
from earmark.layouts.formats.sections import bullet_list, bullets, footer, join_blocks, paragraphs
from earmark.layouts.model import ExportData, OutputFile
from earmark.model.errors import EarmarkError
from earmark.model.items import Item, ItemContent
from earmark.model.limits import FILE_BYTES, refuse_above
from earmark.model.records import GitState
from earmark.model.text import one_line
from earmark.model.threads import slug
from earmark.model.times import time_left

_TEMPLATE = f"{WORKSPACE}/templates/CONTEXT_SNAPSHOT_TEMPLATE.md"
_VARIABLE = re.compile(r"\{([A-Z][A-Z_:-]{1,40})\}")
_END = "**END OF SNAPSHOT**"
_MAX_ACTIVITIES = 50
_MAX_COMMANDS = 10
_FALLBACKS = {
    **dict.fromkeys(("IN_PROGRESS_TASKS_TABLE", "PENDING_TASKS_TABLE", "BLOCKED_TASKS_TABLE"), "(None)"),
    **dict.fromkeys(("RECENT_FINISHED_TASKS_LIST", "ESSENTIAL_READING"), "(None)"),
    **dict.fromkeys(("MESSAGE_COUNT", "SESSION_DURATION", "COMMAND_COUNT"), "Unknown"),
    **dict.fromkeys(("PREVIOUS_SNAPSHOT_ID", "TESTS_RUN_SUMMARY"), "None"),
    "NEXT_SNAPSHOT_ID": "None (latest)",
    "PROJECT_NAME": "Unknown Project",
    "GIT_BRANCH": "(not in git repo)",
    "GIT_STATUS_OUTPUT": "(Git not available)",
    "SOLUTION_NAME": "unknown_solution",
    "CURRENT_WORK_DESCRIPTION": "(No active work detected)",
    "RECENT_ACTIVITIES_LIST": "(No recent activities)",
    "NEXT_STEPS_LIST": "(No next steps defined)",
    "DECISIONS_LIST": "(No decisions recorded)",
    "QUESTIONS_LIST": "(No open questions)",
    "BLOCKERS_LIST": "(No blockers)",
    "COMMAND_HISTORY": "(No commands tracked)",
    "MODIFIED_FILES_LIST": "(No modified files)",
    "STAGED_FILES_LIST": "(No staged files)",
    "UNTRACKED_FILES_LIST": "(No untracked files)",
    "WORK_SUMMARY": "continuing previous work",
    "OPEN_QUESTIONS_SUMMARY": "No open questions.",
}


def render(data: ExportData, folder: Folder) -> list[OutputFile]:
    if not (data.has_custom_path or (folder.root / WORKSPACE).is_dir()):
        raise EarmarkError(
            f"There is no AI SDLC workspace in {folder.root}",
            way_out=f"Run /aisdlc-init, or make {WORKSPACE}/",
        )
    custom = folder.read_optional(folder.root / _TEMPLATE)
    inputs = {"template": custom.strip(), "task file": task_files(folder), "git repository": data.git}
    if missing := [name for name, there in inputs.items() if not there]:
        folder.warn(f"Writing the AI SDLC snapshot with no {', no '.join(missing)} from this project")
    template = (
        custom if custom.strip() else Path(__file__).with_name("template.md").read_text(encoding="utf-8")
    )

    label = slug(data.name, words=50, length=46).replace("-", "_") or "context_snapshot"
    stem = f"{data.now:%Y%m%d_%H%M}_{label}"
    path = free_name(stem + "_{}.md", folder.root / HISTORY / f"{stem}.md", first=2)
    activities = [item for item in of_kind(data.items, "task") if item.status == "done"]
    activities += of_kind(data.items, "file", "report", "remark")
    left_out = max(0, len(activities) - _MAX_ACTIVITIES)
    given = {"SNAPSHOT_ID": path.stem, "TEMPLATE": f"`{_TEMPLATE}`" if template == custom else "built in"}
    given |= (
        _work_values(data, activities[left_out:])
        | _task_values(data)
        | _git_values(data)
        | _project_values(data, folder)
    )
    values = _FALLBACKS | {name: value for name, value in given.items() if value}
    size = sum(len(values.get(name, "")) for name in _VARIABLE.findall(template))
    refuse_above(FILE_BYTES, size, "The filled-in template")
    text = _VARIABLE.sub(lambda variable: values.get(variable[1], variable[0]), template).rstrip()

    label_in_name = path.stem.split("_", 2)[2].replace("_", "-")
    marks = footer(data, left_out, named=label_in_name == data.name)
    text = join_blocks(text.removesuffix(_END).rstrip(), marks, _END if text.endswith(_END) else "")
    return [OutputFile(path, text + "\n", read_only=True, left_out=left_out)]


def _work_values(data: ExportData, activities: list[Item]) -> dict[str, str]:
    items, session = data.items, data.session
    commands: list[ItemContent] = [*of_kind(items, "command")]
    commands += (ItemContent("command", one_line(line, 300)) for line in data.commands)
    focus = condense(items, "goal", 1) or condense(items, "stopped", 1)
    values = {
        "CURRENT_WORK_DESCRIPTION": paragraphs(of_kind(items, "stopped", "goal", "summary"), "stopped"),
        "RECENT_ACTIVITIES_LIST": bullet_list(
            activities + of_kind(items, "discovery", "dead_end", "environment"), "report"
        ),
        "NEXT_STEPS_LIST": bullet_list(of_kind(items, "next"), "next"),
        "DECISIONS_LIST": bullet_list(of_kind(items, "decision", "rule"), "decision"),
        "QUESTIONS_LIST": bullet_list(of_kind(items, "question"), "question"),
        "BLOCKERS_LIST": bullet_list(of_kind(items, "blocker"), "blocker"),
        "COMMAND_HISTORY": "\n".join(write_line(item, "command") for item in commands[-_MAX_COMMANDS:]),
        "WORK_SUMMARY": paragraphs(focus, focus[0].kind) if focus else "",
        "OPEN_QUESTIONS_SUMMARY": paragraphs(condense(items, "question", 3), "question"),
        "TESTS_RUN_SUMMARY": one_line(data.tests),
    }
    if session:
        values |= {
            "MESSAGE_COUNT": str(session.prompts + session.replies),
            "COMMAND_COUNT": str(len(data.commands)),
        }
        if session.started and session.updated:
            values["SESSION_DURATION"] = time_left(session.updated - session.started)
    return values


def _task_values(data: ExportData) -> dict[str, str]:
    tasks = [item for item in of_kind(data.items, "task") if item.status != "done"]
    values = {"TOTAL_ACTIVE_COUNT": str(len(tasks))}
    groups: dict[str, list[Item]] = {"IN_PROGRESS": [], "PENDING": [], "BLOCKED": []}
    for task in tasks:
        groups[{"in-progress": "IN_PROGRESS", "blocked": "BLOCKED"}.get(task.status, "PENDING")].append(task)
    for name, group in groups.items():
        values |= {f"{name}_COUNT": str(len(group)), f"{name}_TASKS_TABLE": bullets(map(_task_line, group))}
    return values


def _task_line(task: Item) -> str:
    requirements = [tag for tag in task.tags if REQUIREMENT.fullmatch(tag)]
    rest = replace(task, tags=tuple(tag for tag in task.tags if not REQUIREMENT.fullmatch(tag)))
    title, blocker = write_line(rest, "task", shown=("status", "blocked by")), task.details.get("blocked_by")
    return join(filter(None, [title, ", ".join(requirements), blocker and f"Blocker: {blocker}"]), " | ")


def _git_values(data: ExportData) -> dict[str, str]:
    git = data.git or GitState()
    lists = {"MODIFIED": git.modified, "STAGED": git.staged, "UNTRACKED": git.untracked}
    values = {f"{name}_FILES_LIST": _paths(paths) for name, paths in lists.items()}
    status = [f"{name.lower()}: {one_line(path)}" for name, paths in lists.items() for path in paths]
    log = [f"{commit.hash[:7]} {one_line(commit.subject)}" for commit in git.commits[:5]]
    if data.git:
        values["GIT_STATUS_OUTPUT"] = join_blocks("\n".join(status) or "(clean working tree)", "\n".join(log))
        values["GIT_BRANCH"] = one_line(git.branch) or "(no branch)"
    return values | {"FILES_MODIFIED_COUNT": str(len(git.modified)), "COMMIT_COUNT": str(data.commits)}


def _project_values(data: ExportData, folder: Folder) -> dict[str, str]:
    config, now = settings(folder), data.now
    finished = folder.files(folder.root / WORKSPACE / "tasks/finished", re.compile(r".+\.md"))
    designs = sorted(path.name for path in folder.root.glob("docs/design/*/") if folder.contains(path))
    return {
        "TIMESTAMP": f"{now:%Y-%m-%d %H:%M:%S}",
        "YYYY-MM-DD": f"{now:%Y-%m-%d}",
        "HH:MM:SS": f"{now:%H:%M:%S}",
        "HH:MM": f"{now:%H:%M}",
        "HH-MM-SS": f"{now:%H-%M-%S}",
        "THREAD": data.name,
        "PROJECT_NAME": config.project or one_line(folder.root.name),
        "RETENTION_DAYS": str(config.retention_days),
        "SOLUTION_NAME": one_line(designs[0]) if designs else "",
        "PREVIOUS_SNAPSHOT_ID": "".join(one_line(path.stem) for path in snapshots(folder)[-1:]),
        "ESSENTIAL_READING": _paths(map(folder.relative, task_files(folder))),
        "RECENT_FINISHED_TASKS_LIST": _paths(path.name for path in reversed(finished[-3:])),
    }


def _paths(paths: Iterable[str]) -> str:
    return bullet_list((ItemContent("file", path) for path in paths), "file")
