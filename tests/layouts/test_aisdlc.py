import os
import re
from datetime import UTC, datetime, timedelta

import pytest
from ruamel.yaml import YAML

from tests.support import git
from tests.transcripts import start

AISDLC = ("--layout", "aisdlc")
HISTORY = ".ai-workspace/context_history"
NEW = f"{HISTORY}/*_labels*.md"
TASKS = ".ai-workspace/tasks/active/ACTIVE_TASKS.md"
TEMPLATE = ".ai-workspace/templates/CONTEXT_SNAPSHOT_TEMPLATE.md"
CONFIG = ".ai-workspace/config/workspace_config.yml"
INDEX = f"{HISTORY}/.snapshot_index.yml"


@pytest.fixture
def workspace(project):
    (project.root / ".ai-workspace").mkdir()
    return project


def add_snapshots(project, count, *, days_old):
    now = datetime.now(UTC).astimezone()
    for number in range(count):
        at = now - timedelta(days=days_old, minutes=number + 1)
        project.write(f"{HISTORY}/{at:%Y%m%d_%H%M}_old.md", f"**Next Steps**:\n- Step {number}\n")


def test_without_a_workspace_it_fails_and_names_the_command(project):
    assert "/aisdlc-init" in project.pause("labels", *AISDLC, stopped="Printing", code=1).stderr
    assert project.files() == ["vat.py"]


def test_a_folder_that_cannot_be_made_fails_with_the_reason_and_the_snapshot(workspace):
    workspace.write(HISTORY, "a file")
    result = workspace.pause("labels", *AISDLC, stopped="Printing", code=1)
    assert (
        "Cannot write .ai-workspace/context_history/" in result.stderr
        and "**END OF SNAPSHOT**" in result.stdout
    )


def test_it_warns_and_goes_on_without_template_tasks_or_git(tmp_path, earmark):
    (tmp_path / "plain/.ai-workspace").mkdir(parents=True)
    result = earmark("-C", tmp_path / "plain", "pause", "labels", "-m", "Printing", *AISDLC)
    assert "no template, no task file, no git repository" in result.stderr
    text = next((tmp_path / "plain" / HISTORY).iterdir()).read_text(encoding="utf-8")
    assert "**Branch**: (not in git repo)" in text and "(Git not available)" in text


def test_a_snapshot_is_read_only_and_never_overwritten(workspace):
    for text in ("One", "Two", "Three"):
        workspace.pause("labels-and-" + "x" * 50, *AISDLC, stopped=text)
    paths = workspace.files(NEW)
    assert len(paths) == 3
    for path in paths:
        assert re.fullmatch(rf"{HISTORY}/\d{{8}}_\d{{4}}_labels_and[a-z0-9_]{{0,40}}\.md", path)
        assert not (workspace.root / path).stat().st_mode & 0o222


def test_the_task_file_is_read_at_a_pause_and_never_edited(project):
    before = project.has("aisdlc").read(TASKS)
    project.pause("labels", *AISDLC, stopped="Printing")
    assert (
        "**Total Active**: 3\n- In Progress: 1\n- Pending: 1\n- Blocked: 1\n\n"
        "### Tasks In Progress\n\n- Task #7: Refund to the original card | REQ-PAY-001, REQ-PAY-004\n\n"
        "### Tasks Pending\n\n- Task #9: Refund e-mail\n\n"
        "### Tasks Blocked\n\n"
        "- Task #8: Partial refunds | REQ-PAY-002 | Blocker: the gateway's sandbox is down\n"
    ) in project.read(NEW)
    assert project.read(TASKS) == before


