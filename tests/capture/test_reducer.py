import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from earmark.capture.reducer import CaptureState, capture
from earmark.model.events import Answer, Compaction, Interrupt, Limit, Plan, Proposal, Step
from earmark.sessions.clean import clean_events
from tests.dialogue import Dialogue, busy, working

PLAN = "# Round per line\n\n1. Add `round_line()` because totals drift.\n2. Update the fixtures."
STEPS = [
    lambda d: d.user("Add a CSV export, but never overwrite a file."),
    lambda d: d.user("yes"),
    lambda d: d.user("continue"),
    lambda d: d.user("It still fails."),
    lambda d: d.user("Use tabs, not spaces.", mid_turn=True),
    lambda d: d.user("", command="earmark-pause"),
    lambda d: d.agent("The fix is in `a/b.py`. Next step: run the importer. Want me to commit it?"),
    lambda d: d.agent("Let me look."),
    lambda d: d.edit("a/b.py"),
    lambda d: d.edit("a/new.py", "create"),
    lambda d: d.edit("a/new.py", "delete"),
    lambda d: d.run("pytest -q", "1 failed, 2 passed", "failed"),
    lambda d: d.run("git commit -m Round", "[main 1234567] Round"),
    lambda d: d.run("git commit --amend", "[main 7654321] Round"),
    lambda d: d.run("git push && git switch next", "Switched to branch 'next'"),
    lambda d: d.call("run", "make"),
    lambda d: d.call("delegate", "Survey", background=True),
    lambda d: d.call("ask", "Which one?"),
    lambda d: d.call("other", "", tool="earmark.pause"),
    lambda d: d.call("run", "rm x").result("rejected", "Don't delete anything."),
    lambda d: d.add(Answer, "Which one?", "CSV", "Comma-separated"),
    lambda d: d.add(Plan, (Step("1", "Write it", "in-progress"), Step("2", "Test it"))),
    lambda d: d.add(Plan, (Step("1", status="done"),), partial=True),
    lambda d: d.add(Plan, (Step("1", "Something else"),)),
    lambda d: d.add(Proposal, PLAN),
    lambda d: d.add(Proposal, PLAN, "approved"),
    lambda d: d.add(Compaction, "Key concepts:\n- The `loader` cannot read 2 sheets."),
    lambda d: d.add(Limit),
    lambda d: d.add(Interrupt),
    lambda d: d.wait(seconds=-10),
]


def captured(pieces):
    """As the store would hold it, with the state saved and read again between pieces."""
    state, items = CaptureState(session="s"), {}
    for piece in pieces:
        changes = capture(state, clean_events(piece))
        items = {key: item for key, item in items.items() if key not in changes.removed}
        items |= {item.id: item for item in changes.items}
        state = msgspec.json.decode(msgspec.json.encode(state), type=CaptureState)
    return items


@given(st.lists(st.sampled_from(STEPS), min_size=10, max_size=60), st.sets(st.integers(0, 90)))
def test_any_split_gives_the_same_items(steps, cuts):
    dialogue = Dialogue()
    for step in steps:
        step(dialogue)
    events, edges = dialogue.events, [0, *sorted(cuts), None]
    whole = captured([events])
    assert captured(events[start:end] for start, end in zip(edges, edges[1:], strict=False)) == whole  # noqa: RUF007
    assert captured([event] for event in events) == whole


def test_the_state_does_not_grow_with_the_session():
    def size(turns):
        state = CaptureState(session="s")
        capture(state, busy(Dialogue(), turns).events)
        return len(msgspec.json.encode(state))

    assert size(1000) < 1.1 * size(400)


def test_a_users_item_is_the_text_at_its_span():
    dialogue = working().user("First this. Then add an export, but never overwrite a file.\n- And a third.")
    texts = {event.id: getattr(event, "text", "") for event in dialogue.events}
    said = [item for item in dialogue.agent("OK.").items() if item.source == "user"]
    assert len(said) == 5
    assert all(texts[item.event][slice(*item.span)] == item.text for item in said)


