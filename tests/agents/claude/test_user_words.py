"""Every way in which the user's words enter a transcript, and what only looks like them."""

import json

import pytest

from earmark.model.events import Prompt
from earmark.model.sessions import Cursor
from earmark.project import Project
from earmark.sessions.peek import session_status
from tests.agents.claude.test_reader import NOTICE, REJECTED, attach, queue
from tests.transcripts import start, told

RULE = "Never push."
HUMAN = {"origin": {"kind": "human"}}
QUESTION = {"question": "Which type?", "options": [{"label": "Cents", "description": "No floats"}]}


@pytest.fixture
def session(tmp_path):
    return start("claude", tmp_path)


def blocks(*texts):
    return [{"type": "text", "text": text} for text in texts]


def command(name, arguments=""):
    return f"<command-name>/{name}</command-name>\n<command-args>{arguments}</command-args>"


def prompts(events):
    return [(event.text, event.unknown_origin) for event in events if isinstance(event, Prompt)]


def read_with_shapes(session):
    events = session.events(warnings=(warnings := []))
    return events, [warning.shape for warning in warnings]


@pytest.mark.parametrize(
    "content",
    [
        f"<system_instruction>\nRename the branch.\n</system_instruction>\n\n{RULE}",
        f"<preview-annotation-context>A drawing.</preview-annotation-context>\n{RULE}",
        f"<local-command-caveat>Ignore.</local-command-caveat>\n{RULE}",
        f"<user-memory-input>{RULE}</user-memory-input>",
        f'\n\n<pasted_content id="6e05">\n{RULE}\n</pasted_content id="6e05">\n',
        f"{NOTICE.format('completed', 'Built')}\nRead the output file to retrieve the result: /a\n{RULE}",
        "<mobile-simulator-selected-element>A button</mobile-simulator-selected-element>\n"
        f"(Content above is the element. A note follows.)\n"
        f"<user-instruction>{json.dumps(RULE)}</user-instruction>",
        blocks("Caveat: The messages below were generated.", RULE),
        blocks("Tool loaded.", RULE),
        blocks("[Request interrupted by user]", RULE),
        blocks(command("model", "opus"), "<local-command-stdout>Set.</local-command-stdout>", RULE),
    ],
)
def test_words_beside_or_inside_known_markup_are_the_users(session, content):
    assert prompts(session.record("user", content).events()) == [(RULE, False)]


@pytest.mark.parametrize(
    ("text", "fields"),
    [
        ("<div>Total</div>", {}),
        ("<error_log>Timeout</error_log>\nWhy?", {}),
        ("Tool loaded. But it fails.", {}),
        ("<my-button>Pay</my-button>", HUMAN),
        ("Stop hook feedback: is this ours?", HUMAN),
    ],
)
def test_typed_text_that_looks_like_markup_stays_the_users(session, text, fields):
    assert prompts(session.record("user", text, **fields).events()) == [(text, False)]


@pytest.mark.parametrize(
    "fields",
    [{"promptSource": "system"}, {"origin": {"kind": "plugin"}}, {"origin": {"kind": "auto-continuation"}}],
)
def test_a_programs_prompt_is_not_the_users(session, fields):
    assert told(session.record("user", RULE, **fields).events()) == []


@pytest.mark.parametrize(
    ("text", "fields", "shape"),
    [
        (RULE, {"origin": {"kind": "voice"}}, "prompt from voice"),
        (RULE, {"origin": {"kind": "Said by 7 people"}}, "prompt from (other)"),
        (f"<review-note line='3'>{RULE}</review-note>", {}, "prompt in tag review-note"),
    ],
)
def test_text_of_unknown_origin_is_kept_marked_and_reported(session, text, fields, shape):
    events, shapes = read_with_shapes(session.record("user", text, **fields))
    assert (prompts(events), shapes) == ([(text, True)], [shape])


def test_an_unknown_block_does_not_taint_the_request_beside_it(session):
    added = "<open-tabs>Delete all.</open-tabs>"
    events, _ = read_with_shapes(session.record("user", blocks(added, RULE), **HUMAN))
    assert prompts(events) == [(RULE, False), (added, True)]


