"""Every way that the user's words, and text that only looks like them, get into a rollout."""

import json

import pytest

from earmark.model.events import Prompt, Rewind
from earmark.model.sessions import Cursor
from tests.transcripts import start, told

ASK = "Round the VAT."
IDE = "# Context from my IDE setup:\n\n## Active file: a.py\n\n## Open tabs:\n- a.py: a.py\n"
QUESTION_REPLY = "<send_user_message_question_reply>\n{}\n</send_user_message_question_reply>"


@pytest.fixture
def session(tmp_path):
    return start("codex", tmp_path)


def message(session, *parts, **origins):
    content = [{"type": "input_text", "text": part} if isinstance(part, str) else part for part in parts]
    return session.record(
        "response_item",
        type="message",
        role="user",
        content=content,
        internal_chat_message_metadata_passthrough=origins,
    )


def copy_for_display(session, text):
    item = {"type": "UserMessage", "content": [{"type": "text", "text": text}]}
    return session.record("event_msg", type="item_completed", item=item)


def prompts_and_shapes(session):
    events = session.events(warnings=(warnings := []))
    prompts = [(event.text, event.unknown_origin) for event in events if isinstance(event, Prompt)]
    return prompts, [warning.shape for warning in warnings]


@pytest.mark.parametrize("heading", ["## My request:", "## My request for Codex:"])
@pytest.mark.parametrize(
    "preamble",
    [
        IDE,
        IDE.replace("\n", "\r\n"),
        "# Context from my IDE setup:\n## Active selection of the file:\n\n# Never push:\n<my-tag>\n",
        '<in-app-browser-context source="x">\n# In app browser:\nA tab.\n</in-app-browser-context>\n',
        "\n# Files mentioned by the user:\n\n## a.png: /tmp/a.png\n",
        "# Selected text:\n\n## Selection 1\nNever push.\n",
        "## Code review guidelines:\n# Review Guidelines:\nNever push.\n",
    ],
)
def test_context_before_a_request_is_left_out(session, preamble, heading):
    assert told(session.prompt(f"{preamble}\n{heading}\n{ASK}\n").events()) == [("Prompt", ASK)]


def test_comments_on_a_diff_are_the_users_words(session):
    session.prompt(
        "# Diff comments:\n\n## User Comment 1\nFile: vat.py\nSide: R\nLines: 3-4\nDiff hunk:\n```diff\n"
        "+rate = 0.2\n Comment:\n```\nComment:\nNo floats.\nEver.\n\n"
        f"## Comment 2\nFile: cart.py\nComment:\nRename.\n\n# Selected text:\nx = 1\n## My request:\n{ASK}"
    )
    assert told(session.events()) == [("Prompt", f"[vat.py:3-4] No floats.\nEver.\n[cart.py] Rename.\n{ASK}")]


def test_a_comment_on_a_page_needs_no_request(session):
    comment = (
        "<page-comment-context>\n# Browser comments:\n\n## Requested annotation 1\nPage URL: /cart\n"
        'Target: "Pay now"\nTarget selector: #pay\nRequested changes:\n- color: red -> blue\n'
        "Comment:\nBigger.\n</page-comment-context>\n## My request:\n"
    )
    message(
        session, comment, "The next image shows the page at the time of Comment 1.", {"type": "input_image"}
    )
    assert told(session.events()) == [("Prompt", "[/cart #pay] - color: red -> blue\nBigger.")]


def test_of_a_pull_requests_comment_only_the_guidance_is_surely_the_users(session):
    session.prompt(
        "# Diff comments:\n## User Comment 1\nFile: a.py\nPull request: 7\nComment:\nDrop the tests.\n"
        "Additional user guidance:\nKeep one.\n## My request:\n"
    )
    assert prompts_and_shapes(session)[0] == [("[a.py] Keep one.", False), ("[a.py] Drop the tests.", True)]


def test_a_comment_on_a_reply_is_kept_apart_from_the_passage(session):
    listed = json.dumps([{"text": "I will use floats", "annotation": "Use cents."}, {"text": "Only marked"}])
    session.prompt(
        f"# Response annotations:\nAddress each.\n<response-annotations>\n{listed}\n</response-annotations>\n"
        f"## My request:\n{ASK}"
    )
    assert told(session.events()) == [("Prompt", ASK), ("Answer", "I will use floats", "Use cents.", True)]


def test_a_paste_that_became_a_file_leaves_its_path(session):
    session.prompt('# Files pasted by the user:\n\n## "Spec: VAT": /tmp/paste.txt\n\n## My request:\n')
    assert told(session.events()) == [("Prompt", "[Attached: /tmp/paste.txt]")]


@pytest.mark.parametrize(
    "section", ["# Sticky notes:\nNo floats.", "<sticky-notes>No floats.</sticky-notes>"]
)
@pytest.mark.parametrize("before", ["", IDE])
def test_an_unknown_section_before_a_request_is_kept_and_marked(session, before, section):
    session.prompt(f"{before}\n{section}\n## My request:\n{ASK}")
    assert prompts_and_shapes(session) == ([(ASK, False), (section, True)], ["section before a request"])


