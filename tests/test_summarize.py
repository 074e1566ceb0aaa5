"""`earmark summarize`, with stand-ins for the agents' programs."""

import json
import os
import shutil
import sys
from functools import partial

import pytest

from earmark.agents import hooking, writing
from earmark.brief import writer_prompt
from earmark.hooks import handlers, io
from earmark.hooks.checkpoint import checkpoint
from earmark.hooks.run import run
from tests.dialogue import FULL_NOTES, configure, notes_json, pause_with_notes, section, tool, worked
from tests.support import ago, contents, store_of
from tests.transcripts import AGENTS

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="The stand-ins are scripts with a #! line")
RULE = "Never edit the lock file by hand."

PROGRAM = """
import json, os, sys, time

here, agent = os.path.split(__file__)
if sys.argv[1] == "mcp":
    sys.exit(print("[]"))
call = {"agent": agent, "arguments": sys.argv[1:], "input": sys.stdin.buffer.read().decode()}
call["instructions"] = open("../instructions.md", encoding="utf-8").read()
with open(f"{here}/calls", "a+") as calls:
    print(json.dumps(call), file=calls)
    calls.seek(0)
    number = len(calls.readlines())
answer = json.load(open(f"{here}/answers"))[:number][-1]
if answer == "hang":
    time.sleep(60)
print(json.dumps({"type": "result", "result": answer, "is_error": "hit your" in answer}))
print(json.dumps({"type": "item.completed", "item": {"type": "agent_message", "text": answer}}))
print(json.dumps({"type": "turn.completed", "usage": {}}))
"""


class Writers:
    def __init__(self, folder):
        self.folder = folder
        folder.mkdir()
        os.symlink(shutil.which("git"), folder / "git")
        for agent in AGENTS:
            (folder / agent).write_text(f"#!{sys.executable} -S{PROGRAM}")
            (folder / agent).chmod(0o755)
        (folder / "calls").touch()
        self.answer(notes_json())

    def answer(self, *texts):
        """One for each call. The last is repeated."""
        (self.folder / "answers").write_text(json.dumps(texts))

    @property
    def calls(self):
        return [json.loads(line) for line in (self.folder / "calls").read_text().splitlines()]

    @property
    def called(self):
        return [call["agent"] for call in self.calls]


@pytest.fixture(autouse=True)
def writers(tmp_path, monkeypatch):
    writers = Writers(tmp_path / "bin")
    monkeypatch.setenv("PATH", str(writers.folder))
    return writers


@pytest.fixture
def session(repo):
    session = worked(repo, f"Round the tax per line. {RULE}", at=ago(hours=1))
    tool(session, "pause", thread="vat")
    return session


def wordy(session, turns):
    for turn in range(turns):
        session.prompt(f"Build report {turn}.").reply(f"Report {turn} has one more column. " * 40)
    return session


def test_the_notes_are_checked_and_stand_in_for_the_conversation(earmark, session, writers):
    writers.answer(notes_json(rules=[RULE, "Push to main."]))
    result = earmark("summarize")
    assert "one call, about" in result.stderr
    assert 'The user did not say "Push to main."' in result.stdout
    assert earmark.brief_has([f'- "{RULE}"', "noted by the agent", "## Conversation"]) == [
        f'- "{RULE}"',
        "noted by the agent",
    ]


def test_a_covered_thread_costs_no_call(earmark, session, writers):
    pause_with_notes(session)
    assert "already" in earmark("summarize").stdout
    assert writers.called == []


def test_the_dry_run_is_exactly_what_is_sent_and_changes_nothing(earmark, repo, session, writers):
    session.prompt("Now refunds, see @vat.py.").run("pytest", "1 failed", code=1).reply("Größe stimmt.")
    before = contents(store_of(repo))
    printed = earmark("summarize", "--dry-run").stdout
    assert (writers.called, contents(store_of(repo))) == ([], before)
    earmark("summarize")
    (call,) = writers.calls
    assert printed == f"{call['instructions']}\n{call['input']}\n"


