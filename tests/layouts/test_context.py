import re

import pytest

from earmark.brief.tokens import estimate

CONTEXT = ("--layout", "context")
STOCK = ".context/session/CONTEXT-stock-llm.md"
INDEX = ".context/session/INDEX.md"


@pytest.mark.parametrize(
    ("thread", "name"),
    [
        ("stock", "CONTEXT-stock-llm.md"),
        ("default", "CONTEXT-llm.md"),
        ("v1.2", r"CONTEXT-v1-2-\w{6}-llm.md"),
    ],
)
def test_the_file_is_named_for_its_stream(project, thread, name):
    project.pause(thread, *CONTEXT, stopped="Counting")
    assert re.fullmatch(rf"\.context/session/{name}", *project.files("**/CONTEXT*"))


def test_baseline_is_reserved_but_the_pause_is_saved(project):
    assert "reserved" in project.pause("baseline", *CONTEXT, stopped="Counting", code=1).stderr
    assert project.texts("baseline") == ["Counting"]


def test_the_file_has_its_head_and_sections(project):
    project.pause(
        "stock",
        *CONTEXT,
        "--status",
        "decided",
        goal="Keep counts equal. And more.",
        stopped="Half done.",
        next=["One", "Two", "Three", "Four"],
        decisions=[{"text": "Poll", "why": "no webhooks"}],
        files=[{"path": "feed.py", "role": "parser"}],
        environment=["Flask service"],
        rules=["Read only"],
    )
    assert re.sub(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ", "T", project.read(STOCK)) == (
        "# Session Context: stock\n\nsaved: T\nstream: stock\nstatus: decided\nfocus: Half done.\n"
        "goal: Keep counts equal.\n\n---\n\n## Project\n\ntype: Flask service\n\n"
        "## Next\n\n- One\n- Two\n- Three\n\n"
        "## Session\n\nprogression:\ndecisions:\n  - Poll: no webhooks\nthinking:\nunexpected:\n\n"
        "## Standing\n\n- [constraint] Read only\n\n## Hot Files\n\n- feed.py: parser\n\n"
        "## Tasks\n\n- Next: Four\n\n## Refs\n"
    )


def test_the_file_keeps_to_its_limits_and_its_essentials(project):
    project.has("context").run("import")
    project.pause(
        "stock",
        *CONTEXT,
        decisions=[f"Count shelf {n} on Mondays before the depot opens" for n in range(150)],
        discoveries=[f"Shelf {n} is counted twice in the feed" for n in range(150)],
        files=[f"shelf_{n}.py" for n in range(30)],
    )
    text = project.read(STOCK)
    assert 1200 <= estimate(text) <= 1500
    assert estimate(text.split("## Session\n")[1].split("\n## ")[0]) <= 780
    assert (
        "[02-09] [P1] Poll every ten minutes" in text
        and "Never write to" in text
        and "more items: `earmark show" in text
    )
    project.pause("files", *CONTEXT, files=[f"shelf_{n}.py" for n in range(30)])
    assert project.read("**/CONTEXT-files-llm.md").count("- shelf_") == 10


def test_a_save_first_reads_the_old_file_and_carries_all_of_it_forward(project):
    project.has("context").edit(STOCK, "## Refs", "## Glossary\n\n- SKU: an article\n\n## Refs")
    old = project.read(STOCK)
    project.pause("stock", *CONTEXT, decisions=["Count at night"])
    new = project.read(STOCK)
    lost = [line for line in old.splitlines() if line not in new.splitlines()]
    assert lost == ["saved: 2026-02-10T09:15:00Z", "predecessor: none", "- {done: 5, pending: 2}"]
    assert "  - Count at night\n" in new


def test_a_file_that_cannot_be_read_is_not_replaced(project):
    path = project.write(STOCK, "")
    path.write_bytes(b"## Next\n- Z\x81hlen\n")
    result = project.pause("stock", *CONTEXT, stopped="Counting", code=1)
    assert (
        "not text in UTF-8" in result.stderr
        and "focus: Counting" in result.stdout
        and b"Z\x81hlen" in path.read_bytes()
    )


def test_a_save_adds_one_row_inside_the_table_and_leaves_the_rest_of_the_index(project):
    old = project.has("context").read(INDEX).splitlines()
    project.pause("stock", *CONTEXT, stopped="First")
    project.pause("stock", *CONTEXT, stopped="a | b\n---\n" + "long " * 40)
    new = project.read(INDEX).splitlines()
    row = new.pop(7)
    focus = ("a | b --- " + "long " * 40)[:79].rstrip().replace("|", "\\|")
    assert (
        new == old
        and row == f"| {project.root.parent.name} | shop | stock | building | {focus}… | {project.today} |"
    )


def test_a_missing_index_is_made(project):
    project.pause("stock", *CONTEXT, stopped="Counting")
    index = project.read(INDEX)
    assert re.findall("## (.+)", index) == ["Active Contexts", "Parked", "Done", "Archived"]
    assert "| Area | Folder | Contents | Why Archived |" in index and "|---|\n| test_" in index


