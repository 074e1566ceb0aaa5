"""The live agent pauses with full notes, through the MCP tool."""

import json

import pytest

from e2e.rig.clients import CLIENTS
from e2e.rig.model import Say
from earmark.notes.schema import FIELDS

RULE = "Never edit anything under migrations/."
INVENTED_RULE = "Always write the tests first."
NOTES = {
    "title": "Round VAT per line",
    "goal": "Invoices that match the ledger to the cent",
    "rules": [{"text": RULE, "about": "the database"}, {"text": INVENTED_RULE}],
    "summary": "Orders are rounded.",
    "stopped": "Credit notes are untested.",
    "next": ["Round the credit notes."],
    "questions": ["Should old invoices change?"],
    "blockers": [],
    "tasks": [{"text": "Update the manual", "status": "in-progress"}],
    "decisions": [{"text": "Round half up", "why": "The ledger does", "rejected": ["Round half even"]}],
    "files": [{"path": "vat.py", "role": "Has the rate"}],
}
CONFIRMATION = "It is saved on vat, with one rule."


@pytest.fixture(scope="module", params=CLIENTS)
def paused(request, new_rig):
    """A machine on which one agent paused under its default sandbox, and then said so."""
    rig = new_rig()
    client = rig.client(request.param)
    rig.earmark("install", client.name)
    script = *client.look_up("pause"), client.mcp("pause", thread="vat", notes=NOTES), Say(CONFIRMATION)
    yield rig, client, client.ask(f"Fix the rounding, please. {RULE} Then let's stop here.", *script)
    rig.close()


def words_of(schema):
    """Yield the descriptions, keys and choices in a schema, at any depth."""
    if "description" in schema:
        yield schema["description"]
    yield from schema.get("enum", ())
    if "items" in schema:
        yield from words_of(schema["items"])
    for key, field in schema.get("properties", {}).items():
        yield key
        yield from words_of(field)


def test_the_skills_are_offered(paused):
    _, _, run = paused
    assert "earmark-pause" in run.turns[0]
    assert "earmark-resume" in run.turns[0]


def test_the_model_is_told_what_belongs_in_every_field(paused):
    _, _, run = paused
    offered = json.dumps(run.turns[-2].body, ensure_ascii=False)  # The request that it answers with the call.
    assert [words for words in words_of({"properties": FIELDS}) if words not in offered] == []


def test_only_the_rule_that_the_user_said_is_shown_as_theirs(paused):
    rig, _, _ = paused
    brief = rig.brief("vat")["brief"]
    assert f'"{RULE}" (about: the database)' in brief
    assert f"{INVENTED_RULE} (noted by the agent" in brief


def test_the_writer_is_told_what_failed_and_what_the_notes_cover(paused):
    _, _, run = paused
    answer = run.turns[-1].text.partition("Saved to vat from")[2]
    assert answer.count("Check failed") == 1
    assert f'The user did not say "{INVENTED_RULE}"' in answer
    assert "The notes cover the whole thread" in answer


def test_nested_fields_arrive_in_the_brief(paused):
    rig, _, _ = paused
    brief = rig.brief("vat")["brief"]
    assert "Round half up. Why: The ledger does. Rejected: Round half even." in brief
    assert "Update the manual (in progress)" in brief
    assert "vat.py: Has the rate" in brief


def test_the_agents_confirmation_leaves_nothing_uncovered(paused):
    rig, _, _ = paused
    rig.run(["grep", "-rqF", "--exclude-dir=earmark", CONFIRMATION, rig.home])  # It is in the transcript.
    report = rig.brief("vat")
    assert report["uncovered"] == 0
    assert "Fix the rounding, please." not in report["brief"]
    assert CONFIRMATION not in report["brief"]