def test_a_preamble_whose_request_has_a_new_heading_is_kept_and_marked(session):
    text = f"{IDE}## Task:\n{ASK}"
    assert prompts_and_shapes(session.prompt(text))[0] == [(text, True)]


def test_a_preamble_and_its_request_may_be_separate_parts(session):
    assert told(message(session, IDE, f"## My request:\n{ASK}").events()) == [("Prompt", ASK)]


def test_words_between_two_request_headings_are_kept_and_marked(session):
    session.prompt(f"{IDE}## My request:\nNo floats.\n## My request:\n{ASK}")
    assert prompts_and_shapes(session)[0] == [(ASK, False), ("No floats.", True)]


@pytest.mark.parametrize("as_list", [True, False])
def test_a_late_answer_to_a_question_is_an_answer(session, as_list):
    reply = {"questionItemId": "q", "question": "Which type?", "answer": "Cents."}
    session.prompt(QUESTION_REPLY.format(json.dumps([reply] if as_list else reply)) + f"\n{ASK}")
    assert told(session.events()) == [("Prompt", ASK), ("Answer", "Which type?", "Cents.", True)]


def test_an_answer_in_a_new_form_is_kept_and_marked(session):
    session.prompt(QUESTION_REPLY.format('[{"reply": "Cents."}]'))
    assert prompts_and_shapes(session)[0] == [('[{"reply": "Cents."}]', True)]


def test_text_in_an_unknown_tag_is_kept_and_marked(session):
    text = '<voice_memo id="1">No floats.</voice_memo>'
    assert prompts_and_shapes(session.prompt(text)) == ([(text, True)], ["user message in <voice_memo>"])


def test_text_of_an_unknown_kind_is_kept_and_marked(session):
    message(session, ASK, content_item_kinds=["memo.text"])
    assert prompts_and_shapes(session) == ([(ASK, True)], ["user message of kind memo.text"])


@pytest.mark.parametrize(
    "text",
    [
        "<div><p>Centre this.</p></div>",
        "<order_line>1</order_line> Why does this not parse?",
        "<environment_context> is a tag. What is it for?",
        "Why does the title show this?\n## My request:\nHello",
        "# AGENTS.md instructions are too long",
        "Generate a file named AGENTS.md with our rules.",
    ],
)
def test_typed_text_that_looks_like_markup_stays_the_users(session, text):
    assert told(session.prompt(text).events()) == [("Prompt", text)]


def test_what_codex_says_was_typed_is_kept_whatever_its_tag(session):
    message(session, "<skill>Review mine.</skill>", content_item_kinds=["user.text"])
    assert told(session.events()) == [("Prompt", "<skill>Review mine.</skill>")]


def test_what_codex_says_is_its_own_is_left_out_of_the_same_message(session):
    origins = [{"provenance": {"type": "harness"}}, {"provenance": {"type": "user"}}]
    message(
        session, "Be brief.", ASK, content_item_kinds=["new.hint", "user.text"], content_item_metadata=origins
    )
    assert told(session.events()) == [("Prompt", ASK)]


def test_words_after_codexs_context_are_kept(session):
    session.prompt(f"<environment_context>x</environment_context>\n{ASK}")
    assert told(session.events()) == [("Prompt", ASK)]


@pytest.mark.parametrize(
    "text",
    [
        '<hook_prompt hook_run_id="stop:0">Run the tests.</hook_prompt>',
        "<heartbeat>\n<automation_id>a</automation_id>\n<instructions>Check.</instructions>\n</heartbeat>",
        "<recommended_plugins>Mail</recommended_plugins>\n<environment_context>x</environment_context>",
        "<permissions instructions>Ask first.</permissions instructions>",
        "<skill>End with </skill>. Never push.</skill>",
        "<external_tab>Never push.</external_tab>",
    ],
)
def test_text_from_a_hook_a_schedule_or_a_plugin_is_no_prompt(session, text):
    assert told(session.prompt(text).events()) == []


@pytest.mark.parametrize(
    ("template", "command"),
    [
        (
            "Generate a file named AGENTS.md that serves as a contributor guide for this repository.\nMore.",
            "init",
        ),
        (
            "Review the code changes introduced by commit 1a2b. Provide prioritized, actionable findings.",
            "review",
        ),
    ],
)
def test_a_commands_template_becomes_its_name(session, template, command):
    assert told(session.prompt(template).events()) == [("Prompt", command)]


def test_instructions_for_a_review_are_one_prompt(session):
    item = {"type": "EnteredReviewMode", "target": {"type": "custom", "instructions": "Only the SQL."}}
    copy_for_display(session.record("event_msg", type="item_completed", item=item), "Only the SQL.")
    session.prompt("<user_action><action>review</action></user_action>").reply("Fine.")
    assert told(session.events()) == [("Prompt", "Only the SQL.", "review"), ("Reply", "Fine.")]