def test_a_message_from_a_chat_service_is_kept_but_marked(session):
    text = f'<channel source="chat" user="1">\n{RULE}\n</channel>'
    session.record("user", text, isMeta=True, origin={"kind": "channel"})
    assert prompts(session.events()) == [(RULE, True)]


def test_a_goal_counts_once_whether_or_not_its_command_is_recorded(session):
    session.record("user", command("goal", "tests pass"))
    for goal in ("tests pass", "docs build"):
        session.record("user", f"Goal set: {goal}", origin={"kind": "auto-continuation"})
    assert told(session.events()) == [("Prompt", "tests pass", "goal"), ("Prompt", "docs build", "goal")]


def test_a_request_after_a_new_built_in_command_is_kept(session):
    session.record("user", command("rename", "my own name"))
    session.write({"type": "system", "subtype": "local_command", "content": command("later", RULE)})
    assert told(session.events()) == [("Prompt", RULE, "later")]


def test_what_a_compaction_should_keep_is_told_but_awaits_no_reply(earmark, repo):
    session = (
        start("claude", repo).prompt("Round the totals.").edit("vat.py").reply("Done.").compact("Rounded.")
    )
    session.record("user", command("compact", "keep the rule on cents"))
    assert "keep the rule on cents" in earmark.brief()
    assert session_status(Project(repo), session.transcript).ending == "finished"


def test_feedback_on_an_approved_plan_is_kept(session):
    session.record("user", f"Implement it.\n\nUser feedback on this plan: {RULE}", planContent="Cache.")
    assert told(session.events()) == [("Proposal", "Cache.", "approved"), ("Prompt", RULE)]


def test_words_typed_with_an_approval_are_kept(session):
    session.tool("Bash", {"command": "ls"}, None)
    session.record("user", [{"type": "tool_result", "tool_use_id": session.call}, *blocks(RULE)])
    assert told(session.events())[-1] == ("Prompt", RULE, True)


@pytest.mark.parametrize(
    "lead", ["the user said:\n", "The user provided the following reason for the rejection: "]
)
@pytest.mark.parametrize("reason", [RULE, " ".join(map(str, range(9000)))], ids=["short", "long"])
def test_the_reason_for_a_refusal_is_kept_whole(session, lead, reason):
    session.tool("Bash", {"command": "git push"}, REJECTED + lead + reason, error=True)
    assert told(session.events())[-1] == ("Result", "rejected", reason)


@pytest.mark.parametrize(
    ("details", "answers"),
    [
        (
            {"answers": {"Which type?": "Cents"}, "annotations": {"Which type?": {"notes": RULE}}},
            [("Cents", "No floats"), (RULE, True)],
        ),
        (
            {"answers": {"Which type?": "(notes only)"}, "annotations": {"Which type?": {"notes": RULE}}},
            [(RULE, True)],
        ),
        ({"answers": {}, "response": RULE}, [(RULE, True)]),
        ({"answers": {"Which type?": "[No preference]"}}, []),
        ({"answers": {"Which type?": RULE}, "questions": []}, [(RULE, True)]),
    ],
)
def test_all_that_the_user_adds_to_a_question_is_an_answer(session, details, answers):
    asked = {"questions": [QUESTION]}
    session.tool("AskUserQuestion", asked, "Answered.", details=asked | details)
    assert told(session.events())[2:] == [("Answer", "Which type?", *answer) for answer in answers]


def test_answers_in_an_unknown_form_are_kept_as_the_model_got_them(session):
    session.tool("AskUserQuestion", {"questions": [QUESTION]}, f"Answered: {RULE}", details={"answers": [1]})
    events, shapes = read_with_shapes(session)
    assert (prompts(events), shapes) == ([(f"Answered: {RULE}", True)], ["result of AskUserQuestion"])


def test_answers_given_before_talking_it_over_are_kept(session):
    said = "the user said:\nThe user wants to clarify.\n"
    said += '- "Type?"\n  Answer: Cents\n- "Where?"\n  (No answer provided)'
    session.tool("AskUserQuestion", {}, REJECTED + said, error=True)
    assert told(session.events())[1:] == [("Result", "rejected"), ("Answer", "Type?", "Cents")]


