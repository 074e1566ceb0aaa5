import json
import re
from datetime import UTC, datetime

import pytest

from earmark.layouts import load_layout
from earmark.layouts.export import export
from earmark.project import Project
from tests.support import git
from tests.transcripts import start

SUPERCODEX = ("--layout", "supercodex")
HOME = ".codex/supercodex/sessions"
SAVES = f"{HOME}/session-*"
NOTES = {
    "summary": "Photos are resized.",
    "rules": ["Keep the originals"],
    "decisions": [
        {
            "text": "JPEG",
            "why": "a | b\nc",
            "rejected": ["PNG"],
            "confidence": "low",
            "reversibility": "irreversible",
        },
        {"text": "WebP", "supersedes": "DEC-001", "confidence": "high"},
    ],
    "tasks": [
        {"text": "Resize", "status": "done", "files": ["resize.py"]},
        {"text": "Convert", "blocked_by": "the backup"},
        {"text": "Crop", "status": "in-progress"},
    ],
    "discoveries": [{"text": "Rotation is apart", "evidence": "portraits", "impact": "all phones"}],
    "questions": ["Keep EXIF?"],
    "files": ["resize.py", "upload.py"],
    "environment": ["Pillow 11"],
}


def test_a_save_has_supercodexs_sections_with_every_fact_of_its_items(project):
    project.pause("photos", *SUPERCODEX, **NOTES)
    assert re.fullmatch(rf"{HOME}/session-\d{{4}}(-\d\d){{5}}\.md", *project.files(".codex/**/*"))
    assert re.sub(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ", "T", project.read(SAVES)) == (
        "# Session Save -- T\n\n## Summary\nPhotos are resized.\n\n- Rule: Keep the originals\n\n"
        "## Decisions\n| ID | Decision | Rationale | Confidence | Reversibility |\n|---|---|---|---|---|\n"
        "| DEC-001 | JPEG | a \\| b c (rejected: PNG) | low | irreversible |\n"
        "| DEC-002 | WebP (supersedes DEC-001) | — | high | — |\n\n"
        "## Progress\n- [x] Resize (files: resize.py)\n- [ ] Convert (blocked by: the backup)\n"
        "- [ ] Crop (status: in-progress)\n\n"
        "## Discoveries\n- Finding 1: Rotation is apart (evidence: portraits) (impact: all phones)\n\n"
        "## Open Questions\n- Question 1: Keep EXIF?\n\n"
        "## Context Snapshot\n- Branch: main\n- Key files: resize.py, upload.py\n- Environment: Pillow 11\n\n"
        "<!-- earmark thread: photos -->\n"
    )


def test_saves_of_one_second_get_a_number_and_name_the_one_before(project):
    names = []
    for text in ("One", "Two", "Three"):
        project.pause("photos", stopped=text)
        later = Project(project.root, now=lambda: datetime(2090, 1, 1, 12, tzinfo=UTC))
        names.append(export(later, project.thread("photos"), load_layout("supercodex")).path.stem)
    assert names[1:] == [f"{names[0]}-1", f"{names[0]}-2"]
    assert f"Continues {names[1]}.md." in project.read(f"{HOME}/*-2.md")


def test_an_index_gets_one_line_if_there_is_one(project):
    before = project.has("supercodex").read(f"{HOME}/index.md")
    project.pause("photos", *SUPERCODEX, **NOTES)
    project.run("export", *SUPERCODEX)
    name = project.files(SAVES)[-1].rpartition("/")[2]
    assert project.read(f"{HOME}/index.md") == f"{before}- [{name}]({name}) - Photos are resized.\n"


def test_the_context_is_left_out_without_git(tmp_path, earmark):
    (tmp_path / "plain").mkdir()
    result = earmark("-C", tmp_path / "plain", "pause", "photos", "-m", "Resizing", *SUPERCODEX, "--dry-run")
    assert "## Open Questions" in result.stdout and "Context Snapshot" not in result.stdout


