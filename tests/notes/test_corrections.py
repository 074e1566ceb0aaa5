import json
import shutil
from typing import get_args

import pytest

from earmark.model.notes import NoteKind, Notes
from earmark.note import note
from earmark.project import Project
from tests.support import ago, holding, store_of
from tests.transcripts import start

RULE = "Never touch migrations/."
SECRET = "Walrus-Marmalade-Tuesday"


@pytest.fixture
def session(repo, earmark):
    session = start("claude", repo).prompt(f"Make VAT round half up. {RULE}").reply("It rounds half up now.")
    earmark("pause", "vat")
    return session


def rules_in_brief(earmark, *arguments):
    return earmark.brief_has([RULE, "Keep the docs short.", "Always run the linter."], *arguments)


def noted(earmark, code=0, **notes):
    return earmark("pause", "--notes", "-", stdin=json.dumps(notes), code=code)


@pytest.mark.parametrize("kind", [*get_args(NoteKind), "Dead-End"])
def test_every_kind_can_be_noted_and_reaches_the_brief(repo, earmark, kind):
    earmark("note", kind, "quokka.txt")
    (item,) = earmark.json("show")["items"]
    assert (item["kind"], item["text"], item["source"]) == (
        kind.lower().replace("-", "_"),
        "quokka.txt",
        "user",
    )
    assert "quokka.txt" in earmark.brief()


def test_a_note_from_inside_a_session_is_the_agents(session, earmark, monkeypatch):
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", session.id)
    assert earmark.json("note", "discovery", "Totals are cached.")["items"][0]["source"] == "agent"


def test_notes_as_people_save_them_give_the_same_items(repo, earmark):
    notes = {"Dead-Ends": ["Caching"], "goal": None, "tasks": [{"text": "Round", "status": "In Progress"}]}
    untidy = f"\ufeff\r\n```json\r\n// Mine\r\n{json.dumps(notes)[:-1]},}}\r\n```\r\n"
    earmark("pause", "--notes", "-", stdin=untidy.encode())
    items = earmark.json("show")["items"]
    assert [(item["kind"], item.get("status")) for item in items] == [
        ("dead_end", None),
        ("task", "in-progress"),
    ]


def test_a_new_goal_stopped_or_next_replaces_the_old(repo, earmark):
    noted(earmark, goal="Old goal", stopped="Old stop", next=["Old one", "Old two"])
    noted(earmark, goal="New goal", stopped="New stop", next=["New one", "New two"])
    assert earmark.texts() == ["New goal", "New stop", "New one", "New two"]
    assert "Old goal" in earmark.texts("--all")


def test_decisions_keep_their_labels_and_can_be_superseded(repo, earmark):
    noted(earmark, decisions=["Use floats", {"text": "Round per line", "why": "the invoices do"}])
    earmark("forget", "DEC-002")
    earmark("note", "decision", "Use Decimal", "--supersedes", "dec-001")
    first, third = earmark.json("show", "--all")["items"]
    assert (first["label"], third["label"], third["supersedes"]) == ("DEC-001", "DEC-003", first["id"])


def test_a_note_is_later_than_all_that_its_thread_has_seen_whatever_the_clock(repo, earmark):
    earmark("pause", "vat", "-m", "From a clock that is right.")
    note(Project(repo, now=lambda: ago(days=400)), Notes(stopped="From a clock that is slow."))
    assert earmark.texts(kind="stopped") == ["From a clock that is slow."]


def test_a_dropped_rule_is_shown_and_stays_dropped_when_the_transcript_is_read_again(repo, session, earmark):
    noted(earmark, rules=[RULE])
    assert f'Dropped rule: "{RULE}"' in noted(earmark, drop=['"never touch migrations/."']).stdout
    shutil.rmtree(store_of(repo) / "cache")
    session.prompt("Add a test.").reply("Added.")
    assert "migrations" not in earmark("resume").stdout
    assert holding(store_of(repo) / "records", RULE)


def test_a_sentence_of_the_conversation_can_be_dropped_and_the_rest_of_its_prompt_stays(session, earmark):
    assert RULE in noted(earmark, drop=["never touch migrations"]).stdout
    assert earmark.brief_has(["Make VAT round half up.", "migrations"], "--full") == [
        "Make VAT round half up."
    ]


def test_several_matches_are_an_error_that_lists_them(session, earmark):
    noted(earmark, rules=["Keep the tests green.", "Keep the docs short."])
    for said in (noted(earmark, 1, drop=["keep the"]), earmark("forget", "--match", "keep the", code=1)):
        assert "tests green" in said.stderr and "docs short" in said.stderr
    earmark("forget", "--match", "keep the", "--yes")
    assert rules_in_brief(earmark) == [RULE]


