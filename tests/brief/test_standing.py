import pytest

from earmark.model.events import Answer, Interrupt, Limit, Plan, Proposal, Step
from tests.dialogue import Dialogue, busy, working

GOAL = "Make checkout round VAT per line, the way the Dutch invoices do."
PLAN = (
    "# Round per line\n\n1. Add `round_line()` to the billing module.\n2. Do not change the `Order` schema."
)
STOPPED = "Where it stopped"


def worked_on(dialogue, request, path, report):
    return dialogue.user(request).edit(path).run("make", "").agent(report)


@pytest.mark.parametrize(
    ("dialogue", "goal"),
    [
        pytest.param(working().user("commit").agent("Committed."), GOAL, id="a chore"),
        pytest.param(working().next_session().user("continue").agent("OK."), GOAL, id="a later session"),
        pytest.param(
            worked_on(
                working(),
                "Add a test for the VAT rounding.",
                "t.py",
                "Added a VAT rounding test for checkout.",
            ),
            GOAL,
            id="a follow-up",
        ),
        pytest.param(
            working().user("Forget that. Build a sitemap generator for the blog.").agent("OK."),
            "Build a sitemap generator for the blog.",
            id="left in so many words",
        ),
        pytest.param(
            worked_on(
                working(), "Build a sitemap generator for the blog.", "map.py", "The sitemap lists each post."
            ),
            "Build a sitemap generator for the blog.",
            id="left for other work",
        ),
        pytest.param(
            worked_on(Dialogue().user("hi").agent("Hello."), GOAL, "vat.py", "Done."),
            GOAL,
            id="after a greeting",
        ),
        pytest.param(
            working().note("goal", "Ship VAT").note("goal", "Ship refunds"), "Ship refunds", id="noted"
        ),
    ],
)
def test_the_goal_is_the_request_that_the_work_still_serves(dialogue, goal):
    assert dialogue.texts("goal") == [goal]


def test_a_person_outranks_an_agent_which_outranks_what_was_inferred_within_a_turn():
    dialogue = working().user("Go on with refunds.").edit("refund.py").note("stopped", "The agent's note")
    assert dialogue.agent("Refunds are half done now.").texts("stopped") == ["The agent's note"]
    dialogue.note("stopped", "My note", source="user").note("stopped", "The agent's second note")
    assert dialogue.texts("stopped") == ["My note"]
    dialogue.user("Finish the refunds.").edit("refund.py").agent("Refunds are finished and rounded.")
    assert dialogue.texts("stopped") == ["Refunds are finished and rounded."]


def test_new_next_steps_replace_the_old():
    dialogue = working().note("next", "Old one", "Old two").wait(hours=1).note("next", "First", "Second")
    assert dialogue.section("Next") == "1. First\n2. Second"


def test_pausing_does_not_become_where_the_work_stopped():
    dialogue = working().user("", command="earmark-pause").call("other", "", tool="earmark.pause").result()
    brief = dialogue.agent("Saved the thread as vat.").brief()
    assert "now rounds VAT" in dialogue.section(STOPPED)
    assert "Saved" not in brief
    assert "cut off" not in brief


@pytest.mark.parametrize(
    ("then", "still_next"),
    [
        pytest.param(lambda d: d, True, id="nothing since"),
        pytest.param(
            lambda d: d.user("Who reads the reports?").agent("The accountant does."), True, id="only talk"
        ),
        pytest.param(lambda d: d.user("Do it.").edit("credit.py").agent("Done."), False, id="work since"),
        pytest.param(
            lambda d: d.user("I updated the credit notes.").agent("Good."), False, id="the user did it"
        ),
    ],
)
def test_a_finished_task_is_not_a_next_step(then, still_next):
    dialogue = working().agent("Next steps:\n- Update the credit notes to use the new rounding.")
    assert ("credit notes" in then(dialogue).section("Next")) is still_next


def test_only_open_steps_of_the_to_do_list_are_next():
    dialogue = working().add(Plan, (Step("1", "Round orders", "in-progress"), Step("2", "Round refunds")))
    dialogue.add(Plan, (Step("1", status="done"),), partial=True).agent("Orders are rounded.")
    assert dialogue.section("Next") == "1. Round refunds"


