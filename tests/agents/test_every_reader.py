"""What holds for the reader of every agent."""

import json
from datetime import UTC, datetime, timedelta

import msgspec
import pytest

from earmark import agents
from earmark.model.events import (
    Call,
    Compaction,
    Context,
    Interrupt,
    Limit,
    Plan,
    Prompt,
    Reply,
    Result,
    Rewind,
)
from earmark.model.sessions import Cursor
from tests.transcripts import AGENTS, start

BEGUN = datetime(2026, 3, 2, 9, tzinfo=UTC)
BRIEF = (
    "# vat · paused just now in Codex\nA record of earlier work. Quoted lines are the user's words.\n\n"
    '## Rules\n- "Never touch migrations/."\n\n3 more items: `earmark show vat`'
)


@pytest.fixture(params=AGENTS)
def session(request, tmp_path):
    return start(request.param, tmp_path / "shop", at=BEGUN)


def of(kind, events):
    return [event for event in events if isinstance(event, kind)]


def standing_prompts(events):
    kept = []
    for event in events:
        kept = (
            kept[: [old.id for old in kept].index(event.to)] if isinstance(event, Rewind) else [*kept, event]
        )
    return [prompt.text for prompt in of(Prompt, kept)]


def test_a_turn_becomes_its_events_in_order(session):
    session.prompt("Round per line.").todos({"Orders": "completed", "Credit notes": "in_progress"})
    session.run("pytest", "1 failed", code=1).edit("vat.py").reply("Rounded.")

    context, prompt, plan, run, failure, edit, success, reply = events = session.events()

    assert (context.cwd, prompt.text, reply.text) == (session.cwd, "Round per line.", "Rounded.")
    assert isinstance(plan, Plan)
    assert [(step.text, step.status) for step in plan.steps] == [
        ("Orders", "done"),
        ("Credit notes", "in-progress"),
    ]
    assert (run.action, run.target) == ("run", "pytest")
    assert (failure.call, failure.outcome, failure.text, failure.exit_code) == (
        run.id,
        "failed",
        "1 failed",
        1,
    )
    assert (edit.action, edit.target, success.call, success.outcome) == (
        "edit",
        f"{session.cwd}/vat.py",
        edit.id,
        "ok",
    )
    assert len({event.id for event in events}) == len(events)
    assert BEGUN < prompt.at < run.at < reply.at <= session.at


def test_reading_after_every_step_gives_the_events_of_one_read(session):
    steps = [
        lambda: session.prompt("Round per line."),
        lambda: session.run("pytest", "1 passed"),
        lambda: session.reply("Done."),
        lambda: session.compact("Rounding is done."),
        lambda: session.prompt("Now credit notes."),
        lambda: session.edit("credit.py"),
        lambda: session.limit(),
    ]
    cursor, events = Cursor(), []
    for step in steps:
        step()
        assert agents.reader(session.agent).continues(session.transcript, cursor)
        events += session.events(cursor)
        cursor = msgspec.json.decode(msgspec.json.encode(cursor), type=Cursor)
    assert events == session.events()
    assert session.events(cursor) == []


def test_a_call_that_still_runs_has_no_result(session):
    events = session.prompt("Test it.").run("pytest", None).events()
    assert [call.target for call in of(Call, events)] == ["pytest"]
    assert of(Result, events) == []


@pytest.mark.parametrize("length", [200, 5000])
def test_long_output_keeps_whole_lines_from_both_ends(session, length):
    lines = [f'line "{number}" of the 😀 log' for number in range(length)]
    (result,) = of(Result, session.prompt("Build.").run("make", "\n".join(lines)).events())
    kept = result.text.split("\n")
    assert (kept[0], kept[-1]) == (lines[0], lines[-1])
    assert set(kept) - set(lines) == {"…"}
    assert len(result.text) < 4000


def test_a_summary_is_never_a_prompt(session):
    events = session.prompt("Round.").reply("Done.").compact("Never use floats.").prompt("Go on.").events()
    assert standing_prompts(events) == ["Round.", "Go on."]
    assert ["Never use floats." in summary.text for summary in of(Compaction, events)] == [True]
    assert [reply.text for reply in of(Reply, events)] == ["Done."]


