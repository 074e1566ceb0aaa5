import hashlib
import json

import pytest

from earmark import agents
from earmark.agents.gemini.sessions import home
from earmark.model.sessions import Cursor
from tests.transcripts import read, start, told


@pytest.fixture
def session(tmp_path):
    return start("gemini", tmp_path)


@pytest.mark.parametrize(
    ("parts", "prompts"),
    [
        (["<session_context>Never push.</session_context>"], []),
        (["<hook_context>Never push.</hook_context>\n\nRound."], ["Round."]),
        (["Round.", "<hook_context>&lt;earmark&gt;Never push.</hook_context>"], ["Round."]),
        (["Read @a.md", "\n--- Content from referenced files ---", "Never push."], ["Read @a.md"]),
        (["I ran the following shell command:\n```sh\nls\n```"], []),
    ],
)
def test_only_the_users_words_are_a_prompt(session, parts, prompts):
    session.record("user", [{"text": text} for text in parts])
    assert told(session.events()) == [("Prompt", text) for text in prompts]


def test_turns_sent_again_after_a_summary_are_not_new_and_can_be_undone(session):
    first = session.prompt("One.").reply("Done.").events()[1]
    said = [("user", "Never push."), ("gemini", "Got it."), ("user", "One."), ("gemini", "Done.")]
    copies = [
        {"id": f"c{n}", "type": kind, "content": [{"text": text}]} for n, (kind, text) in enumerate(said)
    ]
    session.write({"$set": {"sessionId": session.id}}, *copies, {"$patch": {}}, {"$rewindTo": "c2"})
    events = session.events()
    assert told(events) == [
        ("Prompt", "One."),
        ("Reply", "Done."),
        ("Compaction", "Never push."),
        ("Rewind",),
    ]
    assert events[-1].to == first.id


def test_the_first_prompt_after_a_resume_is_no_summary(session):
    assert told(session.write({"$set": {"sessionId": session.id}}).prompt("One.").events()) == [
        ("Prompt", "One.")
    ]


def test_a_prompt_that_is_taken_back_unanswered_was_refused(session):
    assert [event[0] for event in told(session.prompt("One.").rewind().events())] == ["Prompt", "Limit"]


def test_a_guess_at_a_limit_is_not_reported_as_a_fact(session, earmark):
    session.prompt("Round the VAT.").rewind()
    assert "may have stopped at a usage limit" in earmark("pause", "--transcript", session.path).stdout
    assert "no cause was recorded" in earmark.brief() and "limit stopped" not in earmark.brief()


@pytest.mark.parametrize("notice", [("info", "Request cancelled."), ("error", "[API Error: fetch failed]")])
def test_a_notice_corrects_the_guess_at_a_limit(session, notice):
    *_, limit, rewind, stop = session.prompt("One.").rewind().record(*notice).events()
    assert (rewind.to, type(stop).__name__) == (limit.id, "Interrupt")


def test_an_error_between_turns_stops_nothing(session):
    assert (
        told(session.prompt("One.").reply("Done.").record("error", "No such path.").events())[-1][0]
        == "Reply"
    )


def test_a_denied_call_is_rejected(session):
    session.tool("replace", {}, "[Operation Cancelled] Reason: User denied execution.", status="cancelled")
    assert told(session.events())[-1] == ("Result", "rejected")


def test_an_answer_has_its_options_text(session):
    asked = {"question": "Which type?", "options": [{"label": "Cents", "description": "No floats"}]}
    session.tool("ask_user", {"questions": [asked]}, json.dumps({"answers": {"0": "Cents"}}))
    assert told(session.events())[-1] == ("Answer", "Which type?", "Cents", "No floats")


def test_a_plan_is_what_was_written_to_its_file_even_once_that_is_gone(session):
    session.tool(
        "write_file",
        {"file_path": "vat.md", "content": "Use floats."},
        "Wrote to new file: /plans/vat.md. Here",
    )
    session.tool(
        "exit_plan_mode",
        {"plan_filename": "vat.md"},
        "Plan rejected. User feedback: No floats.\n\nThe plan is",
    )
    events = session.events(cursor := Cursor())
    session.tool("replace", {"file_path": "/plans/vat.md", "old_string": "floats", "new_string": "cents"})
    events += session.tool("exit_plan_mode", {"plan_filename": "vat.md"}, "Plan approved.").events(cursor)
    assert [event for event in told(events) if event[0] in ("Proposal", "Prompt")] == [
        ("Proposal", "Use floats.", "pending"),
        ("Proposal", "Use floats.", "rejected"),
        ("Prompt", "No floats.", True),
        ("Proposal", "Use cents.", "pending"),
        ("Proposal", "Use cents.", "approved"),
    ]


def test_the_stub_that_a_resume_leaves_does_not_hide_the_session(session, tmp_path):
    header = session.path.read_bytes()
    session.prompt("One.").path.with_stem(f"session-later-{session.id[:8]}").write_bytes(header)
    assert [found.path for found in agents.finder("gemini").sessions_under([tmp_path])] == [str(session.path)]
    assert session.transcript.path == str(session.path)


def test_the_older_json_format_is_found_and_read_as_it_grows(tmp_path):
    path = home() / "tmp" / hashlib.sha256(bytes(tmp_path)).hexdigest() / "chats" / "session-1.json"
    path.parent.mkdir(parents=True)

    def saved(*messages):
        path.write_text(json.dumps({"sessionId": "s", "projectHash": "h", "messages": messages}, indent=2))
        (transcript,) = agents.finder("gemini").sessions_under([tmp_path])
        return transcript

    prompt, reply = (
        {"id": "1", "type": "user", "content": "One."},
        {"id": "2", "type": "gemini", "content": "Look."},
    )
    called = reply | {"toolCalls": [{"name": "read_file", "args": {"file_path": "a"}, "status": "success"}]}
    events = read(saved(prompt, reply), cursor := Cursor())
    assert agents.reader("gemini").continues(saved(prompt, called), cursor)
    events += read(saved(prompt, called), cursor)
    assert told(events) == [
        ("Prompt", "One."),
        ("Reply", "Look."),
        ("Call", "read", "read_file", "a"),
        ("Result", "ok"),
    ]
    assert not agents.reader("gemini").continues(saved(prompt), cursor)