def test_a_to_do_list_that_the_agent_stopped_keeping_is_not_next():
    dialogue = working().add(Plan, (Step("1", "Round orders", "in-progress"),))
    for number in range(5):
        dialogue.edit(f"order{number}.py")
    assert dialogue.agent("Everything is implemented.").section("Next") == ""


def test_a_question_is_open_until_the_user_speaks():
    dialogue = working().agent("Should old invoices be recomputed?")
    assert "wait for the user): Should old invoices be recomputed?" in dialogue.section("Open")
    assert dialogue.next_session().user("Leave the old invoices.").agent("OK.").section("Open") == ""
    assert dialogue.user("Leave them.").agent("OK.").section("Open") == ""


def test_a_fixed_failure_is_not_failing():
    dialogue = working().run("pytest", "2 failed", "failed").agent("Two tests fail in the refund module.")
    dialogue.user("Fix them.").edit("refund.py").run("pytest", "43 passed").agent("All 43 tests pass.")
    assert "fail" not in dialogue.brief().lower()


def test_what_was_true_for_a_moment_goes_with_the_next_turn():
    dialogue = working().agent("The dev server is running on port 3000.")
    assert "port 3000" in dialogue.brief()
    assert "port 3000" not in dialogue.user("Stop for today.").agent("Bye then.").brief()


def test_a_fix_that_the_user_says_failed_is_a_dead_end():
    dialogue = (
        working().agent("The fix was to raise the timeout to 30s.").user("It still fails.").agent("I see.")
    )
    tried = dialogue.section("Tried, did not work")
    assert 'raise the timeout to 30s. The user then said: "It still fails."' in tried


@pytest.mark.parametrize(
    "reverse",
    [
        lambda d: d.user("Use Postgres instead of SQLite.").agent("OK."),
        lambda d: d.user("Too slow.").agent("I switched to Postgres instead of SQLite."),
    ],
)
def test_a_reversed_decision_is_marked_so(reverse):
    dialogue = working().agent("I chose SQLite for the cache because it needs no server.")
    assert "- I chose SQLite" in dialogue.section("Decisions")
    assert "Reversed later: I chose SQLite" in reverse(dialogue).section("Decisions")


def test_a_second_answer_to_a_question_reverses_the_first():
    dialogue = working().add(Answer, "Which format?", "CSV").add(Answer, "Which format?", "Parquet")
    assert [line for line in dialogue.section("Decisions").split("\n") if "Reversed" not in line] == [
        "- Which format? → Parquet"
    ]


def test_a_cut_off_turn_tells_the_request_the_edits_and_what_never_returned():
    dialogue = working().user("Now do the same for credit notes.").edit("billing/credit.py")
    dialogue.call("delegate", "Survey the refunds", background=True).call("run", "make invoices")
    assert dialogue.section(STOPPED).split("\n")[:5] == [
        "- The last turn was cut off.",
        '- The request: "Now do the same for credit notes."',
        "- Edited since: billing/credit.py.",
        "- Started and not yet heard from: a subagent (Survey the refunds).",
        "- No result was recorded for `make invoices`.",
    ]
    assert "cut off" not in dialogue.next_session().user("Go on.").agent("Credit notes are done too.").brief()


def test_continue_after_an_interruption_keeps_the_request():
    dialogue = working().user("Now do the credit notes.").edit("credit.py").add(Interrupt).user("continue")
    assert 'The request: "Now do the credit notes."' in dialogue.edit("credit.py").section(STOPPED)


def test_prompts_that_a_limit_refused_are_not_yet_done():
    dialogue = working().user("Add the CSV export.").add(Limit).user("And update the README.").add(Limit)
    stopped = dialogue.section(STOPPED)
    assert stopped.startswith("- A usage limit stopped the last turn.")
    assert 'not yet done: "Add the CSV export."' in stopped
    assert 'not yet done: "And update the README."' in stopped
    assert dialogue.brief().count("update the README") == 1
    assert "not yet done" not in dialogue.user("Go on.").edit("export.py").agent("Both are in.").brief()


def test_a_plan_that_awaits_approval_says_to_wait():
    dialogue = working().user("Plan the refunds.").add(Proposal, PLAN)
    assert "not yet approved (wait for the user" in dialogue.section("Read first")
    assert "Approved plan: Round per line" in dialogue.user("Go ahead.").agent("On it.").section("Read first")