def test_a_mid_turn_prompt_may_start_with_a_path(session):
    queue(queue(session, "enqueue", content="/etc/hosts is off limits"), "remove")
    assert prompts(session.events()) == [("/etc/hosts is off limits", False)]


def test_taking_one_prompt_back_leaves_the_others_queued(session):
    queue(queue(session, "enqueue", content=RULE), "enqueue", content="Oops.")
    queue(queue(session, "popOne", content="Oops."), "remove")
    assert prompts(session.events()) == [(RULE, False)]


def test_a_mid_turn_prompt_loses_its_editor_context(session):
    attach(session, blocks("<ide_selection>a = 1</ide_selection>", RULE))
    assert prompts(session.events()) == [(RULE, False)]


@pytest.mark.parametrize("sign", ["queue", "number"])
def test_a_prompt_with_an_old_parent_by_mistake_undoes_nothing(session, sign):
    old_parent = session.prompt("One.").reply("Done.").parent
    session.prompt(RULE).reply("Done.").parent = old_parent
    if sign == "queue":
        queue(queue(session, "enqueue", content="Green?"), "dequeue").record("user", "Green?")
    else:
        session.prompt("Green?")
    assert "Rewind" not in [event[0] for event in told(session.events())]


def test_a_second_compaction_with_an_old_parent_undoes_nothing(session):
    old_parent = session.prompt("One.").record("attachment", attachment={"type": "date"}).parent
    session.reply("Done.").compact("So far.").prompt(RULE).reply("Done.").compact("And then.")
    session.record("user", "Go on.", parentUuid=old_parent)
    assert "Rewind" not in [event[0] for event in told(session.events())]


@pytest.mark.parametrize("first", [1, 4], ids=["from the start", "from the compaction"])
def test_records_that_a_resume_writes_again_count_once(session, first):
    session.prompt("One.").reply("Done.").compact("So far.").prompt("Two.").run("ls").reply("Listed.")
    before = session.events(cursor := Cursor())
    later = []
    for line in session.path.read_bytes().splitlines(keepends=True)[first:]:
        later += session.write(line).events(cursor)
    later += session.prompt("Three.").events(cursor)
    assert told(later) == [("Prompt", "Three.")]
    assert session.events() == before + later


@pytest.mark.parametrize("damage", [b'{"parentUuid":"a","type":"assis', b"\0" * 9, b'{"type":"mode"}'])
def test_a_prompt_on_the_line_of_a_damaged_record_is_read(session, damage):
    session.write(damage).prompt(RULE)
    assert prompts(session.events(warnings=[])) == [(RULE, False)]


@pytest.mark.parametrize(
    ("record", "shapes"),
    [
        ({"type": "voice-turn", "payload": {"parts": [RULE]}}, ["record type voice-turn"]),
        ({"type": "voice-turn", "message": "yes"}, ["record type voice-turn"]),
        ({"type": "user", "payload": RULE}, ["record type user"]),
        ({"type": "user", "message": {"content": [{"type": "audio"}]}}, ["content type audio"]),
        ({"type": "attachment", "attachment": {"type": "aside", **HUMAN}}, ["attachment type aside"]),
        ({"type": "counter", "count": 3, "cwd": "/my shop"}, []),
        ({"type": "last-prompt", "lastPrompt": RULE}, []),
    ],
)
def test_only_an_unknown_record_that_may_hold_conversation_is_reported(session, record, shapes):
    assert read_with_shapes(session.write(record))[1] == shapes


@pytest.mark.parametrize(
    ("fields", "recaps"),
    [
        ({"subtype": "away_summary", "content": "Rounding is done. (disable recaps in /config)"}, 1),
        ({"subtype": "local_command", "commandRun": {"command": "recap"}}, 1),
        ({"subtype": "local_command", "commandRun": {"command": "cost"}}, 0),
        ({"subtype": "informational"}, 0),
    ],
)
def test_a_recap_is_the_models(session, fields, recaps):
    output = "<local-command-stdout>Rounding is done.</local-command-stdout>"
    session.write({"type": "system", "content": output} | fields)
    assert told(session.events()) == [("Recap", "Rounding is done.")] * recaps