def test_imported_decisions_keep_their_labels_and_what_they_supersede(project):
    project.has("supercodex").run("import")
    project.pause("feature-photos", decisions=["Strip EXIF"])
    jpeg, webp, sizes, exif = project.items("feature-photos", "decision")
    assert [one.label for one in (jpeg, webp, sizes, exif)] == ["DEC-001", "DEC-002", "DEC-004", "DEC-005"]
    assert (webp.text, webp.supersedes, sizes.text) == (
        "Store photos as WebP",
        jpeg.id,
        "Sizes are `thumb | card | full`",
    )


def test_a_save_joins_the_one_that_it_continues(project):
    table = "| ID | Decision |\n|-|-|\n| DEC-001 | AVIF |\n| DEC-002 | JPEG XL (supersedes DEC-001) |"
    text = f"## Summary\nGoes on from session-2026-04-20-11-05-30.md with formats.\n## Decisions\n{table}\n"
    project.has("supercodex").write(f"{HOME}/session-2026-04-21-09-00-00.md", text)
    assert project.run.json("import")["threads"] == ["feature-photos"]
    *_, avif, xl = project.items("feature-photos", "decision")
    assert (avif.label, xl.supersedes) == ("DEC-005", avif.id)


def test_a_long_save_stays_under_500_lines_and_drops_routine_progress_first(project):
    done = [{"text": f"Photo {n}", "status": "done"} for n in range(600)]
    project.pause(
        "photos", *SUPERCODEX, tasks=done, decisions=[f"Size {n}" for n in range(100)], blockers=["No disk"]
    )
    text = project.read(SAVES)
    assert 480 < len(text.splitlines()) < 500 and text.count("| DEC-") == 100 and "Blocker: No disk" in text


def test_paths_of_a_session_are_relative(project):
    start("claude", project.root).prompt("Lower the rate.").edit("vat.py").reply("Lowered.")
    project.run("pause", "vat", *SUPERCODEX)
    assert "- Key files: vat.py\n" in project.read(SAVES)


@pytest.mark.parametrize(
    ("flags", "sections"),
    [
        (["--include=decisions,open questions"], ["Summary", "Decisions", "Open Questions"]),
        (["--include", "Open-Questions, progress", "--exclude", "progress"], ["Summary", "Open Questions"]),
        (["--exclude=context,discoveries"], ["Summary", "Decisions", "Progress", "Open Questions"]),
    ],
)
def test_include_and_exclude_shape_the_file_and_not_the_store(project, flags, sections):
    project.pause("photos", *flags, **NOTES)
    assert re.findall("## (.+)", project.read(SAVES)) == sections and "Keep the originals" in project.read(
        SAVES
    )
    assert len(project.items("photos")) == 12


@pytest.mark.parametrize(
    "flags",
    [
        ["--include=tasks"],
        ["--format=json", "--layout=context"],
        ["--layout=ei", "--path=x.md"],
        ["--verbose"],
        ["--layout=x"],
    ],
)
def test_wrong_flags_are_wrong_usage(project, flags):
    project.pause("photos", *flags, **NOTES, code=2)
    assert not project.contents(store=True)


def test_the_json_form_resumes_too(project, tmp_path, earmark):
    project.pause("photos", "--format=json", **NOTES)
    assert json.loads(project.read(SAVES + ".json"))["decisions"][1]["supersedes"] == "DEC-001"
    (tmp_path / "other").mkdir()
    assert earmark.json("-C", tmp_path / "other", "import", project.root)["items"] == 12
    assert "Keep EXIF?" in earmark("-C", tmp_path / "other", "resume", "photos").stdout