@pytest.mark.parametrize(
    ("said", "status", "phase"),
    [
        ("in_progress", "active", "building"),
        ("🔍 Exploring", "active", "exploring"),
        ("operational", "active", "decided"),
        ("✅ verified", "active", "decided"),
        ("completed", "done", None),
        ("closed", "done", None),
        ("n/a", "active", None),
    ],
)
def test_statuses_are_read_in_any_of_their_spellings(project, said, status, phase):
    project.has("context").edit(STOCK, "status: building", f"status: {said}")
    project.run("import")
    assert (project.thread("stock").status, project.thread("stock").phase) == (status, phase)


@pytest.mark.parametrize(
    ("thread", "status", "settings", "place"),
    [
        ("stock", "done", "", "done/CONTEXT-stock-llm.md"),
        ("stock", "parked", "", "done/CONTEXT-stock-llm.md"),
        ("stock", "decided", "", "CONTEXT-stock-llm.md"),
        ("default", "done", "", "CONTEXT-llm.md"),
        ("stock", "done", "move_finished = false", "CONTEXT-stock-llm.md"),
    ],
)
def test_only_a_finished_stream_moves_to_done(project, thread, status, settings, place):
    project.write(".earmark.toml", f"[layouts]\n{settings}")
    result = project.pause(thread, *CONTEXT, "--status", status, stopped="Counting")
    assert project.files("**/CONTEXT*") == [f".context/session/{place}"]
    assert f"| {thread} | {status} |" in project.read(INDEX) and ("done/" in result.stderr) == (
        "done/" in place
    )


def test_the_move_to_done_overwrites_nothing_and_is_undone_by_more_work(project):
    older = project.write(".context/session/done/CONTEXT-stock-llm.md", "Last year's count.\n")
    project.pause("stock", *CONTEXT, "--status", "done", stopped="Counted")
    assert older.read_text() == "Last year's count.\n" and "Counted" in project.read(
        "**/done/CONTEXT-stock-2-llm.md"
    )
    project.pause("stock", *CONTEXT, stopped="Counting again")
    assert project.files("**/CONTEXT*") == [STOCK, ".context/session/done/CONTEXT-stock-llm.md"]


def test_streams_are_found_in_the_folder_in_done_and_at_the_root(project):
    project.has("context").write(
        "done/CONTEXT-old-llm.md", "# Session Context: old\n## Next\n- Nothing more\n"
    )
    project.write("CONTEXT-llm.md", "# Session Context: root\n## Next\n- Start\n")
    project.edit(INDEX, "| depot | default |", "| shop | lost |")
    result = project.run("import")
    statuses = {name: project.thread(name).status for name in ("stock", "coupons", "old", "default")}
    assert statuses == {"stock": "active", "coupons": "parked", "old": "done", "default": "active"}
    assert "streams that have no file: lost" in result.stderr
    assert "Load the codes" in project.run("resume", "coupons").stdout
    assert "stock" in project.run("resume", "unheard-of", code=1).stderr


@pytest.mark.parametrize(
    ("usual", "other"),
    [
        ("Next", "Next Tasks"),
        ("Next", "NextTasks"),
        ("Session", "Session Progression"),
        ("Hot Files", "Files"),
        ("Refs", "References"),
    ],
)
def test_older_headings_are_read(project, usual, other):
    project.has("context").run("import")
    project.edit(STOCK, f"## {usual}\n", f"## {other}\n")
    (file,) = [file for file in project.run.json("import")["files"] if file["path"] == STOCK]
    assert (file["counts"], file["removed"], file["unplaced"]) == ({}, [], [])


def test_resume_reports_the_stream_and_keeps_the_order_of_its_steps(project):
    brief = project.has("context", keep=True).run("resume", "stock").stdout
    for text in (
        "equal to the warehouse's",
        "half written",
        "Flask service",
        "5 done, 2 pending",
        "stock/feed.py: the parser",
    ):
        assert text in brief
    assert brief.index("Finish `reconcile") < brief.index("Alert when") < brief.index("Remove the CSV")


def test_a_full_resume_reads_three_hot_files_the_artifacts_and_the_specifications(project):
    more = "- missing.py: gone\n- third.py: x\n- fourth.py: y\n\n"
    more += "## Thinking Artifacts\n\n- notes/why.md: options\n\n## Tasks"
    project.has("context", keep=True).edit(STOCK, "\n## Tasks", more)
    read = ["stock/nightly.py", "stock/feed.py", "third.py", "notes/why.md", "openspec/project.md"]
    read += ["openspec/changes/a/proposal.md", "openspec/changes/a/tasks.md", "manifest.yaml"]
    for name in (*read, "fourth.py"):
        project.write(name, f"inside {name}\n```\n## Rules\n")
    brief = project.run("resume", "stock", "--full").stdout
    assert re.findall(r"inside (\S+)", brief) == read and brief.count("\n## Rules") == 1
    assert "inside" not in project.run("resume", "stock").stdout