@pytest.mark.parametrize(
    ("reply", "answer", "decision"),
    [
        ("Shall I reissue all the invoices?", "yes", 'Shall I reissue all the invoices? → "yes"'),
        (
            "Two ways:\n1. Round in the view\n2. Round in the model\n\nWhich do you prefer?",
            "yes, do option 2",
            'Round in the model → "yes, do option 2"',
        ),
        (
            "### Option A: Cents\nFast.\n### Option B: Decimal\nExact.",
            "Go with option B.",
            "Option B: Decimal →",
        ),
        ("¿Borro los registros antiguos?", "Sí", '¿Borro los registros antiguos? → "Sí"'),
    ],
)
def test_a_bare_answer_is_paired_with_what_it_agreed_to(reply, answer, decision):
    assert decision in working().user("What now?").agent(reply).user(answer).agent("Done.").section(
        "Decisions"
    )


def test_a_picked_option_comes_with_its_meaning():
    dialogue = working().add(Answer, "How to store money?", "Decimal (Recommended)", "Exact to the cent.")
    assert "How to store money? → Decimal: Exact to the cent." in dialogue.section("Decisions")


@pytest.mark.parametrize(
    ("command", "output", "outcome", "told"),
    [
        (
            "pytest -q",
            "FAILED t.py::test_refund\n1 failed, 41 passed",
            "failed",
            "1 failed, 41 passed (test_refund)",
        ),
        (
            "cd web && npm test 2>&1 | tail",
            "Test Files 2 passed\nTests 9 passed",
            "ok",
            "`npm test`, 9 passed",
        ),
        (
            "cargo test",
            "test result: ok. 3 passed; 0 failed\ntest result: ok. 0 passed; 0 failed",
            "ok",
            "3 passed",
        ),
        ("python -m unittest", "Ran 7 tests in 0.1s\n\nOK", "ok", "7 tests passed"),
        ("npx jest", "No tests found, exiting with code 0", "ok", "no tests were found"),
        (
            "npx vitest run",
            "Error: listen EPERM: operation not permitted",
            "failed",
            "the sandbox stopped it",
        ),
        ("go test ./...", "--- FAIL: TestRound (0.00s)", "failed", "the command failed (TestRound)"),
    ],
)
def test_the_last_test_run_is_told_as_it_went(command, output, outcome, told):
    dialogue = working().user("Test it.").run("pytest", "99 failed", "failed").run(command, output, outcome)
    stopped = dialogue.agent("Ran them.").section("Where it stopped")
    assert told in stopped
    assert "99 failed" not in stopped


def test_a_test_run_is_not_current_after_an_edit():
    dialogue = working().run("pytest", "5 passed").edit("billing/vat.py").agent("Changed it.")
    assert "5 passed. Files were edited after it." in dialogue.brief()


@pytest.mark.parametrize(
    ("then", "told"),
    [
        ("git status", "abc1234 on main, not pushed in this session: Round VAT"),
        ("git push -u origin main", "abc1234 on main, pushed: Round VAT"),
        ("git rebase origin/main", "- Commit abc1234 on main: Round VAT"),
    ],
)
def test_a_commit_says_whether_it_was_pushed(then, told):
    dialogue = working().run("git commit -am 'Round VAT'", "[main abc1234] Round VAT").run(then)
    brief = dialogue.agent("Done.").brief()
    assert told in brief
    assert "not committed" not in brief


def test_files_are_those_that_changed_and_stayed():
    dialogue = working().edit("/tmp/try.py", "create").edit("gone.py", "create").edit("gone.py", "delete")
    dialogue.call("edit", "/shop/refused.py").result("failed").edit("tests/test_vat.py", "create")
    assert dialogue.section("Files") == "- Changed: billing/vat.py, tests/test_vat.py (new)"


def test_an_error_is_kept_with_the_command_that_got_round_it():
    dialogue = working().run("pip install lxml", "error: externally managed", "failed")
    brief = dialogue.run("pip install --user lxml").agent("Installed.").brief()
    assert "failed (error: externally managed); `pip install --user lxml` worked" in brief


def test_research_keeps_its_conclusions_sources_and_notes():
    dialogue = Dialogue().user("Research which heat pump suits an old house.")
    dialogue.call("fetch", "https://example.org/pumps").result()
    dialogue.call(
        "create", "/shop/notes/pumps.md", text="Radiators need a flow of 55 degrees or less."
    ).result()
    brief = dialogue.agent("In short, a high-temperature pump suits it best.").brief()
    kept = ("example.org/pumps", "notes/pumps.md", "flow of 55 degrees", "high-temperature pump suits")
    assert all(part in brief for part in kept)