def test_the_latest_approved_plan_is_kept_whole_with_its_progress():
    dialogue = (
        working().add(Proposal, "# Old idea\n\nRound the `total` only.").add(Proposal, PLAN, "approved")
    )
    dialogue.add(Plan, (Step("1", "Add round_line", "done"), Step("2", "Update fixtures")))
    document = next(item for item in dialogue.items() if item.text == PLAN)
    assert dialogue.texts("document") == [PLAN]
    assert f"1 of 2 steps done. `earmark show {document.id}`" in dialogue.section("Read first")
    assert "Round the total" not in dialogue.brief()


def test_a_long_specification_and_an_accepted_draft_are_documents():
    specification = "Build an importer.\n" + "".join(f"Column {n} should hold a date.\n" for n in range(100))
    assert Dialogue().user(specification).texts("document") == [specification]
    draft = "Dear customers,\n\n" + "Our prices now include VAT on each line. " * 20
    dialogue = working().user("Draft a letter about it.").agent(draft)
    assert dialogue.texts("document") == []
    assert dialogue.user("Perfect.").texts("document") == [draft]


@pytest.mark.parametrize(
    "said",
    [
        "The simplest fix is to cache it in `memory`.",
        "The problem is probably a stale `cache`.",
        "The `build` still fails.",
        "Let me check the `config` next.",
    ],
)
def test_a_guess_or_a_passing_state_goes_when_its_turn_ends(said):
    dialogue = working().user("Speed up the invoice page.").agent(said).edit("page.py")
    assert said.replace("`", "") in dialogue.brief()
    assert said.replace("`", "") not in dialogue.agent("The page loads in 2 seconds.").brief()


def test_what_an_agent_takes_back_is_marked_disputed():
    dialogue = working().agent("I recommend keeping the `totals` in the session cookie for 30 days.")
    dialogue.user("Cookies leak to other sites.").agent("You're right. I moved them to the server.")
    assert "Disputed by the user: I recommend keeping" in dialogue.brief()


def test_a_rule_reverses_an_earlier_answer():
    dialogue = (
        working().add(Answer, "How is the rate set?", "Add a rate setting").user("Do not add a rate setting.")
    )
    assert "Reversed later: How is the rate set?" in dialogue.agent("OK.").section("Decisions")


def test_a_command_that_the_user_runs_does_not_cut_the_turn_off():
    assert "cut off" not in working().call("run", "ls", tool="user.shell").result().brief()


def test_the_agents_next_steps_are_numbered_one_a_line():
    dialogue = working().agent("Done.\n\n## Next steps\n- Round the refunds\n- Update the fixtures")
    assert dialogue.section("Next") == "1. Round the refunds\n2. Update the fixtures"


@pytest.mark.parametrize("asked", ["Add push notifications.", "Build a status page.", "Fix the merge sort."])
def test_a_request_is_no_chore_for_sharing_a_word_with_one(asked):
    assert Dialogue().user(asked).agent("OK.").texts("goal") == [asked]


def test_a_next_step_comes_before_open_tasks():
    assert working().note("task", "Some day").note("next", "Now").section("Next") == "1. Now\n2. Some day"


@pytest.mark.parametrize(
    ("said", "then"),
    [
        pytest.param(
            "The slow page is most likely a missing index on `orders`.",
            lambda d: d.user("Measure it.").run("make profile").agent("The time goes to rendering."),
            id="a guess",
        ),
        pytest.param(
            "I can also move the totals into `billing/totals.py` if you like.",
            lambda d: d.user("Who reads the reports?").agent("The accountant does."),
            id="an offer",
        ),
        pytest.param(
            "The rounding change is uncommitted on `vat-lines`.",
            lambda d: (
                d.user("Commit it.").run("git commit -am VAT", "[vat-lines abc1234] VAT").agent("Done.")
            ),
            id="a state that a commit ends",
        ),
        pytest.param(
            "The commit on `vat-lines` has not been pushed.",
            lambda d: d.user("Push it.").run("git push").agent("Done."),
            id="a state that a push ends",
        ),
        pytest.param(
            "PR #41 is open and waiting for review.",
            lambda d: d.user("41 got merged.").agent("Good."),
            id="a state that a merge ends",
        ),
        pytest.param(
            "The remaining blocker is the expired `STAGING_TOKEN`.",
            lambda d: d.user("Renewed.").run("make deploy").agent("Staging runs the new build."),
            id="a blocker",
        ),
    ],
)
def test_what_has_been_overtaken_is_not_said(said, then):
    dialogue = working().run("git commit -am Start", "[vat-lines 1234567] Start").agent(said)
    assert said.replace("`", "") in dialogue.brief()
    assert said.replace("`", "") not in then(dialogue).brief()