def test_a_long_conversation_is_sent_whole_in_parts(earmark, session, writers, monkeypatch):
    monkeypatch.setattr(writer_prompt, "PART_BYTES", 20_000)
    wordy(session, 35)
    writers.answer(notes_json(stopped="First draft."), notes_json(stopped="Last draft."))
    assert "3 calls" in earmark("summarize").stderr
    sent = "".join(call["input"] for call in writers.calls)
    assert all(sent.count(f"Report {turn} has one more column.") == 40 for turn in range(35))
    assert "First draft." in writers.calls[1]["input"]
    assert section(earmark.brief(), "Where it stopped") == "- Last draft."


@pytest.mark.parametrize(
    ("answer", "error"),
    [
        ("I cannot help with that.", "no usable notes"),
        (notes_json(rules=[{"text": RULE}])[:-20], "no usable notes"),
        ('{"goal": "Tax"}', "lack rules and stopped and next"),
        ('{"goal": ' * 2000, "no usable notes"),
        ("You've hit your session limit", "usage limit"),
        ("hang", "did not answer"),
    ],
    ids=["prose", "cut off", "partial", "nested", "limit", "timeout"],
)
def test_a_writer_that_fails_changes_nothing(earmark, session, writers, monkeypatch, answer, error):
    if answer == "hang":
        monkeypatch.setattr(writing, "ask_writer", partial(writing.ask_writer, timeout=0.1))
    before = earmark.json("show")
    writers.answer(answer)
    assert error in earmark("summarize", code=1).stderr
    assert earmark.json("show") == before
    assert earmark.json("brief")["uncovered"] == 1


def test_a_failure_in_a_later_part_changes_nothing(earmark, session, writers, monkeypatch):
    monkeypatch.setattr(writer_prompt, "PART_BYTES", 4000)
    wordy(session, 5)
    writers.answer(notes_json(), "Sorry.")
    earmark("summarize", code=1)
    assert FULL_NOTES["goal"] not in earmark.brief()


UNTIDY = {
    "prose": (f"Here are the {{notes}}:\n```json\n{notes_json()}\n```\nI left out {{x}}.", "Half way."),
    "a second try": (f"{notes_json()}\nCorrected:\n{notes_json(stopped='Nearly done.')}", "Nearly done."),
    "wrapped": (f'{{"notes": {notes_json()}}}', "Half way."),
    "a raw line break": (notes_json().replace("Half way", "Half\nway"), "Half way."),
    "a trailing comma": (notes_json()[:-1] + ",}", "Half way."),
    "nulls": (notes_json(rules=None, next=None, title=None, tasks=[None, "Port it"]), "Task: Port it"),
    "a string for a list": (notes_json(discoveries="PDFs round up", files="vat.py"), "- PDFs round up"),
    "a list for a string": (notes_json(stopped=["Coded", "untested"]), "Coded; untested"),
    "an object for a list": (notes_json(rules={"text": RULE}), f'"{RULE}"'),
    "objects for strings": (notes_json(dead_ends=[{"tried": "Floats", "why": "lossy"}]), "Floats; lossy"),
    "an unknown key": (notes_json(mood="fine", files=[{"path": "vat.py", "lines": 3}]), "- vat.py"),
    "another name for text": (
        notes_json(decisions=[{"decision": "Decimal", "why": "exact"}]),
        "Decimal. Why",
    ),
    "very high": (notes_json(decisions=[{"text": "Decimal", "confidence": "very high"}]), "Confidence: high"),
    "an unknown status": (notes_json(tasks=[{"text": "Port it", "status": "open"}]), "Task: Port it"),
    "one rejected option": (notes_json(decisions=[{"text": "A", "rejected": "floats"}]), "Rejected: floats"),
    "unknown references": (
        notes_json(drop=["nothing"], decisions=[{"text": "Decimal", "supersedes": "floats"}]),
        "DEC-001 Decimal",
    ),
}


@pytest.mark.parametrize("case", UNTIDY)
def test_an_untidy_answer_whose_meaning_is_clear_is_kept(earmark, session, writers, case):
    answer, words = UNTIDY[case]
    writers.answer(answer)
    earmark("summarize")
    report = earmark.json("brief")
    assert words in report["brief"]
    assert report["uncovered"] == 0


