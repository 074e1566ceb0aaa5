"""The facts that are read from a session, and how a brief tells them."""

from datetime import UTC, datetime, timedelta

import msgspec
import pytest

from earmark.conversation.facts import FactReader
from earmark.conversation.items import describe_fact
from earmark.model import events as ev
from earmark.model import facts as f
from earmark.sessions.clean import clean_events
from tests.transcripts import AGENTS, start

START = datetime(2026, 3, 1, tzinfo=UTC)
PLAN = "# Round per line\n\n1. Add `round_line()`.\n2. Update the fixtures."
COMMIT = ("git commit -am 'Round VAT'", "[main abc1234] Round VAT")
every_agent = pytest.mark.parametrize("agent", AGENTS)


class Events:
    """A session in /shop that has had one prompt."""

    def __init__(self):
        self.events = []
        self.add(ev.Context, cwd="/shop").add(ev.Prompt, "Round VAT.")

    def add(self, kind, *fields, **named):
        number = len(self.events)
        self.events.append(kind(f"e{number}", START + timedelta(seconds=number), *fields, **named))
        return self

    def call(self, action, target, output="", outcome="ok", **named):
        """With `outcome=None` the call gets no result."""
        self.add(ev.Call, action, "tool", target, **named)
        return self.add(ev.Result, self.events[-1].id, outcome, output) if outcome else self

    def run(self, *arguments):
        return self.call("run", *arguments)

    def read(self):
        reader, changes = FactReader(), {}
        reader.read(clean_events(self.events), changes)
        return reader, sorted(filter(None, changes.values()), key=lambda fact: fact.at)

    def facts(self, kind):
        return [fact for fact in self.read()[1] if isinstance(fact, kind)]

    def told(self, kind):
        return list(map(describe_fact, self.facts(kind)))

    def files(self):
        return {file.path: file.change for file in self.facts(f.File)}

    def todos(self):
        return [(todo.text, todo.status) for todo in self.facts(f.Todo)]

    def last_turn(self):
        return self.read()[0].last_turn()


@pytest.fixture
def session():
    return Events()


@pytest.mark.parametrize(
    ("actions", "change"),
    [
        ("read", "read"),
        ("read edit", "edited"),
        ("edit read", "edited"),
        ("create edit", "new"),
        ("edit delete", "deleted"),
        ("create delete", None),
    ],
)
def test_a_file_has_the_change_that_its_calls_add_up_to(session, actions, change):
    for action in actions.split():
        session.call(action, "/shop/billing/vat.py")
    assert session.files() == ({"billing/vat.py": change} if change else {})


@pytest.mark.parametrize("outcome", ["failed", "rejected", "interrupted", None])
def test_an_edit_that_did_not_succeed_changes_no_file(session, outcome):
    assert session.call("edit", "/shop/vat.py", outcome=outcome).files() == {}


def test_outside_the_project_only_lasting_changes_count(session):
    session.call("create", "/tmp/try.py").call("read", "/etc/hosts").call("edit", "/etc/shop.conf")
    assert session.files() == {"/etc/shop.conf": "edited"}


@pytest.mark.parametrize("command", ["echo 21 > rates.csv", "make | tee rates.csv", "git add rates.csv"])
def test_a_file_that_a_command_wrote_or_staged_is_edited(session, command):
    assert session.run(command).files() == {"rates.csv": "edited"}


