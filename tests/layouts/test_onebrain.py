import os
import re
from pathlib import Path

import pytest

from earmark.layouts.auto_export import after_checkpoint, after_resume
from earmark.project import Project
from earmark.sessions.save import save_session
from tests.transcripts import start

ONEBRAIN = ("--layout", "onebrain")
NOTES = {
    "stopped": "Umlauts print. The logo is blurred. A third sentence.",
    "next": ["Export the logo at 203 dpi"],
    "summary": "Fonts and the logo.",
    "decisions": ["Upload a font once"],
    "tasks": [{"text": "Ask for the logo", "due": "2026-04-01"}],
}
PAUSES = "07-logs/pause/2*"


def headings(text):
    return re.findall(r"^## (.+)", text, re.MULTILINE)


def hook(project, session, *, ended=False):
    project = Project(project.root, caller=session.transcript, explicit=False)
    save_session(project, session.transcript, "checkpoint")
    after_checkpoint(project, project.threads.of_session(session.key), ended=ended)


def test_a_pause_writes_its_note_and_the_pointer_and_nothing_else(project):
    result = project.pause("labels", *ONEBRAIN, **NOTES)
    note = f"07-logs/pause/{project.today}-labels-pause-01.md"
    assert project.files() == [note, "07-logs/pause/_active.md", "vat.py"]
    assert project.read("**/_active.md") == "labels\n"
    assert f"Wrote {Path(note)}" in result.stdout


def test_a_note_has_onebrains_front_matter_and_sections(project):
    project.pause("labels", *ONEBRAIN, **NOTES)
    assert re.sub(r"token: s\w{7}\n", "token: T\n", project.read(PAUSES)) == (
        f"---\ntags: [pause, session-log]\ndate: {project.today}\nsession_token: T\ntask_slug: labels\n"
        "pause: 01\ntrigger: manual\n---\n\n"
        "## Where I Stopped\n\nUmlauts print. The logo is blurred.\n\n"
        "## Resume With\n\nExport the logo at 203 dpi\n\n"
        "## What We Worked On\n\nFonts and the logo.\n\n"
        "## Key Decisions\n\n- Upload a font once\n\n"
        "## Action Items\n\n- [ ] Ask for the logo 📅 2026-04-01\n"
    )


def test_optional_sections_take_their_places_when_they_have_something(project):
    project.pause("labels", *ONEBRAIN, **NOTES, discoveries=["Fonts persist"], questions=["Colour?"])
    assert headings(project.read(PAUSES))[3:] == [
        "Key Decisions",
        "Insights & Learnings",
        "Action Items",
        "Open Questions",
    ]


def test_numbers_go_on_from_the_whole_slugs_highest_over_all_dates(project):
    project.has("onebrain").pause("labels", *ONEBRAIN, **NOTES)
    assert project.files(f"**/{project.today}*") == [f"07-logs/pause/{project.today}-labels-pause-03.md"]


def test_a_name_becomes_a_kebab_case_slug_and_comes_back_whole(project, tmp_path, earmark):
    project.pause("Label_Printer", *ONEBRAIN, **NOTES)
    assert project.read("**/_active.md") == "label-printer\n"
    (tmp_path / "other").mkdir()
    assert earmark.json("-C", tmp_path / "other", "import", project.root)["threads"] == ["Label_Printer"]


def test_the_vaults_own_logs_folder_is_used(project):
    project.write("vault.yml", "folders:\n  logs: journal\n")
    project.pause("labels", *ONEBRAIN, **NOTES)
    assert project.read("journal/pause/_active.md") == "labels\n"


@pytest.mark.parametrize(
    ("answer", "pointer", "notes"), [("\n", "labels", 3), ("n\n", "labels", 3), ("y\n", "vat", 4)]
)
def test_switching_the_active_thread_is_asked_and_defaults_to_no(project, terminal, answer, pointer, notes):
    project.has("onebrain")
    result = project.run("pause", "vat", "-m", "Rounding", *ONEBRAIN, stdin=answer)
    assert "labels, with 2 unmerged pauses" in result.stderr
    assert (project.read("**/_active.md"), len(project.files(PAUSES))) == (f"{pointer}\n", notes)
    assert project.texts("vat") == ["Rounding"]


def test_a_note_has_what_is_new_with_the_rules_and_open_tasks(project):
    project.pause("labels", *ONEBRAIN, **NOTES, rules=["No new fonts"])
    project.pause("labels", *ONEBRAIN, decisions=["Print the logo in black"])
    note = project.read(PAUSES)
    assert "- Print the logo in black\n- Rule: No new fonts\n" in note
    assert "Ask for the logo" in note and "Upload a font once" not in note


def test_a_long_note_is_cut_to_350_words_of_whole_items_and_says_where_the_rest_is(project):
    decisions = [f"Decision number {n} is kept in its own words" for n in range(100)]
    project.pause(
        "labels",
        *ONEBRAIN,
        decisions=decisions,
        rules=["No new fonts"],
        summary="Fonts.",
        questions=["Colour?"],
        tasks=["Order ink"],
    )
    note = project.read(PAUSES)
    assert all(text in note for text in ("Fonts.", "Colour?", "Order ink"))
    kept = [text for text in decisions if f"- {text}\n" in note]
    assert 330 < len(note.split()) <= 350 and len(kept) == note.count("Decision number")
    assert "Rule: No new fonts" in note and f"_{100 - len(kept)} more items: `earmark show labels`_" in note
    assert project.texts("labels", "decision") == decisions


def test_no_backtick_is_followed_by_an_equals_sign(project):
    project.pause("labels", *ONEBRAIN, decisions=["Use `=SUM()` and `x`=1"])
    assert "`=" not in project.read(PAUSES) and "SUM()" in project.read(PAUSES)