@pytest.mark.parametrize("drops_too", [False, True])
def test_the_writer_can_reverse_an_earlier_decision(earmark, session, writers, drops_too):
    tool(session, "note", notes={"decisions": ["Integer cents"]})
    decision = {"text": "Decimal", "supersedes": "dec-001"}
    writers.answer(notes_json(decisions=[decision], drop=["DEC-001"] * drops_too))
    earmark("summarize")
    assert earmark.brief_has(["Integer cents", "Decimal"]) == ["Decimal"]


def test_the_writer_cannot_drop_what_a_person_noted(earmark, session, writers):
    (item,) = earmark.json("note", "rule", "Ask legal first.")["items"]
    writers.answer(notes_json(drop=[item["id"], "Ask legal first."]))
    earmark("summarize")
    assert "Ask legal first." in earmark.brief()


def test_the_agent_that_did_the_work_writes_the_notes(earmark, repo, writers):
    tool(worked(repo, agent="codex"), "pause", thread="vat")
    earmark("summarize")
    assert writers.called == ["codex"]


def test_no_other_vendors_agent_reads_a_conversation_unless_it_is_named(earmark, repo, session, writers):
    tool(worked(repo, agent="codex"), "pause", thread="vat")
    assert "--in" in earmark("summarize", code=1).stderr
    assert writers.called == []
    earmark("summarize", "--in", "codex", "--model", "small")
    assert writers.called == ["codex"]
    assert "--model=small" in writers.calls[0]["arguments"]


def test_a_missing_agent_is_not_replaced_by_another(earmark, session, writers):
    (writers.folder / "claude").unlink()
    earmark("summarize", code=1)
    assert writers.called == []


@pytest.fixture
def meanwhile(monkeypatch):
    """Have something happen while the writer is at work."""

    def set_up(action):
        ask = writing.ask_writer

        def act_and_ask(*arguments, **options):
            action()
            return ask(*arguments, **options)

        monkeypatch.setattr(writing, "ask_writer", act_and_ask)

    return set_up


@pytest.mark.parametrize("is_saved", [False, True])
def test_work_done_during_the_call_stays_uncovered(earmark, session, meanwhile, is_saved):
    def work():
        session.prompt("Leave refunds alone.").reply("Fine.")
        if is_saved:
            tool(session, "pause")

    meanwhile(work)
    earmark("summarize")
    assert earmark.brief_has(["Leave refunds alone.", "Round the tax"]) == ["Leave refunds alone."]


def test_notes_written_during_the_call_stand(earmark, session, writers, meanwhile):
    writers.answer(notes_json(title="Older title", questions=[]))
    newer = {"title": "Newer title", "stopped": "All done.", "questions": ["Ship it?"]}
    meanwhile(lambda: pause_with_notes(session, **newer, next=[]))
    earmark("summarize")
    standing = ["Newer title", "All done.", "Ship it?"]
    assert earmark.brief_has([*standing, "Half way.", "Round refunds."]) == standing


@pytest.mark.parametrize(
    ("setting", "turns", "called"),
    [("", 12, []), ('writer = "codex"\nmodel = "small"', 12, ["codex"]), ('writer = "codex"', 1, [])],
    ids=["off by default", "much is uncovered", "little is uncovered"],
)
def test_the_writer_that_is_set_is_asked_at_a_sessions_end(
    earmark, session, writers, monkeypatch, setting, turns, called
):
    configure(f"[notes]\n{setting}\n")
    wordy(session, turns)
    detached = []
    payload = {"session_id": session.id, "transcript_path": str(session.path), "cwd": session.cwd}
    monkeypatch.setattr(handlers, "_detach_checkpoint", detached.append)
    monkeypatch.setattr(io, "read_payload", lambda: payload)
    events = hooking.hooks_of("claude").events
    run(["claude", next(name for name, moment in events.items() if moment == hooking.END)])
    assert writers.called == []
    checkpoint(*detached)
    assert writers.called == called
    assert all("--model=small" in call["arguments"] for call in writers.calls)
    assert (earmark.json("brief")["uncovered"] == 0) == bool(called)


def test_a_call_whose_agent_reports_no_tokens_is_counted_as_an_estimate(earmark, session):
    used = earmark.json("summarize")["tokens_used"]
    assert earmark.json("doctor")["usage"]["writers_estimated"] == {"count": 1, "tokens": used}