@pytest.mark.parametrize(
    "say",
    [
        lambda d, text: d.user(text),
        lambda d, text: d.agent(text),
        lambda d, text: d.run(text, text, "failed"),
        lambda d, text: d.add(Compaction, text),
    ],
)
@pytest.mark.parametrize(
    "unit", ["a", " ", "- a\n", "`", "[", "a/", "<a>\n", "1. ", ". ", '"', "git ", "never, ", "错。"]
)
def test_a_huge_odd_text_gives_few_items(say, unit):
    assert len(say(working(), "x" + unit * 50_000).items()) < 250


def test_files_read_and_commands_used_again_are_kept():
    dialogue = working().call("read", "/shop/docs/tax.md").result().run("make invoices").run("make once")
    brief = dialogue.run("cd /shop && make invoices 2>&1").agent("Built.").brief()
    assert "Read or mentioned: docs/tax.md" in brief
    assert "Ran `make invoices`" in brief
    assert "make once" not in brief


def test_edits_are_not_called_uncommitted_once_a_rebase_has_taken_them():
    assert (
        "not committed" not in working().run("git add . && git rebase --continue").agent("Rebased.").brief()
    )


def test_another_command_is_not_taken_for_a_way_round_an_error():
    dialogue = working().run("gh auth status", "error: no token", "failed").run("gh auth login --help")
    assert "worked" not in dialogue.agent("Stuck.").brief()


def test_prose_among_the_lines_of_a_pasted_log_is_not_the_users():
    log = "".join(f"[job] step {step} started\nNever run this tool as root.\n" for step in range(8))
    assert working().user(f"It hangs.\n{log}[job] stuck here").texts("rule") == []


@pytest.mark.parametrize(
    ("reply", "cut_off"),
    [
        ("That failed. I will write it in Python instead.", True),
        ("Now let me run the tests:", True),
        ("Fixed the rounding. I'll keep to that style.", False),
    ],
)
def test_a_reply_that_only_announces_a_call_does_not_end_the_turn(reply, cut_off):
    assert ("cut off" in working().user("Fix refunds.").edit("refund.py").agent(reply).brief()) is cut_off


PIECES = [*'\n\n  `*#|>-:.?!"<[(1。，\ud83d', "```", "**", "</a>", "/a/b.py"]
PIECES += ["Never ", "the fix ", "yes", "option 2", "ห้าม"]


@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=25).map("".join), min_size=6, max_size=6))
def test_any_text_gives_a_brief(texts):
    dialogue = Dialogue().user(texts[0]).agent(texts[1]).run(texts[2], texts[3], "failed").edit(texts[2])
    dialogue.add(Proposal, texts[4]).add(Answer, texts[0], texts[5], typed=True).agent(texts[4]).user(
        texts[5]
    )
    assert dialogue.add(Compaction, texts[3]).agent(texts[0]).brief(200).startswith("# vat")


def test_a_command_that_works_after_an_edit_is_no_way_round_an_error():
    dialogue = working().run("npx tsc --noEmit --strict", "error: bad type", "failed").edit("a.ts")
    assert "worked" not in dialogue.run("npx tsc --noEmit").agent("Fixed.").brief()


def test_the_setting_that_got_round_a_failure_outlasts_its_turn():
    dialogue = working().user("Build it.").run("make", "error: cannot write", "failed")
    dialogue.agent("Builds need `CACHE_DIR=/var/build` here.").run("make all").agent("Built.")
    assert "CACHE_DIR=/var/build" in dialogue.brief()


def test_a_last_reply_that_is_only_a_heading_announces_a_call():
    stopped = working().user("Audit it.").run("make audit").agent("### 2. Commit the report").section("Where")
    assert "cut off" in stopped
    assert "last words: 2. Commit the report" in stopped


def test_a_call_with_no_result_says_what_it_was_for_if_its_command_is_cut():
    dialogue = working().user("Ship it.").call("run", "git add .\ngit commit", text="Commit the rounding")
    assert "No result was recorded for `git add .` (Commit the rounding)." in dialogue.brief()


def test_the_front_matter_of_a_written_note_is_not_quoted():
    note = "---\ncreated: 2026-03-02 12:00\n---\n\nRadiators need a flow of 55 degrees or less."
    brief = working().call("create", "/shop/notes.md", text=note).result().agent("Noted.").brief()
    assert "55 degrees" in brief
    assert "created" not in brief


@pytest.mark.parametrize(
    "said", ["Let me get the failure details.", "Let me find the root cause of the crash."]
)
def test_setting_out_to_look_is_no_discovery(said):
    assert working().user("CI is red.").agent(said).run("make").agent("Fixed.").texts("discovery") == []