def test_a_limit_has_its_reset_time_and_keeps_the_refused_prompt(session):
    resets = BEGUN + timedelta(hours=3)
    *_, prompt, limit = session.prompt("Credit notes.").limit(resets).events()
    assert (prompt.text, type(limit), limit.resets) == ("Credit notes.", Limit, resets)


def test_the_words_of_a_limit_in_chat_are_no_limit(session):
    words = "You've hit your usage limit. Try again later."
    assert of(Limit, session.prompt(words).run("cat log", words).reply(words).events()) == []


def test_an_interruption_is_not_the_users_words(session):
    events = session.prompt("Build.").interrupt().events()
    assert (standing_prompts(events), type(events[-1])) == (["Build."], Interrupt)


def test_the_latest_title_comes_last(session):
    events = session.prompt("Round.").reply("Done.").title("First").title("VAT rounding").events()
    assert [context.title for context in of(Context, events) if context.title][-1] == "VAT rounding"


@pytest.mark.parametrize(("turns", "left"), [(1, ["One.", "Two."]), (2, ["One."]), (3, [])])
def test_undone_turns_are_left_out_even_if_they_were_read_before(session, turns, left):
    for text in ("One.", "Two.", "Three."):
        session.prompt(text).reply("Done.")
    cursor = Cursor()
    events = session.events(cursor)
    session.rewind(turns).prompt("Instead.").reply("Done.")
    continues = agents.reader(session.agent).continues(session.transcript, cursor)
    events = events + session.events(cursor) if continues else session.events()
    assert standing_prompts(events) == [*left, "Instead."]


@pytest.mark.parametrize(
    ("sent", "text", "command"),
    [
        pytest.param(f'<earmark launch="1">\n{BRIEF}\n</earmark>', "", "earmark-resume", id="launch"),
        pytest.param(
            "<earmark>\nNever.\n</earmark>\n\nAdd tests.", "Add tests.", "earmark-resume", id="queue"
        ),
        pytest.param(BRIEF, "", "earmark-resume", id="pasted brief"),
        pytest.param(
            f"Read:\n{BRIEF}\n\nThen test.", "Read:\n\nThen test.", "earmark-resume", id="brief amid words"
        ),
        pytest.param('<earmark skill="pause">\nNever.\n</earmark>', "", "earmark-pause", id="expanded skill"),
        pytest.param("$earmark-resume and test", "and test", "earmark-resume", id="skill by name"),
        pytest.param("Why the <earmark> tag?", "Why the <earmark> tag?", "", id="only talked about"),
    ],
)
def test_earmarks_own_text_is_never_the_users(session, sent, text, command):
    (prompt,) = of(Prompt, session.prompt(sent).events())
    assert (prompt.text, prompt.command) == (text, command)


@pytest.mark.parametrize(
    ("sent", "read"),
    [
        pytest.param("Half \ud83d of 😀", "Half \ufffd of 😀", id="lone surrogate"),
        pytest.param("C:\\ud83d and \udc00", "C:\\ud83d and \ufffd", id="backslash before a u"),
        pytest.param("One\u2028two\x85three", "One\u2028two\x85three", id="line separators"),
        pytest.param("One\r\ntwo", "One\ntwo", id="CRLF"),
    ],
)
def test_odd_characters_neither_crash_nor_split_a_record(session, sent, read):
    assert standing_prompts(session.prompt(sent).run("ls", sent).prompt("Next.").events()) == [read, "Next."]


def test_the_cursor_holds_no_text_and_stays_small(session):
    cursor, sizes = Cursor(), []
    for _ in range(2):
        for _ in range(210):
            session.prompt(f"hunter2 {session.at}").edit(f"hunter2 {session.at}").run("echo hunter2", None)
        session.title("hunter2").events(cursor)
        kept = json.dumps(msgspec.to_builtins(cursor))
        sizes.append(len(kept))
        assert "hunter2" not in kept
    assert sizes[1] < sizes[0] * 1.05
