import shutil

import pytest

from earmark.layouts import LAYOUTS
from tests.layouts.support import FIXTURES, MAIN_FILES
from tests.support import SHARED, git, needs_shared
from tests.transcripts import start

FIRST, SECOND = "**/*-labels-pause-01.md", "**/*-labels-pause-02.md"
STOCK = ".context/session/CONTEXT-stock-llm.md"
NOTES = {
    "goal": "Print labels",
    "stopped": "The logo is blurred.",
    "next": ["Export the logo", "Print it", "Measure it", "Ship it"],
    "rules": ["Never touch the till"],
    "decisions": [{"text": "Send ZPL to the printer", "why": "it is sharp"}],
    "tasks": ["Order a roll"],
    "questions": ["Colour?"],
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_a_second_import_adds_nothing_and_the_source_is_never_altered(project, name):
    files = project.has(name).contents()
    assert project.run.json("import")["items"] > 0
    records = project.contents(store=True)
    assert "No new items" in project.run("import").stdout
    shutil.rmtree(project.root / ".git/earmark/local")
    assert project.run.json("import")["items"] == 0
    assert (project.contents(), project.contents(store=True)) == (files, records)


def test_a_folder_is_searched_and_one_file_is_known_by_its_content(project, tmp_path):
    assert {file["layout"] for file in project.run.json("import", FIXTURES)["files"]} == set(LAYOUTS)
    for name, pattern in MAIN_FILES.items():
        loose = shutil.copy(
            next(
                iter(
                    sorted((FIXTURES / name).glob(pattern.removesuffix("*") + "*"), reverse=name != "aisdlc")
                )
            ),
            tmp_path / f"{name}.txt",
        )
        assert project.run.json("import", loose)["files"][0]["layout"] == name


@pytest.mark.parametrize(
    ("path", "cause"), [("vat.py", "none of the layouts"), ("nowhere", "no file or folder")]
)
def test_what_is_no_layout_is_refused_and_no_store_is_made(project, path, cause):
    assert cause in project.run("import", path, code=1).stderr
    assert "Found no files" in project.run("import").stdout and not (project.root / ".git/earmark").exists()


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_a_file_may_be_saved_as_windows_does(project, encoding):
    project.write(STOCK, "").write_bytes("## Next\r\n- Zählen für 5 €\r\n".encode(encoding))
    project.run("import")
    assert "Zählen für 5 €" in project.texts("stock")


def test_a_file_that_cannot_be_read_does_not_stop_the_others(project):
    project.has("context").write(STOCK, "").write_bytes(b"Z\x81hlen")
    assert "Save it as UTF-8" in project.run("import", code=1).stderr
    assert "Load the codes" in project.texts("coupons")


def test_an_added_line_is_all_that_an_edit_adds(project):
    project.has("onebrain").run("import")
    before = project.texts("labels")
    project.edit(FIRST, "- One label per parcel\n", "- One label per parcel\n- Labels are 4 by 6\n")
    assert project.run.json("import")["items"] == 1
    assert sorted(project.texts("labels")) == sorted([*before, "Labels are 4 by 6"])


def test_a_reworded_decision_keeps_its_label_and_a_ticked_task_is_done(project):
    project.has("onebrain").run("import")
    project.edit(FIRST, "rather than a PDF", "rather than an image")
    project.edit(FIRST, "[ ] Order", "[x] Order")
    project.run("import")
    first = project.items("labels", "decision")[0]
    assert (first.label, first.text) == ("DEC-001", "Send ZPL to the printer rather than an image")
    assert [task.status for task in project.items("labels", "task") if "Order" in task.text] == ["done"]


def test_a_correction_to_an_old_note_does_not_override_the_next_note(project):
    project.has("onebrain", keep=True).run("import")
    project.edit(FIRST, "Wrap the address in `labels/render.py`.", "Do something quite different.")
    brief = project.run("resume", "labels").stdout
    assert "^CI28" in brief and "quite different" not in brief


def test_a_line_deleted_by_hand_goes_and_can_be_typed_in_again(project):
    project.has("context").run("import")
    project.edit(STOCK, "  - Bundles may need their own count\n", "")
    assert "Dropped from stock" in project.run("import").stderr
    assert "Bundles may need their own count" not in project.texts("stock")
    project.edit(STOCK, "thinking:\n", "thinking:\n  - Bundles may need their own count\n")
    project.run("import")
    assert project.texts("stock").count("Bundles may need their own count") == 1


@pytest.mark.parametrize(
    "text", ["", "# Session Context: stock\nsaved: 2026-02-11T09:00:00Z\n## Next\n- Count\n"]
)
def test_an_emptied_file_or_a_new_save_by_the_old_tool_takes_nothing_away(project, text):
    project.has("context").run("import")
    before = set(project.texts("stock"))
    project.write(STOCK, text)
    project.run("import")
    assert before <= set(project.texts("stock"))


def test_a_file_cannot_remove_the_users_own_rule(project):
    start("claude", project.root).prompt("Never touch the till.").reply("I won't.")
    project.keeps("context").pause("labels", **NOTES)
    project.edit("**/CONTEXT*", "- [constraint] Never touch the till\n", "")
    assert '"Never touch the till"' in project.run("resume", "labels").stdout


def test_what_was_forgotten_stays_forgotten(project):
    project.has("onebrain").run("import")
    project.run("forget", "--match", "One label per parcel", "--purge")
    project.edit(SECOND, "five lines", "six lines")
    project.write("07-logs/pause/2026-03-09-labels-pause-03.md", "## Key Decisions\n- One label per parcel\n")
    project.run("import")
    store = project.root / ".git/earmark"
    assert not [path for path in store.rglob("*.json") if b"per parcel" in path.read_bytes()]


def test_a_step_that_comes_back_in_a_later_note_is_next_again(project):
    project.has("onebrain").write(
        "07-logs/pause/2026-03-09-labels-pause-03.md",
        "## Resume With\nWrap the address in `labels/render.py`.\n",
    )
    project.run("import")
    brief = project.run("resume", "labels").stdout
    assert "Wrap the address in" in brief and "^CI28" not in brief


def test_a_checkpoint_joins_the_thread_that_its_session_is_later_paused_on(project):
    project.has("onebrain")
    project.run("import", "07-logs/checkpoint")
    project.run("import")
    assert "Measuring how much text fits." in project.texts("labels")


@pytest.mark.parametrize("name", LAYOUTS)
def test_a_kept_layout_does_not_import_its_own_exports(project, name):
    session = start("claude", project.root).prompt("Print labels. Don't add a dependency.").edit("vat.py")
    session.run("pytest", "3 passed in 0.1s", 0).reply(
        "The barcode prints. Next, I will wrap the address. Shall I cut it?"
    )
    project.keeps(name).pause("labels", **NOTES)
    items, files = project.items("labels"), project.contents()
    for _ in range(2):
        project.run("resume", "labels")
        project.run("pause", "labels")
    assert (project.items("labels"), project.contents()) == (items, files)


@pytest.mark.parametrize("name", LAYOUTS)
def test_a_note_fixed_on_a_phone_is_in_the_brief(project, name):
    start("claude", project.root).prompt("Never touch the till.").reply("I won't.")
    project.keeps(name).pause("labels", **NOTES)
    project.edit(MAIN_FILES[name], "Export the logo", "Redraw everything")
    project.edit(MAIN_FILES[name], "it is sharp", "it is quick")
    brief = project.run("resume", "labels").stdout
    assert "Redraw everything" in brief and "Ship it" in brief and "it is quick" in brief
    assert (
        "Export the logo" not in brief
        and brief.count("Send ZPL") == 1
        and '- "Never touch the till"' in brief
    )


@pytest.mark.parametrize("name", LAYOUTS)
def test_a_rule_comes_back_as_a_rule_that_shows_its_source(project, name, tmp_path, earmark):
    project.keeps(name).pause("labels", **NOTES)
    (tmp_path / "other").mkdir()
    earmark("-C", tmp_path / "other", "import", project.root)
    rules = earmark("-C", tmp_path / "other", "resume", "labels").stdout.split("## Rules\n")[1]
    assert rules.startswith("- Never touch the till (imported from ")


@pytest.mark.parametrize("name", LAYOUTS)
def test_another_machine_with_the_same_records_finds_nothing_new_in_our_files(project, name):
    project.keeps(name).pause("labels", **NOTES)
    before = project.items("labels")
    shutil.rmtree(project.root / ".git/earmark/local")
    project.run("import")
    assert [item for item in project.items("labels") if item.kind not in ("extra", "file")] == before


def test_a_second_worktree_and_a_moved_project_know_the_same_files(project, tmp_path, earmark):
    project.keeps("context").pause("labels", **NOTES)
    git(project.root, "add", ".")
    git(project.root, "commit", "-qm", "Add the context")
    git(project.root, "worktree", "add", "-q", tmp_path / "second")
    assert earmark.json("-C", tmp_path / "second", "import")["items"] == 0
    shutil.copytree(project.root, tmp_path / "moved")
    assert earmark.json("-C", tmp_path / "moved", "import")["items"] == 0


def test_list_says_that_a_layout_is_not_imported_until_it_is(project):
    assert "2 context files are here but not imported" in project.has("context").run("list").stderr
    project.run("import")
    assert "not imported" not in project.run("list").stderr


@pytest.mark.parametrize(("answer", "kept"), [("\n", ""), ("y\n", '\n[layouts]\nkeep = ["context"]\n')])
def test_import_offers_to_keep_the_layout_current(project, terminal, answer, kept):
    project.has("context").write(".earmark.toml", "# Ours\n")
    project.run("import", stdin=answer)
    assert project.read(".earmark.toml") == "# Ours\n" + kept


@pytest.mark.parametrize(
    "settings", ["[layouts", '[layouts]\nkeep = ["word"]', '[layouts]\npath = "/"', "layouts = 3"]
)
def test_broken_settings_are_named_and_the_pause_still_saves(project, settings):
    project.write(".earmark.toml", settings)
    assert ".earmark.toml" in project.pause("labels", stopped="Printing").stderr
    assert project.texts("labels") == ["Printing"]


@needs_shared
@pytest.mark.parametrize(
    ("sample", "threads"),
    [
        ("aisdlc-agent-tasks", {}),
        ("aisdlc-snapshot", {"context-snapshot-demo": {"task": 5, "decision": 4, "next": 3, "question": 0}}),
        ("context-french", {"edit-tool": {"rule": 2, "file": 6, "next": 5, "dead_end": 2}}),
        ("context-index", {"search": {"decision": 1}, "gift-cards": {"next": 3}}),
        ("onebrain-pause", {"auth": {"decision": 4, "task": 3}, "fix-auth": {"decision": 1}}),
        ("supercodex-save", {"feature-async-invoices": {"decision": 3, "task": 4, "file": 3}}),
    ],
)
def test_other_peoples_files_import_whole(project, sample, threads):
    shutil.copytree(SHARED / "layout-samples" / sample, project.root, dirs_exist_ok=True)
    report = project.run.json("import")
    assert report["threads"] == sorted(threads) and not any(
        file["unplaced"] or file["problems"] for file in report["files"]
    )
    assert {
        name: {kind: len(project.items(name, kind)) for kind in kinds} for name, kinds in threads.items()
    } == threads


def test_earmarks_own_files_are_no_change_since_the_pause(project):
    project.keeps("context", "onebrain").pause("labels", **NOTES)
    assert "Since the pause" not in project.run("resume", "labels").stdout


def test_a_preview_shows_an_edit_and_changes_nothing(project):
    project.has("context", "ei", "onebrain", keep=True)
    before = project.contents()
    assert "half written" in project.run("brief", "stock").stdout
    assert project.contents() == before and not (project.root / ".git/earmark").exists()


def test_look_alike_files_of_other_tools_are_passed_over_in_silence(project):
    project.write("vault.yml", "key: [not: yaml\n")
    project.write("personas/buyer.md", "A buyer.\n")
    project.pause("labels", stopped="Printing")
    assert project.run("list").stderr == ""


def test_a_resume_mentions_the_files_that_wait_to_be_imported(project):
    waiting = "1 supercodex file is here but not imported: run `earmark import`"
    assert waiting in project.has("supercodex").run("resume", code=1).stderr
    project.pause("labels", stopped="Printing")
    assert waiting in project.run("resume").stderr
    project.run("import")
    assert "not imported" not in project.run("resume", "labels").stderr
