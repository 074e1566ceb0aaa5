"""A brief arrives whole, and brings no file with it."""

import pytest

PRIVATE = "Nobody may read this."


@pytest.fixture
def long_brief(rig):
    """Pause a session that has more than fits, and return the lines of its brief's conversation."""
    steps = [f"Step {n} rounds the lines of order {n * 37} & checks that total < limit." for n in range(500)]
    rig.pause_turn("vat", " ".join(steps[:150]), " ".join(steps[150:]))
    report = rig.brief("vat")
    assert 5700 < report["tokens"] <= 6000
    return report["brief"].partition("## Conversation")[2].strip().splitlines()


def test_a_brief_of_6000_tokens_arrives_through_mcp_as_whole_as_the_client_allows(rig, client, long_brief):
    rig.earmark("install", client.name)
    told = client.ask("Where were we?", client.mcp("resume", thread="vat")).turns[-1]
    if client.takes_long_answers:
        assert [line for line in long_brief if line not in told] == []
    else:  # A shorter one, which says how to get the rest.
        assert "Step 499 rounds" in told
        assert "earmark brief vat" in told


def test_a_brief_of_6000_tokens_arrives_whole_through_resume_in(rig, client, long_brief):
    told = client.resume_in("vat")
    assert [line for line in long_brief if line not in told] == []


@pytest.mark.parametrize("name", ["claude", "gemini", "qwen"])
def test_a_file_that_a_reply_mentions_is_not_attached(rig, name):
    client = rig.client(name)
    for file in (rig.project / ".env", rig.project / "private.txt", rig.home / "private.txt"):
        file.write_text(f"# {PRIVATE}\n")
    reply = "The rate is in @.env and @private.txt or @~/private.txt as well."
    rig.pause_turn("vat", "Find where the VAT rate is set.", reply)

    told = client.resume_in("vat")

    assert "The rate is in" in told
    assert PRIVATE not in told
    # The same words do attach a file when the user types them.
    assert PRIVATE in client.ask(reply).turns[-1]
