"""Work passes from one agent to another."""

import re
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from e2e.rig.clients import CLIENTS
from e2e.rig.model import HANG, Say

RULE = "Never edit anything under migrations/."
NEW_RULE = "Always run the linter before you commit."


@pytest.fixture(scope="module", params=CLIENTS)
def paused(request, new_rig):
    """A machine on which one agent was given a rule, and paused with notes that cover nothing."""
    rig = new_rig()
    rig.earmark("install")
    first = rig.client(request.param)
    pause = first.mcp("pause", thread="vat", notes={"next": ["Round the credit notes."]})
    first.ask(f"Round VAT per line. {RULE} Then let's stop here.", pause)
    yield rig
    rig.close()


@pytest.mark.parametrize("name", CLIENTS)
def test_a_rule_stated_in_one_agent_reaches_the_model_in_another(paused, name):
    second = paused.client(name)
    before, after = second.ask("Where were we?", second.mcp("resume")).turns
    assert RULE not in before
    assert RULE in after
    assert "Round the credit notes." in after


def test_a_session_killed_with_no_pause_can_be_resumed(rig, client):
    rig.earmark("install", client.name)
    script = client.create("credit.py", "CENT = 1\n"), HANG
    with ThreadPoolExecutor() as pool:
        run = pool.submit(
            client.ask, f"Round VAT per line. {RULE}", *script, flags=client.free_hand, code=None
        )
        rig.wait_until(lambda: run.done() or len(rig.model.turns) == 2)
        # Claude Code writes its transcript a moment behind.
        rig.wait_until(lambda: run.done() or "credit.py" in rig.earmark("brief", code=None).stdout)
        # Within the sandbox, this reaches nothing but what the test started.
        doomed = [pid for pid in rig.sandbox.processes() if pid != 1]
        rig.run(["sh", "-c", 'kill -9 "$@"', "kill", *doomed], code=None)
    assert run.result().code != 0

    heir = rig.client("claude")
    rig.earmark("install", "claude")
    told = heir.ask("Where were we?", heir.mcp("resume")).turns[-1]
    assert RULE in told
    assert "credit.py" in told


@pytest.mark.parametrize(
    ("here", "there"),
    [("claude", "codex"), ("codex", "gemini"), ("gemini", "opencode"), ("opencode", "claude")],
)
def test_what_another_agent_did_reaches_the_original_session_once(rig, here, there):
    rig.earmark("install", here, there)
    here, there = rig.client(here), rig.client(there)
    original = here.ask(f"Round VAT per line. {RULE}", here.mcp("pause", thread="vat")).session
    script = there.mcp("resume", thread="vat"), there.create("credit.py", "CENT = 1\n"), Say("It rounds now.")
    there.ask(f"Go on with the credit notes. {NEW_RULE}", *script, flags=there.free_hand)

    for prompt in ("What is left?", "And after that?"):
        (request,) = here.ask(prompt, session=original).turns
        assert request.count(NEW_RULE) == 1
        assert request.count("before editing: credit.py") == 1
    assert not (rig.home / ".local/share/earmark/hooks.log").exists()


PLAN = """# Round VAT per line

1. Add `round_line()` to vat.py, with ROUND_HALF_UP.
2. Call it from the credit notes, keeping the sign.
3. Regenerate the fixture (€ 19,99 × 3) and compare it to the cent.

Leave old invoices as they are."""


def test_an_approved_plan_outlives_its_transcript_and_its_file(rig):
    rig.earmark("install")

    def write_the_plan(request):
        path = re.search(r"/\S+/plans/[\w-]+\.md", request.text)[0]
        return Say(tool="Write", arguments={"file_path": path, "content": PLAN})

    rig.model.play(write_the_plan, Say(tool="ExitPlanMode", arguments={}), Say("I will start on it."))
    terminal = rig.client("claude").open("--permission-mode", "plan")
    terminal.enter("Plan how to round VAT per line.")
    terminal.confirm("Would you like to proceed?")
    terminal.expect("I will start on it.")
    terminal.rest()
    terminal.leave()
    rig.settle()
    for folder in ("projects", "plans"):
        shutil.rmtree(rig.home / ".claude" / folder)

    heir = rig.client("opencode")

    def read_the_plan(request):
        return heir.mcp("show", what=re.search(r"approved a plan.*`earmark show (\w+)`", request.text)[1])

    assert PLAN in heir.ask("Where were we?", heir.mcp("resume"), read_the_plan).turns[-1]