def test_tasks_follow_their_file(project):
    project.has("aisdlc").pause("labels", stopped="Printing")
    project.edit(TASKS, "in_progress (since Monday)", "Complete")
    project.edit(TASKS, "| 9 | Refund e-mail | Not Started |\n", "")
    project.edit(TASKS, "**Status**: Blocked", "**Status**: In Progress")
    project.write(
        ".ai-workspace/codex/tasks/active/ACTIVE_TASKS.md", "## Task #8: Its own\n**Status**: Pending\n"
    )
    project.pause("labels", stopped="Printed")
    assert {
        task.text: (task.status, "blocked_by" in task.details) for task in project.items("labels", "task")
    } == {
        "Task #7: Refund to the original card": ("done", False),
        "Task #8: Partial refunds": ("in-progress", False),
        "Task #9: Refund e-mail": ("done", False),
        "codex: Task #8: Its own": ("not-started", False),
    }


def test_tasks_that_another_branch_lacks_or_numbers_otherwise_stay_as_they_are(project):
    def statuses():
        return {task.text: task.status for task in project.items("labels", "task")}

    text = project.has("aisdlc").read(TASKS)
    project.pause("labels", stopped="Printing")
    before = statuses()
    git(project.root, "checkout", "-qb", "hotfix")
    project.write(TASKS, "## Task #7: Fix the login\n**Status**: Pending\n")
    for stopped in ("Switched", "Still here"):
        project.pause("labels", stopped=stopped)
    assert statuses() == before | {"hotfix: Task #7: Fix the login": "not-started"}

    git(project.root, "checkout", "-q", "-")
    project.write(TASKS, text.replace("| 9 | Refund e-mail | Not Started |\n", ""))
    project.pause("labels", stopped="Back")
    assert [text for text, status in statuses().items() if status == "done"] == ["Task #9: Refund e-mail"]


def test_a_note_overrides_an_older_task_file(project):
    project.has("aisdlc").pause("labels", stopped="Printing")
    project.pause("labels", tasks=[{"text": "Task #9: Refund e-mail", "status": "done"}])
    assert [task.status for task in project.items("labels", "task") if "#9" in task.text] == ["done"]


def test_a_snapshot_gathers_the_session_git_and_the_settings(workspace):
    workspace.write(CONFIG, "project:\n  name: Depot\n")
    workspace.write("vat.py", "RATE = 9\n")
    git(workspace.root, "add", workspace.write("staged.py", ""))
    for number in range(4):
        workspace.write(f".ai-workspace/tasks/finished/2026010{number}_1200_task.md", "")
    session = start("claude", workspace.root).prompt("Print labels.")
    for number in range(12):
        session.run(f"lp label{number}.zpl", "ok", 0)
    session.reply("They print.")
    workspace.run("pause", "labels", *AISDLC)
    text = workspace.read(NEW)
    assert re.findall(r"lp label(\d+)", text) == [str(number) for number in range(2, 12)]
    assert re.findall(r"2026010(\d)_1200_task", text.split("Recent Finished")[1]) == ["3", "2", "1"]
    for part in (
        "**Project**: Depot",
        "**Branch**: main",
        "**Modified Files**:\n- vat.py",
        "**Staged Files**:\n- staged.py",
        "Start the shop",
    ):
        assert part in text


def test_our_template_keeps_every_section_when_it_is_empty(workspace):
    workspace.pause("labels", *AISDLC, stopped="Printing")
    text = workspace.read(NEW)
    assert re.match(r"# Context Snapshot - \d{4}-\d\d-\d\d \d\d:\d\d:\d\d\n", text) and text.endswith(
        "---\n\n**END OF SNAPSHOT**\n"
    )
    assert re.findall(r"---\n\n## (.+)", text) == [
        *("Active Tasks Summary", "Current Work Context", "Conversation State Markers", "File Changes"),
        *("Recovery Guidance", "Metadata", "Related Files"),
    ]
    assert "{" not in text