@pytest.mark.parametrize(
    ("command", "output", "outcome", "result"),
    [
        (
            "pytest -q",
            "FAILED t.py::test_refund\n1 failed, 41 passed",
            "failed",
            "1 failed, 41 passed (test_refund)",
        ),
        ("npm test", "Test Files 2 passed\nTests 9 passed", "ok", "9 passed"),
        (
            "cargo test",
            "test result: ok. 3 passed; 0 failed\ntest result: ok. 2 passed; 0 failed",
            "ok",
            "5 passed",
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
        ("make test", "", "ok", ""),
    ],
)
def test_a_test_run_has_the_result_that_its_output_gave(session, command, output, outcome, result):
    (run,) = session.run(command, output, outcome).facts(f.TestRun)
    assert (run.command, run.result) == (command, result)


def test_a_test_run_is_told_without_the_shell_around_it(session):
    session.run("cd web && npm test 2>&1 | tail", "9 passed")
    assert session.told(f.TestRun) == ["Last test run: `npm test`, 9 passed."]


def test_a_pipe_that_hides_the_exit_code_does_not_make_failed_tests_pass(session):
    session.run("python -m unittest 2>&1 | tail", "Ran 7 tests in 0.1s\n\nFAILED (failures=2)")
    (run,) = session.facts(f.TestRun)
    assert "failed" in run.result and "passed" not in run.result


@pytest.mark.parametrize("command", ["cat pytest.ini", "pip install pytest", "grep -r jest .", "ls test"])
def test_a_command_that_only_names_a_test_tool_is_no_test_run(session, command):
    assert session.run(command, "3 passed").facts(f.TestRun) == []


@every_agent
@pytest.mark.parametrize(("path", "is_stale"), [("vat.py", True), ("README.md", False)])
def test_the_brief_has_the_last_test_run_and_whether_code_changed_after_it(
    repo, earmark, agent, path, is_stale
):
    session = start(agent, repo).prompt("Round VAT.").edit("vat.py").run("pytest", "99 failed", 1)
    session.run("pytest", "5 passed").edit(path).reply("Done.")
    brief = earmark.brief()
    assert "`pytest`, 5 passed." in brief and "99 failed" not in brief
    assert ("Files were edited after it." in brief) == is_stale


@pytest.mark.parametrize(
    ("then", "told"),
    [
        (("git status",), "Commit abc1234 on main: Round VAT"),
        (("git push -u origin main",), "Commit abc1234 on main, pushed: Round VAT"),
        (("git push --dry-run",), "Commit abc1234 on main: Round VAT"),
        (("git push", "error: failed to push", "failed"), "Commit abc1234 on main: Round VAT"),
        (("git rebase origin/main",), "Commit on main: Round VAT"),
        (("git commit --amend", "[main def5678] Round tax"), "Commit def5678 on main: Round tax"),
        (("cat <<EOF\ngit push\nEOF",), "Commit abc1234 on main: Round VAT"),
    ],
)
def test_a_commit_is_told_as_later_commands_left_it(session, then, told):
    assert session.run(*COMMIT).run(*then).told(f.Committed) == [told]


def test_a_push_leaves_the_commits_of_another_branch_unpushed(session):
    session.run(*COMMIT).run("git commit -m Fix", "[fix def5678] Fix").run("git push")
    assert [(commit.branch, commit.pushed) for commit in session.facts(f.Committed)] == [
        ("main", False),
        ("fix", True),
    ]


def test_a_quiet_commit_takes_its_subject_from_the_command(session):
    assert session.run('git commit -qm "Round VAT"').told(f.Committed) == ["Commit: Round VAT"]


@pytest.mark.parametrize(
    "run",
    [('git commit -m "Round VAT"', "nothing to commit", "failed"), ('git commit --dry-run -m "Round VAT"',)],
)
def test_a_commit_that_was_not_made_is_no_fact(session, run):
    assert session.run(*run).facts(f.Committed) == []


def test_a_pull_request_is_told_when_it_is_opened_and_merged(session):
    session.run('gh pr create --title "Round VAT"', "https://example.com/shop/pull/12")
    session.run("gh pr merge 12 --auto").run("gh pr merge 12 --squash")
    assert session.told(f.PullRequest) == ["Opened PR #12: Round VAT", "Merged PR #12"]


@pytest.mark.parametrize(
    ("steps", "partial", "todos"),
    [
        ([ev.Step("1", status="done")], True, [("Write it", "done"), ("Test it", "not-started")]),
        ([ev.Step("1", status="dropped")], True, [("Test it", "not-started")]),
        ([ev.Step("1", "Ship it")], False, [("Ship it", "not-started")]),
        ([], False, []),
    ],
)
def test_a_to_do_list_is_changed_in_part_or_replaced(session, steps, partial, todos):
    session.add(ev.Plan, (ev.Step("1", "Write it", "in-progress"), ev.Step("2", "Test it")))
    assert session.add(ev.Plan, tuple(steps), partial=partial).todos() == todos


def test_a_step_that_is_replaced_in_the_middle_of_a_to_do_list_keeps_its_place(session):
    for middle in ("Test it", "Lint it"):
        texts = ["Write it", middle, "Ship it"]
        session.add(ev.Plan, tuple(ev.Step(str(number), text) for number, text in enumerate(texts)))
    assert [text for text, _ in session.todos()] == texts


@every_agent
def test_the_brief_has_the_open_steps_of_the_to_do_list(repo, earmark, agent):
    start(agent, repo).prompt("Go.").todos({"Round": "completed", "Test": "in_progress", "Ship": "pending"})
    told = ["1 of 3 done", "[Round", "[Test (in progress)]", "[Ship]"]
    assert earmark.brief_has(told) == ["1 of 3 done", "[Test (in progress)]", "[Ship]"]


@pytest.mark.parametrize("verdict", ["pending", "approved", "rejected"])
def test_a_plan_and_its_verdict_are_one_fact(session, verdict):
    session.add(ev.Proposal, PLAN)
    if verdict != "pending":
        session.add(ev.Proposal, PLAN, verdict)
    assert [(plan.title, plan.verdict) for plan in session.facts(f.WrittenPlan)] == [
        ("Round per line", verdict)
    ]


def test_a_question_waits_until_it_is_answered(session):
    assert (
        session.call("ask", "How to store money?", outcome=None).last_turn().asking == "How to store money?"
    )
    assert session.add(ev.Answer, "How to store money?", "Decimal").last_turn().asking == ""


def test_an_answer_comes_with_its_question_and_its_meaning(session):
    session.add(ev.Answer, "How to store money?", "Decimal", "Exact to the cent.")
    assert session.told(f.Answered) == ["How to store money? → Decimal: Exact to the cent."]


def test_a_rejected_call_comes_with_the_users_reason(session):
    session.run("rm -r data", "Delete nothing.", "rejected")
    assert session.told(f.Rejected) == ['The user turned down `rm -r data`: "Delete nothing."']


def test_a_failure_stands_until_a_command_succeeds(session):
    turn = session.run("make", "building\nerror: no rule", "failed").last_turn()
    assert (turn.failed_command, turn.failure) == ("`make`", "error: no rule")
    assert session.run("make all").last_turn().failure == ""


def test_a_new_turn_forgets_unfinished_calls_but_not_a_running_subagent(session):
    session.run("make", "", None).call("delegate", "Survey the code", outcome=None, background=True)
    turn = session.add(ev.Prompt, "Go on.").last_turn()
    assert turn.unfinished_calls == ()
    assert ["Survey the code" in call for call in turn.background_calls] == [True]


@every_agent
def test_the_brief_tells_what_a_cut_off_turn_had_done(repo, earmark, agent):
    session = start(agent, repo).prompt("Round VAT.").edit("vat.py").reply("Done.")
    session.prompt("Now refunds.").edit("refund.py").run("make", "error: no rule", 2).run("make all", None)
    told = ["The last turn was cut off.", "Edited in that turn: refund.py.", "`make`, failed: error: no rule"]
    assert earmark.brief_has(told) == told


def test_what_the_reader_remembers_does_not_grow_with_the_session():
    def size(turns):
        session = Events()
        for number in range(turns):
            session.call("edit", f"/shop/{number}.py").run(*COMMIT).run(f"make {number}", "", None)
        return len(msgspec.json.encode(session.read()[0]))

    assert size(1000) < 1.1 * size(400)


@pytest.mark.parametrize(
    "command", ["ls && test -f a.md", "cd a &&  test -d b", "while test -e a; do :; done"]
)
def test_the_shells_own_test_is_no_test_run(command):
    assert Events().run(command).facts(f.TestRun) == []
