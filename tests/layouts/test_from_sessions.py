"""What an export and a log take from the notes, the facts and the conversation."""

import shutil

import pytest

from earmark.layouts import LAYOUTS, load_layout
from earmark.layouts.parse import parse_file
from tests.layouts.support import MAIN_FILES, NOW
from tests.transcripts import start

REQUEST = "Print labels. Never touch the till."
REPLY = "I decided on ZPL because it is sharp. Next, I will wrap the address. Shall I cut it?"
FULL_NOTES = {
    "title": "Parcel labels: ZPL & <fonts>",
    "goal": "Print labels. The depot needs them. By Monday.",
    "rules": [{"text": "Never touch the till", "about": "the one at the counter"}],
    "summary": "The barcode prints. So does the name. And the street. And the town.",
    "stopped": "The logo is blurred. It is too small. Nothing is pushed.",
    "next": ["Export the logo"],
    "questions": ["In colour?"],
    "blockers": ["No paper"],
    "tasks": ["Order a roll"],
}
CLOSING_NOTES = FULL_NOTES | {"questions": [], "blockers": [], "tasks": [], "next": []}
every_layout = pytest.mark.parametrize("name", LAYOUTS)


@pytest.fixture
def session(project):
    session = start("claude", project.root).prompt(REQUEST).edit("vat.py")
    session.todos({"Measure the label": "pending"})
    return session.run("pytest", "1 failed in 0.1s", 1).reply(REPLY)


def exported(project, name):
    path = project.root / project.newest(MAIN_FILES[name])
    return parse_file(load_layout(name), path, path.read_text(encoding="utf-8"), NOW).items


def imported(project):
    return [item.text for item in project.items("labels") if item.source == "import"]


def import_untracked(project):
    """Import as another machine would that has the same records."""
    (project.root / ".git/earmark/local/layouts.json").unlink()
    project.run("import")


@every_layout
def test_without_notes_a_file_quotes_the_session_and_guesses_nothing(project, session, name):
    project.keeps(name).run("pause", "labels")
    items = exported(project, name)
    texts = {item.kind: item.text for item in items}
    assert (texts["remark"], texts["task"]) == (REQUEST, "Measure the label")
    assert texts["stopped"].startswith("Last reply: I decided on ZPL")
    assert set(texts) <= {"remark", "task", "stopped", "file", "report", "command", "extra"}


def test_without_notes_a_log_has_every_request_that_stands_alone(project, session):
    for prompt in ("Now wrap the long addresses.", "yes", "And then print the logo."):
        session.prompt(prompt).reply("Done.")
    project.run("pause", "labels")
    log = project.run("wrapup", "--yes", "--full").stdout
    assert [line.removeprefix("User said: ") for line in log.splitlines() if "User said" in line] == [
        REQUEST,
        "Now wrap the long addresses.",
        "And then print the logo.",
    ]
    assert "Goal" not in log and "## Key Decisions\n\n## Action Items" in log


@every_layout
def test_a_request_that_was_cut_short_is_where_the_work_stopped(project, session, name):
    session.prompt("Now the logo.").limit()
    project.keeps(name).run("pause", "labels")
    assert "Asked, and not finished: Now the logo." in project.read(MAIN_FILES[name])


@every_layout
def test_a_persons_message_stands_beside_the_agents_report(project, session, name):
    project.keeps(name).pause("labels", **FULL_NOTES)
    project.run("pause", "labels", "-m", "Gone for lunch")
    text = project.read(MAIN_FILES[name])
    assert "Gone for lunch" in text and "The logo is blurred." in text


def test_a_test_result_says_when_files_changed_after_it(project, session):
    session.prompt("Fix it.").edit("labels.py").reply("Fixed.")
    project.keeps("context").run("pause", "labels")
    assert "1 failed. Files were edited after it." in project.read(MAIN_FILES["context"])


@every_layout
def test_full_notes_stand_in_for_the_conversation_and_the_todo_list(project, session, name):
    project.keeps(name).pause("labels", **FULL_NOTES)
    text = project.read(MAIN_FILES[name])
    assert all(words in text for words in ("The logo is blurred.", "Export the logo", "Order a roll"))
    assert not any(words in text for words in ("User said", "ZPL because", "Measure the label"))


@every_layout
def test_a_title_and_what_a_rule_is_about_reach_another_project(project, session, name, tmp_path):
    project.keeps(name).pause("labels", **FULL_NOTES)
    other = tmp_path / "other"
    other.mkdir()
    project.run("-C", other, "import", project.root)
    brief = project.run("-C", other, "resume", "labels").stdout
    assert brief.startswith(f"# labels · {FULL_NOTES['title']} · ")
    assert "about: the one at the counter)" in brief