def test_a_failed_write_leaves_the_pointer_and_prints_the_note(project, fail_writing):
    project.has("onebrain")
    fail_writing("-pause-", OSError(28, "No space left on device"))
    before = project.contents()
    result = project.pause("vat", *ONEBRAIN, **NOTES, code=1)
    assert "No space left" in result.stderr and "## Key Decisions\n\n- Upload a font once" in result.stdout
    assert project.contents() == before and project.texts("vat", "decision") == ["Upload a font once"]


def test_the_confirmation_counts_the_threads_notes(project):
    project.pause("labels", *ONEBRAIN, **NOTES)
    assert "labels now has 2 files" in project.pause("labels", *ONEBRAIN, stopped="Later").stdout


def test_a_hook_writes_a_short_checkpoint_only_when_something_is_new(project):
    project.keeps("onebrain", "context")
    session = (
        start("claude", project.root)
        .prompt("Print labels. Never touch the till.")
        .edit("vat.py")
        .reply("The barcode prints now.")
    )
    hook(project, session)
    hook(project, session)
    (path,) = set(project.files()) - {"vat.py", ".earmark.toml"}
    token = re.fullmatch(rf"07-logs/checkpoint/{project.today}-(\w+)-checkpoint-01.md", path)[1]
    text = project.read(path)
    assert text.startswith(
        f"---\ntags: [checkpoint, session-log]\ndate: {project.today}\n"
        f"session_token: {token}\ncheckpoint: 01\ntrigger: stop\n---"
    )
    assert (
        {"What We Worked On", "Key Decisions", "Action Items"} <= set(headings(text))
        and "Where I Stopped" not in text
        and "User said: Print labels. Never touch the till." in text
    )
    steps = {f"Print a label for shelf number {n} of the depot": "pending" for n in range(60)}
    session.prompt("Now the shelves.").todos(steps).reply("Planned.")
    hook(project, session)
    assert 200 < len(project.read("**/*checkpoint-02.md").split()) <= 250


def test_a_hook_writes_nothing_unless_onebrain_is_kept(project):
    project.keeps("context")
    hook(project, start("claude", project.root).prompt("Print labels.").reply("Done."), ended=True)
    assert project.files() == [".earmark.toml", "vat.py"]


def test_the_end_of_a_session_pauses_the_active_thread_once(project):
    project.keeps("onebrain")
    session = start("claude", project.root).prompt("Print labels.").reply("The barcode prints.")
    project.run("pause", "labels")
    hook(project, session, ended=True)
    assert len(project.files(PAUSES)) == 1, "no checkpoint, so nothing to finalize"
    session.prompt("Never touch the till.").edit("vat.py").reply("The address wraps now.")
    hook(project, session, ended=True)
    hook(project, session, ended=True)
    assert len(project.files(PAUSES)) == 2
    assert "trigger: auto-finalize" in project.read(PAUSES)
    assert (
        "## Where I Stopped\n\nAuto-finalized at session end. Last reply: The address wraps now."
        in project.read(PAUSES)
    )


@pytest.mark.parametrize(("pointer_age", "pauses"), [(-60, 0), (60, 1)])
def test_a_thread_with_no_pause_is_finalized_only_for_work_since_it_became_active(
    project, pointer_age, pauses
):
    session = start("claude", project.root).prompt("Print labels.").reply("The barcode prints.")
    project.run("pause", "labels")
    hook(project.keeps("onebrain"), session)
    then = (project.root / project.files("**/*checkpoint*")[0]).stat().st_mtime - pointer_age
    os.utime(project.write("07-logs/pause/_active.md", "labels\n"), (then, then))
    hook(project, session, ended=True)
    assert len(project.files(PAUSES)) == pauses


def test_resume_gives_the_latest_note_of_the_pointers_thread(project):
    brief = project.has("onebrain", keep=True).run("resume").stdout
    assert "umlauts come out as boxes" in brief and "^CI28" in brief and "Send ZPL" in brief
    assert not re.search("runs off the label|postcode|Auto-finalized", brief)


def test_resume_moves_the_pointer_only_to_a_thread_that_has_notes(project):
    project.has("onebrain").pause("vat", stopped="Rounding")
    project.keeps("onebrain").run("resume", "nowhere", code=1)
    project.run("resume", "vat")
    assert project.read("**/_active.md") == "labels\n"
    project.run("resume", "fix-labels")
    assert project.read("**/_active.md") == "fix-labels\n"


def test_the_session_that_paused_is_told_that_it_is_resumed_already(project):
    session = start("claude", project.root).prompt("Print labels.").reply("Done.")
    project.keeps("onebrain").run("pause", "labels")
    said = []
    after_resume(Project(project.root, caller=session.transcript, warn=said.append), project.thread("labels"))
    assert said == ["labels is already resumed: this very session paused it"]


@pytest.mark.parametrize(
    ("pointer", "warning"),
    [
        ("labels\n", r"labels \(2 pause files, the last on 2026-03-05\), has been idle for"),
        ("gone\n", "gone, has no pause file"),
        ("", "3 pause files but no active thread"),
    ],
)
def test_list_warns_of_problems_in_the_vault(project, pointer, warning):
    project.has("onebrain").write("07-logs/pause/_active.md", pointer)
    project.run("import")
    assert re.search(warning, project.run("list").stderr)


def test_the_first_pause_in_a_vault_offers_visible_files_once(project, terminal):
    (project.root / ".obsidian").mkdir()
    assert "Obsidian" in project.run("pause", "labels", "-m", "One", stdin="y\n").stderr
    assert "Obsidian" not in project.run("pause", "labels", "-m", "Two").stderr
    assert len(project.files(PAUSES)) == 2
