import os
import re
import shutil

import pytest

from tests.transcripts import start

LOGS = "07-logs/session/*/*/*"


@pytest.fixture
def vault(project):
    project.has("onebrain").run("import")
    return project


def test_closing_merges_pauses_and_checkpoints_and_drops_only_duplicates(vault):
    vault.edit(
        "**/*labels-pause-01.md", "## Open Questions", "## Shopping\n\n- Thermal paper\n\n## Open Questions"
    )
    vault.run("wrapup", "--yes")
    log = vault.read(LOGS)
    for text in (
        "Send ZPL",
        "One label per parcel",
        "203 dpi",
        "five lines",
        "❌ The online preview",
        "A ruler on",
    ):
        assert log.count(text) == 1
    for text in (
        "runs off the label",
        "Wrap the address in",
        "- [x] Wrap long",
        "Do returns",
        "## Shopping\n\n- Thermal paper",
    ):
        assert log.count(text) == 1
    assert log.index("Send ZPL") < log.index("five lines") and "postcode" not in log
    assert vault.thread("labels").status == "done"


def test_the_log_has_onebrains_name_title_and_keys(vault):
    folder = f"07-logs/session/{vault.today[:4]}/{vault.today[5:7]}"
    vault.write(f"{folder}/{vault.today}-session-04.md", "Somebody's log.\n")
    vault.run("wrapup", "labels")
    assert re.match(
        rf"---\ntags: \[session-log\]\ndate: {vault.today}\nsession_token: bb22\nsession: 05\n"
        r"synthesized_from_pause: true\npause_slug: labels\n---\n\n"
        r"# Session Summary : [A-Z][a-z]+ \d\d, \d{4} \(Session 5\)\n\n## What We Worked On\n",
        vault.read(f"{folder}/{vault.today}-session-05.md"),
    )


def test_only_merged_files_and_the_pointer_are_removed(vault):
    stranger = "07-logs/checkpoint/2026-03-05-zz99-checkpoint-01.md"
    live = "07-logs/checkpoint/2026-03-02-aa11-checkpoint-01.md"
    for name in (stranger, live):
        vault.write(name, "## Key Decisions\n\n- Still at work\n")
    result = vault.run.json("wrapup", "--yes")
    assert vault.files("07-logs/[cp]*/*") == [
        live,
        stranger,
        "07-logs/pause/2026-03-03-fix-labels-pause-07.md",
    ]
    assert (len(result["removed"]), result["first"], result["last"]) == (3, "2026-03-02", "2026-03-05")


@pytest.mark.parametrize(
    "text",
    [
        pytest.param("- Sheet 1BxiMVs0XRA5nFMdKvBdBZjgmUUqptlbs74OgvE2upms has it", id="a redacted id"),
        pytest.param("| Printer | Dpi |\n|---|---|\n| Zebra | 203 |\n| Brother | |", id="a table"),
        pytest.param("<!-- Ask the depot first -->", id="a comment"),
        pytest.param("### The depot\n\n- Closed on Monday", id="a subheading"),
        pytest.param("![[ruler.png]] and [the spec](https://example.com/zpl)", id="links"),
    ],
)
@pytest.mark.parametrize("heading", ["## Key Decisions", "## Scratch"])
def test_no_line_of_a_note_is_lost(vault, heading, text):
    vault.edit("**/*labels-pause-01.md", "## Open Questions", f"{heading}\n\n{text}\n\n## Open Questions")
    warnings = vault.run("wrapup", "--yes").stderr
    kept = vault.files("07-logs/pause/*02-labels-pause-01.md")
    assert bool(kept) == ("Kept 07-logs/pause/" in warnings)
    assert kept or all(line.strip("# ") in vault.read(LOGS) for line in text.splitlines())


def test_nothing_is_removed_unless_the_log_reads_back(vault, monkeypatch):
    before, replace = vault.files(), os.replace

    def losing(source, target):
        replace(source, target)
        if "-session-" in str(target):
            os.truncate(target, 10)

    monkeypatch.setattr(os, "replace", losing)
    assert "Send ZPL" in vault.run("wrapup", "--yes", code=1).stdout
    assert set(before) <= set(vault.files()) and vault.thread("labels").status == "active"


def test_keeping_it_open_pauses_it_and_logs_the_last_session_alone(vault):
    os.utime(vault.root / vault.files("**/*checkpoint*")[0])
    vault.run("wrapup", "--keep-open")
    log = vault.read(LOGS)
    assert "synthesized_from_checkpoints: true" in log and "pause_slug" not in log
    assert "203 dpi" in log and "Send ZPL" not in log
    assert "trigger: auto-finalize" in vault.read("**/*-labels-pause-03.md")
    assert not vault.files("**/*checkpoint*") and vault.read("**/_active.md") == "labels\n"
    assert vault.thread("labels").status == "active"


def test_it_asks_with_numbered_options_and_a_blank_is_no_answer(vault, terminal):
    result = vault.run("wrapup", stdin="\n2\n")
    assert "labels has 3 snapshots since 2026-03-02" in result.stderr and result.stderr.count("Which") == 2
    assert vault.thread("labels").status == "active"


def test_off_a_terminal_a_bare_wrapup_lists_the_choices_and_changes_nothing(vault):
    before = vault.contents()
    assert "--yes to close it, or --keep-open" in vault.run("wrapup", code=1).stderr
    assert vault.contents() == before


def test_without_onebrain_the_full_log_is_printed_uncapped_and_no_file_is_made(project):
    start("codex", project.root).prompt("Print labels. Never touch the till.").reply("The barcode prints.")
    project.pause("labels", decisions=[f"Choice {n} of very many" for n in range(200)])
    log = project.run("wrapup", "--yes", "--full").stdout
    assert log.count("of very many") == 200 and "User said: Print labels. Never touch the till." in log
    assert project.files() == ["vat.py"]


def test_a_closed_thread_leaves_the_list_and_can_be_resumed(vault):
    vault.run("wrapup", "--yes")
    assert not re.search(r"\slabels\s", vault.run("list").stdout)
    assert "Send ZPL" in vault.run("resume", "labels").stdout
    assert vault.thread("labels").status == "active"


def test_closing_tells_the_other_kept_layouts(project):
    project.keeps("aisdlc", "context").pause("labels", stopped="All printed")
    shutil.rmtree(project.root / ".ai-workspace")
    assert "Not keeping aisdlc current" in project.run("wrapup", "--yes").stderr
    assert "status: done" in project.read(".context/session/done/CONTEXT-labels-llm.md")


def test_a_log_imports_as_finished_work_and_its_flags_are_read(project):
    keys = "date: 2026-01-09\nsession_token: x1\nsession: 01\nauto-saved: true\nconsumed: true\ntopics: [ink]"
    project.write(
        "07-logs/session/2026/01/2026-01-09-session-01.md",
        f"---\n{keys}\n---\n## Key Decisions\n- Black ink\n",
    )
    assert project.run.json("import")["files"][0]["unplaced"] == ["front matter"]
    assert project.texts("session-x1") == ["topics: [ink]", "Black ink"]
    assert project.thread("session-x1").status == "done"


def test_with_no_thread_it_says_so(project):
    assert "No thread is active" in project.run("wrapup", "--yes", code=1).stderr
