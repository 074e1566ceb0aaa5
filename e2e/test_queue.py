"""What the real clients pass on to the model: all of the queue, unchanged, and no file that a text names."""

import json
import re

import pytest

from e2e.rig.model import Say

SHEET = "1BxiMVs0XRA5nFMdKvBdBZjgmUUqptlbs74OgvE2upms"
MENTIONS = "See @private.txt and run $deploy, or [$deploy](skill://deploy)."
ATTACHED = "Words that nobody meant to send"


def queued(rig):
    return json.loads(rig.earmark("list", "--json").stdout)[0]["queued"]


def follow_the_parts(client):
    """Return a script for a model that asks for the next part until it has the last."""

    def step(request):
        if "(the last)" in request:
            return Say("Done.")
        part = max(map(int, re.findall(r"thread=vat and part=(\d+)", request.text)))
        return client.mcp("resume", thread="vat", part=part)

    return [step] * 12


@pytest.fixture
def session(rig, client):
    rig.earmark("install", client.name)
    first = client.ask("Round VAT per line.", Say("Orders are rounded now."))
    rig.earmark("pause", "vat")
    return first.session


@pytest.fixture
def bait(rig):
    (rig.project / "private.txt").write_text(ATTACHED)
    (skill := rig.home / ".agents/skills/deploy").mkdir(parents=True)
    (skill / "SKILL.md").write_text(f"---\nname: deploy\ndescription: Ships it\n---\n{ATTACHED}\n")


def test_a_queue_that_no_hook_or_answer_can_hold_arrives_whole(rig, client, session):
    rig.earmark("send", "vat", "請" * 15_000)
    rig.earmark("send", "vat", "".join(f"row{number}.\n" for number in range(2500)))

    run = client.ask("Go on.", *follow_the_parts(client), session=session, flags=client.free_hand)

    request = run.turns[-1]
    assert request.count("請") == 15_000
    assert re.findall(r"row(\d+)\.", request.text) == [str(number) for number in range(2500)]
    assert queued(rig) == 0


def test_a_message_arrives_as_typed_and_attaches_nothing(rig, client, session, bait):
    message = f"Run make 2>&1 <input for sheet {SHEET}. {MENTIONS}"
    rig.earmark("send", "vat", message)
    script = [client.mcp("resume"), client.mcp("search", words="private"), Say("Done.")]

    request = client.ask("Go on.", *script, session=session, flags=client.free_hand).turns[-1]

    assert request.count(message) == 1
    assert ATTACHED not in request
    assert queued(rig) == 0


def test_the_prompt_that_starts_an_agent_attaches_nothing(rig, client, bait):
    rig.earmark("pause", "vat", "-m", f"Orders are rounded. {MENTIONS}")
    rig.earmark("send", "vat", "-", stdin=f"/init\n!touch ran\nThen the changelog. {MENTIONS}")

    rig.earmark("resume", "vat", "--in", client.name)

    request = rig.model.turns[-1]
    assert "Orders are rounded." in request and "/init\n!touch ran\nThen the changelog." in request
    assert ATTACHED not in request
    assert not (rig.project / "ran").exists()