def test_fields_that_a_kind_does_not_usually_have_are_shown_and_exported_again(project):
    rule = {
        "kind": "rule",
        "text": "Keep the originals",
        "status": "under review",
        "why": "They cannot be shot again",
        "rejected": ["Overwrite them"],
        "tags": ["archive"],
        "files": ["originals/"],
        "details": {"owner": "the studio", "due": "Friday"},
    }
    save = {"layout": "supercodex", "thread": "photos", "rules": [rule]}
    project.run("import", project.write(f"{HOME}/session-2026-01-02-0304.json", json.dumps(save)))
    rule["details"]["from"] = f"{HOME}/session-2026-01-02-0304.json"

    [shown] = project.run.json("show", "photos")["items"]
    assert {name: shown[name] for name in rule} == rule
    project.run("export", "photos", "--format=json", "--path", "again.json")
    exported = json.loads(project.read("again.json")).values()
    assert [item for part in exported if isinstance(part, list) for item in part] == [rule]


def test_a_rule_can_give_reasons_and_supersede_a_decision(project):
    lines = [
        "# Session Save -- 2026-01-02T03:04:05Z",
        "## Summary",
        "- Decision: Resize in place (id: DEC-001)",
        "- Rule: Keep the originals (why: no second shot) (rejected: backups) (supersedes: DEC-001)",
        "<!-- earmark thread: photos -->",
    ]
    project.run("import", project.write(f"{HOME}/session-2026-01-02-03-04-05.md", "\n".join(lines)))

    brief = project.run("brief", "photos").stdout
    assert "replaces DEC-001). Why: no second shot. Rejected: backups." in brief
    assert "Resize in place" not in brief


def test_a_dry_run_shows_the_save_and_writes_nothing(project):
    assert "| DEC-002 | WebP" in project.pause("photos", *SUPERCODEX, "--dry-run", **NOTES).stdout
    assert project.files() == ["vat.py"] and not (project.root / ".git/earmark").exists()


def test_a_file_at_the_path_is_overwritten_only_with_consent(project):
    mine = project.write("notes/handoff.md", "Mine.\n")
    assert "--yes" in project.pause("photos", "--path", mine, **NOTES, code=1).stderr
    assert mine.read_text() == "Mine.\n"
    project.run("export", "--path", "notes/handoff.md", "--yes")
    assert "# Session Save" in mine.read_text(encoding="utf-8") and project.files() == [
        "notes/handoff.md",
        "vat.py",
    ]
    assert project.run.json("import", mine)["items"] == 0


def test_a_folder_at_the_path_stands_for_the_root(project, tmp_path):
    project.pause("photos", *SUPERCODEX, "--path", tmp_path / "out", **NOTES)
    assert len(list((tmp_path / "out" / HOME).iterdir())) == 1 and project.files() == ["vat.py"]


def test_with_nothing_to_save_no_file_is_written(project):
    project.pause("photos", questions=["Keep EXIF?"])
    project.run("forget", "--match", "Keep EXIF?")
    assert "holds nothing" in project.run("export", *SUPERCODEX).stdout and project.files() == ["vat.py"]


def test_the_report_counts_by_confidence_and_status(project):
    report = project.pause("photos", *SUPERCODEX, **NOTES).stdout
    for part in (
        "2 decisions (1 low, 1 high)",
        "3 tasks (1 done, 1 blocked, 1 in-progress)",
        "1 discovery",
        "1 question",
    ):
        assert part in report


def test_a_denied_write_prints_the_save_and_suggests_a_path(project, fail_writing):
    fail_writing("session-", PermissionError(13, "Permission denied"))
    result = project.pause("photos", *SUPERCODEX, **NOTES, code=1)
    assert re.search("Permission denied.*--path", result.stderr) and "| DEC-002 | WebP" in result.stdout


def test_saving_changes_no_source_git_state_or_older_save(project):
    before, head = project.has("supercodex").contents(), git(project.root, "show-ref", "--head")
    project.pause("feature-photos", *SUPERCODEX, **NOTES)
    changed = {path.name for path, data in before.items() if path.read_bytes() != data}
    assert changed == {"index.md"} and git(project.root, "show-ref", "--head") == head
    assert git(project.root, "diff", "--cached") == ""