def test_a_state_outlasts_mere_talk():
    dialogue = working().agent("The rounding change is uncommitted on `vat-lines`.")
    assert "uncommitted on vat-lines" in dialogue.user("Who reads it?").agent("The accountant does.").brief()


@pytest.mark.parametrize(
    ("said", "merged"),
    [
        ("41 is merged now.", True),
        ("PR #41 has been merged.", True),
        ("I merged 41.", True),
        ("Deploy it once 41 is merged.", False),
        ("Is 41 merged?", False),
        ("PR #41 hasn't been merged.", False),
        ("I merged main, and 41 tests pass.", False),
        ("I merged #40, which #41 builds on.", False),
    ],
)
def test_a_pull_request_says_that_it_was_merged(said, merged):
    dialogue = working().run("gh pr create --title 'Round VAT'", "https://example.com/shop/pull/41")
    brief = dialogue.agent("Done.").user(said).agent("I see.").brief()
    assert "Opened PR #41: Round VAT" in brief
    assert ("Round VAT (since merged)" in brief) is merged


def test_of_a_plan_that_was_carried_out_only_the_reasons_stay():
    plan = "# Refunds\n\nAdd `round_refund()` to the module.\n\nKeep `Decimal`, because floats lose cents."
    dialogue = working().user("Plan the refunds.").add(Proposal, plan, "approved")
    assert "Add round_refund()" in dialogue.brief()
    brief = dialogue.edit("refund.py").agent("Refunds are rounded.").brief()
    assert "Add round_refund()" not in brief
    assert "floats lose cents" in brief


def test_nothing_is_quoted_from_a_plan_that_another_replaced():
    dialogue = working().add(Proposal, "# Cents\n\nKeep `int` cents, because they are exact.", "approved")
    assert "they are exact" in dialogue.brief()
    assert "they are exact" not in dialogue.add(Proposal, PLAN, "approved").brief()


def test_a_turn_that_the_user_cut_short_keeps_its_last_words_until_work_goes_on():
    dialogue = working().user("Fix the refunds.").edit("refund.py").agent("Next I will rebuild the fixtures.")
    dialogue.add(Interrupt).user("I have to leave now.").agent("Goodbye.")
    assert "the agent said: Next I will rebuild the fixtures." in dialogue.section(STOPPED)
    assert "the agent said" not in dialogue.user("Go on.").edit("fixtures.py").agent("Rebuilt.").brief()


def test_the_goal_is_the_request_that_later_turns_speak_of():
    aim = "We want to sell vouchers that customers redeem at checkout."
    dialogue = worked_on(Dialogue(), "Fix the year in the mail footer.", "footer.html", "The year is right.")
    worked_on(dialogue, aim, "voucher.py", "Customers can redeem vouchers at checkout.")
    for part in ("balance", "expiry", "admin page", "refunds"):
        worked_on(dialogue, f"Now add the {part}.", "voucher.py", f"Vouchers at checkout have their {part}.")
    assert dialogue.texts("goal") == [aim]


def test_a_goal_among_many_like_it_is_not_passed_off_as_certain():
    assert busy(Dialogue(), 12).section("Goal").startswith("- Among other requests: ")
    assert working().section("Goal") == f'- "{GOAL}"'


def test_a_request_that_was_cut_off_is_not_said_under_the_goal_too():
    dialogue = working().user("Now round VAT per line on the credit notes too.")
    brief = dialogue.edit("credit.py").run("make").run("make all").call("run", "make check").brief()
    assert brief.count("on the credit notes too") == 1
    assert GOAL in brief


def test_opening_a_pull_request_is_not_the_fix_that_failed():
    dialogue = working().agent("PR #41 is created. The fix was to raise the timeout to 30s.")
    tried = dialogue.user("It still fails.").agent("I see.").section("Tried, did not work")
    assert "raise the timeout" in tried
    assert "#41" not in tried