def test_the_projects_template_gets_every_variable_or_its_fallback(workspace):
    expected = {
        **dict.fromkeys(("TOTAL_ACTIVE_COUNT", "IN_PROGRESS_COUNT", "PENDING_COUNT", "BLOCKED_COUNT"), "0"),
        **dict.fromkeys(("FILES_MODIFIED_COUNT", "COMMIT_COUNT"), "0"),
        **dict.fromkeys(
            ("IN_PROGRESS_TASKS_TABLE", "PENDING_TASKS_TABLE", "BLOCKED_TASKS_TABLE"), r"\(None\)"
        ),
        **dict.fromkeys(("MESSAGE_COUNT", "SESSION_DURATION", "COMMAND_COUNT"), "Unknown"),
        **dict.fromkeys(("PREVIOUS_SNAPSHOT_ID", "TESTS_RUN_SUMMARY"), "None"),
        "RECENT_FINISHED_TASKS_LIST": r"\(None\)",
        "TIMESTAMP": r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d",
        "YYYY-MM-DD": workspace.today,
        "HH:MM:SS": r"\d\d:\d\d:\d\d",
        "HH:MM": r"\d\d:\d\d",
        "HH-MM-SS": r"\d\d-\d\d-\d\d",
        "SNAPSHOT_ID": r"\d{8}_\d{4}_labels",
        "NEXT_SNAPSHOT_ID": r"None \(latest\)",
        "PROJECT_NAME": "shop",
        "SOLUTION_NAME": "unknown_solution",
        "RETENTION_DAYS": "30",
        "CURRENT_WORK_DESCRIPTION": r"\(No active work detected\)",
        "RECENT_ACTIVITIES_LIST": r"\(No recent activities\)",
        "NEXT_STEPS_LIST": r"\(No next steps defined\)",
        "DECISIONS_LIST": r"\(No decisions recorded\)",
        "QUESTIONS_LIST": r"\(No open questions\)",
        "BLOCKERS_LIST": r"- Waiting for \{TIMESTAMP\}",
        "COMMAND_HISTORY": r"\(No commands tracked\)",
        "MODIFIED_FILES_LIST": r"\(No modified files\)",
        "STAGED_FILES_LIST": r"\(No staged files\)",
        "WORK_SUMMARY": "continuing previous work",
        "OPEN_QUESTIONS_SUMMARY": r"No open questions\.",
        "NOT_A_VARIABLE": r"\{NOT_A_VARIABLE\}",
    }
    workspace.write(TEMPLATE, "\n".join(f"{name} = {{{name}}}" for name in expected))
    workspace.pause("labels", *AISDLC, blockers=["Waiting for {TIMESTAMP}"])
    values = dict(line.split(" = ") for line in workspace.read(NEW).splitlines())
    assert [name for name, pattern in expected.items() if not re.fullmatch(pattern, values[name])] == []


def test_the_previous_snapshot_is_one_that_is_named_as_a_snapshot(project):
    project.has("aisdlc").write("docs/design/depot/design.md", "")
    project.write(TEMPLATE, "{PREVIOUS_SNAPSHOT_ID} {SOLUTION_NAME}")
    project.pause("labels", *AISDLC, stopped="Printing")
    assert project.read(NEW) == "20260112_0940_refunds depot\n"
    assert not any("SUMMARY" in file["path"] for file in project.run.json("import")["files"])


@pytest.mark.parametrize("start", ["", "# Ours\n", "# Ours\nsnapshots: []\n"])
def test_an_index_that_exists_is_chained(workspace, start):
    workspace.write(INDEX, start)
    workspace.pause("labels", *AISDLC, tasks=["Print"])
    workspace.pause("labels", *AISDLC, tasks=["Cut"])
    index = YAML().load(workspace.read(INDEX))
    first, second = index["snapshots"] if "snapshots" in start else index
    assert re.fullmatch(r"snapshot-\d{4}(-\d\d){5}", first["id"]) and datetime.fromisoformat(
        first["timestamp"]
    )
    assert (first["prev"], first["next"], second["prev"]) == (None, second["id"], first["id"])
    assert (second["tasks_count"], second["archived"], "files_changed" in second) == (2, False, True)
    assert workspace.read(INDEX).startswith(start[:6])