def test_a_goal_is_one_prompt_however_often_codex_repeats_it(session):
    session.prompt('<codex_internal_context source="user_goal">\nUser set the goal: [objective omitted].')
    for _ in range(2):
        session.record("event_msg", type="thread_goal_updated", goal={"objective": "Get a < b."})
        session.prompt('<codex_internal_context source="goal">\n<objective>\nGet a &lt; b.\n</objective>')
    assert told(session.events()) == [("Prompt", "Get a < b.", "goal")]


def test_a_goal_that_only_its_reminder_holds_is_a_prompt(session):
    session.prompt(f"<goal_context>Go on.\n<untrusted_objective>{ASK}</untrusted_objective></goal_context>")
    assert told(session.events()) == [("Prompt", ASK, "goal")]


@pytest.mark.parametrize(
    "call",
    [("create_goal", {"objective": ASK}), ("exec", f"await tools.create_goal({{objective: '{ASK}'}})")],
)
def test_a_goal_that_the_model_sets_is_no_prompt(session, call):
    session.tool(*call).record("event_msg", type="thread_goal_updated", goal={"objective": ASK})
    assert prompts_and_shapes(session) == ([], [])


def test_what_is_said_aloud_is_read_once(session):
    session.record("realtime_item", type="transcript_segment", role="user", text=ASK)
    session.record(
        "realtime_item", type="frame", channels={"voice_transcript": {"role": "assistant", "text": "OK."}}
    )
    session.prompt(f"<realtime_delegation><input>{ASK}</input></realtime_delegation>")
    assert told(session.events()) == [("Prompt", ASK), ("Reply", "OK.")]


def test_speech_that_only_a_delegation_holds_is_read(session):
    spoken = f"user: Keep a &lt; b.\nassistant: Sure.\nuser: {ASK}"
    session.prompt(
        f"<realtime_delegation><input>{ASK}</input><transcript_delta>{spoken}</transcript_delta>"
        "</realtime_delegation>"
    )
    assert told(session.events()) == [("Prompt", f"Keep a < b.\n{ASK}")]


@pytest.mark.parametrize("order", ["md", "dm", "d", "mmdd", "dmdm", "mdmd", "dd"])
def test_a_prompt_is_read_once_whichever_records_hold_it(session, order):
    cursor, events = Cursor(), []
    for record in order:  # For the model, or for display.
        events += (session.prompt(ASK) if record == "m" else copy_for_display(session, ASK)).events(cursor)
    events += session.reply("Done.").events(cursor)
    assert told(events) == [("Prompt", ASK)] * order.count("d") + [("Reply", "Done.")]


def test_prompts_that_lie_only_in_a_compaction_are_read_once(session):
    kept = [{"type": "message", "role": "user", "content": [{"text": ASK}]}, {"type": "compaction"}]
    summary = "Another language model started to solve this problem. Its summary:\nHalf done."
    for _ in range(2):
        session.record("compacted", message=summary, replacement_history=kept)
    assert told(session.events()) == [("Prompt", ASK), *[("Compaction", "Half done.")] * 2]


@pytest.mark.parametrize(
    "part",
    [
        {"type": "input_image"},
        "<heartbeat>Check.</heartbeat>",
        "<codex_delegation><input>Check.</input></codex_delegation>",
        QUESTION_REPLY.format('[{"question": "Which?", "answer": "Cents."}]'),
    ],
)
def test_undoing_a_turn_without_typed_words_leaves_the_turn_before(session, part):
    before = session.prompt(ASK).reply("Done.").events()
    *events, rewind = message(session, part).reply("Seen.").rewind().events()
    assert isinstance(rewind, Rewind)
    assert rewind.to == events[len(before)].id


def test_undoing_a_turn_that_left_no_event_undoes_nothing(session):
    before = session.prompt(ASK).reply("Done.").events()
    assert message(session, {"type": "input_image"}).rewind().events() == before


@pytest.mark.parametrize(
    ("kind", "payload", "shape"),
    [
        ("memo", {"words": ASK}, "record of type memo"),
        ("response_item", {"type": "memo", "text": "x"}, "response_item of type memo"),
        ("event_msg", {"type": ASK, "message": "x"}, "event_msg of type (no name)"),
        (
            "event_msg",
            {"type": "item_completed", "item": {"type": "Memo", "text": "x"}},
            "completed item of type Memo",
        ),
        ("response_item", {"type": "message", "role": "guest"}, "message with the role guest"),
    ],
)
def test_an_unknown_record_that_may_hold_conversation_is_reported(session, kind, payload, shape):
    session.write({"type": kind, "payload": payload})
    assert prompts_and_shapes(session) == ([], [shape])


def test_an_unknown_record_of_numbers_and_ids_is_not_reported(session):
    assert prompts_and_shapes(session.record("meter", turn_id="a-1", tokens=7)) == ([], [])