def test_an_edited_heading_changes_the_title(project):
    project.keeps("context").pause("labels", title="Parcel labels", stopped="Printing")
    project.edit(MAIN_FILES["context"], "Context: Parcel labels", "Context: Depot labels")
    project.run("import")
    assert project.thread("labels").title == "Depot labels"


@every_layout
def test_what_full_notes_closed_is_in_no_file_and_no_log(project, session, name):
    project.keeps(name).pause("labels", **FULL_NOTES)
    project.pause("labels", **CLOSING_NOTES)
    text = project.read(MAIN_FILES[name]) + project.run("wrapup", "--yes", "--full").stdout
    assert not any(words in text for words in ("In colour?", "No paper", "Order a roll"))


@every_layout
def test_an_older_file_reopens_nothing_and_restores_no_title(project, session, name):
    project.keeps(name).pause("labels", **FULL_NOTES)
    project.keeps().pause("labels", **CLOSING_NOTES | {"title": "Depot labels"})
    import_untracked(project)
    assert (
        project.run.brief_has(["In colour?", "No paper", "Order a roll", "Export the logo"], "labels") == []
    )
    assert project.thread("labels").title == "Depot labels"


@every_layout
@pytest.mark.parametrize("notes", [{}, FULL_NOTES], ids=["no notes", "full notes"])
def test_a_second_export_or_an_import_adds_nothing(project, session, name, notes):
    project.keeps(name).pause("labels", **notes)
    before = project.contents(), project.contents(store=True)
    project.run("export", "labels")
    project.run("import")
    assert (project.contents(), project.contents(store=True)) == before
    import_untracked(project)
    assert imported(project) == []


@every_layout
def test_a_file_of_an_earlier_pause_brings_back_no_old_quote_or_fact(project, session, name):
    project.keeps(name).run("pause", "labels")
    session.prompt("Make the failing test pass.").todos({"Cut the label": "pending"})
    session.run("pytest", "1 passed in 0.1s").reply("It passes.")
    project.keeps().pause("labels", **FULL_NOTES)
    import_untracked(project)
    assert imported(project) == []


def test_a_log_brings_back_no_earlier_pause(project, session):
    project.keeps("onebrain").pause("labels", stopped="Printing", next=["Cut"])
    project.pause("labels", **FULL_NOTES)
    assert "Stopped then: Printing" in project.run("wrapup", "--yes", "--full").stdout
    import_untracked(project)
    assert imported(project) == []


@every_layout
@pytest.mark.parametrize("words", ["Never touch the till.", "I decided on ZPL"])
def test_editing_a_quote_leaves_the_conversation_whole(project, session, name, words):
    project.keeps(name).run("pause", "labels")
    project.edit(MAIN_FILES[name], words, "Mind the zebra.")
    project.run("import")
    session.prompt("Now the logo.").reply("The logo prints.")
    project.run("pause", "labels")
    wanted = [REQUEST, REPLY, "Mind the zebra."]
    assert project.run.brief_has(wanted, "labels") == wanted


@pytest.mark.parametrize("name", [name for name in LAYOUTS if name != "ei"])
def test_deleting_a_quote_hides_it_from_the_file_and_leaves_the_conversation_whole(project, session, name):
    project.keeps(name).run("pause", "labels")
    project.edit(MAIN_FILES[name], f"User said: {REQUEST}", "")
    assert "Dropped" in project.run("import").stderr
    project.run("export", "labels")
    assert REQUEST not in project.read(MAIN_FILES[name])
    assert project.run.brief_has([REQUEST, REPLY], "labels") == [REQUEST, REPLY]


def test_an_answer_is_no_decision_and_deleting_it_leaves_it_in_the_brief(project, session):
    question = {"question": "Which font?", "options": [{"label": "Helvetica"}]}
    session.prompt("Go on.").tool(
        "AskUserQuestion",
        {"questions": [question]},
        'User has answered your questions: "Which font?"="Helvetica".',
        details={"questions": [question], "answers": {"Which font?": "Helvetica"}},
    )
    session.reply("Set.")
    project.keeps("context").run("pause", "labels")
    assert [item.kind for item in exported(project, "context") if "Helvetica" in item.text] == ["report"]
    project.edit(MAIN_FILES["context"], "  - The user answered: Which font? → Helvetica\n", "")
    assert "Dropped" in project.run("import").stderr
    assert project.run.brief_has(["Helvetica"], "labels")


def test_a_step_that_is_ticked_in_a_file_stays_done(project, session):
    project.keeps("context").run("pause", "labels")
    project.edit(MAIN_FILES["context"], "[ ] Measure", "[x] Measure")
    shutil.rmtree(project.root / ".git/earmark/cache")
    project.run("pause", "labels")
    assert [item.status for item in exported(project, "context") if item.kind == "task"] == ["done"]
    assert not project.run.brief_has(["Measure the label"], "labels")