def test_a_broken_index_is_left_as_it_is(workspace):
    workspace.write(INDEX, "- [unclosed\n")
    assert "Leaving" in workspace.pause("labels", *AISDLC, stopped="Printing").stderr
    assert workspace.read(INDEX) == "- [unclosed\n" and workspace.files(NEW)


def test_the_report_counts_what_the_snapshot_holds(project):
    project.has("aisdlc").write("vat.py", "RATE = 9\n")
    result = project.pause("labels", *AISDLC, decisions=["ZPL"], questions=["Colour?"])
    for part in (
        "_labels.md",
        "1 decision",
        "1 question",
        "3 tasks (",
        "1 blocked",
        "1 modified file",
        "2 active and 0 archived",
        "earmark resume 20",
    ):
        assert part in result.output


@pytest.mark.parametrize(
    ("count", "days_old", "config", "left", "said"),
    [
        (3, 1, "", 4, ""),
        (3, 40, "", 4, "would move 3"),
        (3, 40, "context_snapshots:\n  retention_days: 60\nlogs:\n  retention_days: 1", 4, ""),
        (3, 40, "auto_archive: true", 1, "Moved 3"),
        (55, 1, "", 56, "would move 6"),
        (100, 1, "", 50, "Moved 51"),
    ],
)
def test_archiving_is_suggested_and_then_done(workspace, count, days_old, config, left, said):
    workspace.write(CONFIG, config)
    add_snapshots(workspace, count, days_old=days_old)
    result = workspace.pause("labels", *AISDLC, stopped="Printing")
    assert (
        len(workspace.files(f"{HISTORY}/*.md")) == left
        and len(workspace.files(f"{HISTORY}/**/*.md")) == count + 1
    )
    assert said in result.stderr if said else "would move" not in result.stderr


def test_archive_flags_in_the_store_and_moves_files_and_both_still_resume(project):
    project.has("aisdlc").write(INDEX, "- id: snapshot-2026-01-12-09-40-21\n  archived: false\n")
    project.run("import")
    project.run("note", "rule", "Be brief", "--thread", "refunds")
    before = project.contents(), project.contents(store=True)
    assert "Would archive 2 snapshots" in project.run("archive", "--dry-run").stdout
    assert (project.contents(), project.contents(store=True)) == before
    assert project.run.json("archive")["snapshots"] == 2
    assert project.files(f"{HISTORY}/archive/**/*") == [f"{HISTORY}/archive/2026-01/20260112_0940_refunds.md"]
    assert "archived: true" in project.read(INDEX)
    assert len(project.thread("refunds").archived) == 2 and len(project.thread("refunds").snapshot_infos) == 3
    again = project.run.json("archive")
    assert (again["days"], again["snapshots"], again["moved"]) == (30, 0, [])
    assert project.run.json("import")["items"] == 0
    assert "gateway's timeout" in project.run("resume", "20260112_0940_refunds").stdout


def test_a_snapshot_is_restored_by_its_id(project):
    project.has("aisdlc").run("import")
    project.pause("refunds", stopped="Much later", next=["Something else"])
    brief = project.run("resume", "20260112_0940_refunds").stdout
    for part in (
        "branch main",
        "Task #7",
        "Sending refunds",
        "500 euros",
        "pay/refund.py (modified)",
        "gateway's timeout",
    ):
        assert part in brief
    assert "Much later" not in brief


def test_without_a_conversation_the_tasks_are_still_saved(project):
    project.has("aisdlc").run("import")
    os.remove(project.root / HISTORY / "20260112_0940_refunds.md")
    project.run("pause", *AISDLC, "refunds")
    assert "Task #9" in project.read(f"{HISTORY}/2*")


def test_a_folder_that_the_user_chose_needs_no_workspace(project, tmp_path):
    project.pause("labels", *AISDLC, "--path", tmp_path / "out", stopped="Printing")
    assert len(list((tmp_path / "out" / HISTORY).iterdir())) == 1