@pytest.mark.parametrize(
    "arguments", [["abcdef123456"], ["--match", "never said"], ["--match", "a", "--purge"]]
)
def test_forgetting_what_is_not_there_is_an_error(session, earmark, arguments):
    earmark("forget", *arguments, code=1)
    assert rules_in_brief(earmark) == [RULE]


def test_purged_text_is_in_no_file_and_does_not_come_back(repo, home, earmark):
    session = start("claude", repo).prompt(f"{SECRET} opens the door. {RULE}").run(f"open {SECRET}", "", 1)
    session.reply(f"The cause is that **{SECRET}** has expired.")
    session.prompt("Go on. " * 20 + f"Try {SECRET} again.").reply("It still fails.")
    name = earmark.json("pause")["thread"]
    earmark("note", "decision", "Rotate it", "--why", f"{SECRET.lower()} leaked")
    earmark("send", name, f"Use {SECRET}.")
    earmark("search", "door")
    earmark("forget", "--match", SECRET, "--purge")
    assert holding(store_of(repo), "Walrus") == holding(home / ".local", "Walrus") == []

    session.prompt("Add a test.").reply("Added.")
    said = [
        earmark(*command).output
        for command in (["sessions"], ["resume"], ["brief", "--transcript", session.path])
    ]
    assert holding(store_of(repo), "Walrus") == [] and "walrus" not in "".join(said).lower()
    assert rules_in_brief(earmark) == [RULE]


def test_an_item_can_be_purged_by_its_id_even_after_it_was_retracted(repo, session, earmark):
    (rule,) = [item for item in earmark.json("show")["items"] if item["kind"] == "remark"]
    earmark("forget", rule["id"])
    earmark("forget", rule["id"], "--purge")
    assert holding(store_of(repo), "migrations") == []
    assert not earmark("list").stderr


@pytest.mark.parametrize("word", ["user", "claude", "pause", "snapshot", "finished", "2026"])
def test_purging_a_word_that_the_format_uses_damages_no_record(session, earmark, word):
    earmark("forget", "--match", word, "--purge")
    assert not earmark("list").stderr
    assert rules_in_brief(earmark, "vat") == [RULE]


def test_a_renamed_thread_answers_to_its_old_name(session, earmark):
    assert earmark("move", "vat", "checkout").stdout == "Renamed vat to checkout.\n"
    assert earmark.threads() == ["checkout"]
    assert earmark.json("note", "task", "Round", "--thread", "vat")["thread"] == "checkout"


def test_threads_merge_only_when_told_to(session, earmark):
    earmark("pause", "credit", "--notes", "-", stdin='{"rules": ["Keep the docs short."]}')
    assert "--merge" in earmark("move", "vat", "credit", code=1).stderr
    earmark("move", "vat", "absent", "--merge", code=1)
    earmark("move", "vat", "credit", "--merge")
    assert earmark.threads() == ["credit"]
    assert rules_in_brief(earmark, "vat") == [RULE, "Keep the docs short."]


def test_a_refiled_session_takes_its_items_and_its_later_work_along(session, earmark):
    earmark("note", "rule", "Keep the docs short.")
    assert earmark.json("move", "vat", "rounding", "--session", session.id[-8:]) == {"thread": "rounding"}
    session.prompt("Always run the linter.").reply("Understood.")
    earmark("resume", "rounding")
    assert rules_in_brief(earmark, "rounding") == [RULE, "Always run the linter."]
    assert earmark.texts("vat") == ["Keep the docs short."]


def test_a_decision_can_supersede_an_earlier_one_of_the_same_note(repo, earmark):
    noted(earmark, decisions=["Use floats", {"text": "Use Decimal", "supersedes": "DEC-001"}])
    first, second = earmark.json("show", "--all")["items"]
    assert (first["label"], second["supersedes"]) == ("DEC-001", first["id"])


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        ("task --status wip", "Use one of not-started, in-progress, blocked, done"),
        ("decision --confidence sure", "Use one of high, medium, low"),
        ("decision --status done", "A decision has no status"),
        ("task --confidence high", "A task has no confidence"),
    ],
)
def test_a_flag_that_does_not_fit_a_note_says_what_would(repo, earmark, flags, said):
    assert said in earmark("note", *flags.split(), "Round", code=1).stderr
