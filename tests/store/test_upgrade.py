"""Stores that earlier releases wrote open whole, and work goes on in them."""

import json
import shutil

import pytest

from earmark.model.records import Retraction
from earmark.project import Project
from earmark.threads.names import named
from tests.support import ROOT, contents, store_of
from tests.transcripts import FIXTURES

STORES = ROOT / "tests" / "fixtures"
RULE = "Don't edit anything in data/"
with_and_without_events = pytest.mark.parametrize("has_events", [True, False], ids=["events", "no events"])


def copy_store(repo, name, has_events=True):
    """Put a fixture's store in the repository, and return what its own release said of it."""
    ignored = None if has_events else shutil.ignore_patterns("*.events.gz")
    shutil.copytree(STORES / name / "store", store_of(repo), ignore=ignored)
    return json.loads((STORES / name / "expected.json").read_bytes())


def retract_as_format_1_did(repo, text):
    """Retract each inferred item of `sailings` that starts with the text, by its own event and span."""
    project = Project(repo)
    thread = named(project, "sailings")
    items = [item for snapshot in project.store.snapshots(thread.snapshot_infos) for item in snapshot.items]
    with project.writing():
        for item in items:
            if item.text.startswith(text) and not item.noted:
                where = {"session": item.session, "event": item.event, "span": item.span}
                project.record(Retraction, thread.id, item=item.id, kind=item.kind, **where)


def conversation(earmark):
    return earmark.brief("sailings").partition("## Conversation")[2]


@with_and_without_events
@pytest.mark.parametrize("name", ["format-1", "format-2"])
def test_a_store_opens_whole_and_unchanged(repo, earmark, name, has_events):
    expected = copy_store(repo, name, has_events)
    before = contents(store_of(repo))
    listed = earmark("list", "--all", "--json")
    assert not listed.stderr
    for row, wanted in zip(json.loads(listed.stdout), expected["list"], strict=True):
        assert row | wanted == row
        items = earmark.json("show", row["thread"], *(["--all"] if name == "format-1" else []))["items"]
        for item, stored in zip(items, expected[row["thread"]], strict=True):
            assert item | stored == item
    assert contents(store_of(repo)) == before


@with_and_without_events
def test_format_1_resumes_with_its_notes_prompts_and_queue(repo, earmark, has_events):
    copy_store(repo, "format-1", has_events)
    brief = earmark("resume", "sailings").stdout
    assert RULE in brief and "Keep the board readable from ten metres." in brief
    assert brief.rstrip().endswith("Then update the timetable.")


def test_the_events_of_format_1_are_searched(repo, earmark):
    copy_store(repo, "format-1")
    assert earmark.json("search", "strptime", "--kind", "reply")


@with_and_without_events
def test_what_format_1_inferred_is_under_no_heading_of_the_notes(repo, earmark, has_events):
    copy_store(repo, "format-1", has_events)
    notes, _, said = earmark.brief("sailings").partition("## Conversation")
    for inferred in (RULE, "Make them show up", "The crash comes from strptime", "timedelta instead"):
        assert inferred in said and inferred not in notes


def test_inferred_items_are_not_used_where_the_events_are_here(repo, earmark):
    copy_store(repo, "format-1")
    # Format 1 kept only sentences that it picked, so their absent neighbours would show as cuts.
    said = conversation(earmark)
    assert "Always run the tests twice." in said and "[…]" not in said


@with_and_without_events
def test_an_inferred_decision_keeps_its_label(repo, earmark, has_events):
    copy_store(repo, "format-1", has_events)
    assert "timedelta" in earmark.texts("DEC-001")[0]
    assert (
        earmark.json("note", "decision", "Use UTC", "--thread", "sailings")["items"][0]["label"] == "DEC-005"
    )


@with_and_without_events
@pytest.mark.parametrize("text", ["Only use the standard library", "times.py", "Add a test for the night"])
def test_a_retraction_of_format_1_holds(repo, earmark, has_events, text):
    copy_store(repo, "format-1", has_events)

    def shown():
        return [one for one in earmark.texts("sailings") if one.removeprefix("Good. ").startswith(text)]

    assert shown()
    retract_as_format_1_did(repo, text)
    assert not shown()


@pytest.mark.parametrize("text", ["A usage limit", "Edited since", "Edits not committed"])
def test_retracting_a_remark_of_format_1_on_an_event_cuts_no_words(repo, earmark, text):
    copy_store(repo, "format-1")
    before = conversation(earmark)
    retract_as_format_1_did(repo, text)
    assert conversation(earmark) == before


@with_and_without_events
def test_a_session_that_grew_since_format_1_goes_on_without_repeats(repo, tmp_path, earmark, has_events):
    expected = copy_store(repo, "format-1", has_events)
    retract_as_format_1_did(repo, "Only use the standard library")
    transcript = tmp_path / "claude.jsonl"
    rows = [json.loads(line) for line in (FIXTURES / "claude.jsonl").read_bytes().splitlines()]
    first_prompt = next(row for row in rows if row["type"] == "user")
    last = next(row for row in reversed(rows) if "uuid" in row)
    grown = {"uuid": "grown", "parentUuid": last["uuid"], "timestamp": last["timestamp"]}
    rows.append(first_prompt | grown | {"message": {"role": "user", "content": "Now print the timetable."}})
    transcript.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")

    earmark("pause", "sailings", "--transcript", transcript)
    said = conversation(earmark)
    counts = [said.count(words) for words in (RULE, "Now print the timetable.", "Only use the standard")]
    assert counts == [1, 1, 0]
    kept = {item["id"] for item in earmark.json("show", "sailings", "--all")["items"]}
    lost = [item["text"] for item in expected["sailings"] if item["id"] not in kept]
    assert [text[:29] for text in lost] == ["Only use the standard library"]


@with_and_without_events
def test_format_2_resumes_with_its_notes_facts_uncovered_turns_and_queue(repo, earmark, has_events):
    copy_store(repo, "format-2", has_events)
    brief = earmark("resume", "vat").stdout
    kept = ["Never touch migrations/.", "DEC-001", "4 passed", "Now the credit notes.", "Then the refunds."]
    covered_retracted_or_purged = ["I will look", "Use tabs", "walrus9"]
    assert [words for words in kept + covered_retracted_or_purged if words in brief] == kept
