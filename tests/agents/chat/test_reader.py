import json
import os

import pytest

from tests.transcripts import read, recognised, told

RULE, REPLY = "Never drop a table. 表を消さないで", "The schema is done."
PLAIN = [
    {"role": "system", "content": "You are helpful."},
    {"role": "user", "content": RULE},
    {"role": "assistant", "content": REPLY},
]
IN_PARTS = [
    {"role": "User", "content": [{"type": "image", "source": {}}, {"type": "text", "text": RULE}]},
    {
        "role": "Assistant",
        "content": [{"type": "thinking", "thinking": "Hm"}, {"type": "text", "text": REPLY}],
    },
]
RESPONSES = [
    {"type": "message", "role": "user", "content": [{"type": "input_text", "text": RULE}]},
    {"type": "reasoning", "content": [{"type": "reasoning_text", "text": "Hm"}]},
    {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": REPLY}]},
]


def lines(messages, end="\n"):
    return end.join(json.dumps(message, ensure_ascii=False) for message in messages)


@pytest.fixture
def file(tmp_path):
    return tmp_path / "chat.json"


@pytest.mark.parametrize("messages", [PLAIN, IN_PARTS, RESPONSES], ids=["plain", "parts", "responses"])
@pytest.mark.parametrize(
    "saved_as",
    [
        pytest.param(json.dumps, id="list"),
        pytest.param(lambda m: "\ufeff" + json.dumps(m, indent=2), id="indented, with a BOM"),
        pytest.param(lambda m: json.dumps({"model": "m", "messages": m}), id="request"),
        pytest.param(lambda m: json.dumps({"type": "chat", "messages": m}), id="request with a type"),
        pytest.param(lambda m: json.dumps({"input": m}, indent=1), id="indented request"),
        pytest.param(lines, id="lines"),
        pytest.param(lambda m: "\ufeff\r\n" + lines(m, "\r\n\r\n"), id="lines from Windows"),
    ],
)
def test_every_shape_gives_the_same_conversation(file, messages, saved_as):
    file.write_bytes(saved_as(messages).encode())
    assert told(read(recognised(file))) == [("Prompt", RULE), ("Reply", REPLY)]


def anthropic_run(**outcome):
    return [
        {
            "role": "assistant",
            "content": [{"type": "tool_use", "id": "1", "name": "bash", "input": {"command": "pytest"}}],
        },
        {
            "role": "user",
            "content": [{"type": "tool_result", "tool_use_id": "1", "content": "boom", **outcome}],
        },
    ]


def openai_call(name, **arguments):
    call = {"id": "0", "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}
    return [
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "0", "content": "boom"},
    ]


def test_a_failed_test_run_is_a_fact_and_its_output_is_not_the_users(file, repo, earmark):
    file.write_text(json.dumps([PLAIN[1], *anthropic_run(is_error=True), PLAIN[2]]))
    brief = earmark("brief", "--transcript", file).stdout
    assert "`pytest`" in brief
    assert "User: boom" not in brief


@pytest.mark.parametrize("run", [anthropic_run(), openai_call("bash", command="pytest")])
def test_a_test_run_with_no_recorded_outcome_is_not_reported(file, repo, earmark, run):
    file.write_text(json.dumps([PLAIN[1], *run, PLAIN[2]]))
    assert "pytest" not in earmark("brief", "--transcript", file).stdout


def test_calls_that_share_an_id_are_kept_apart(file, repo, earmark):
    calls = [*openai_call("write_file", path="one.py"), *openai_call("edit_file", path="two.py")]
    file.write_text(json.dumps([PLAIN[1], *calls, PLAIN[2]]))
    earmark("pause", "db", "--transcript", file)
    assert earmark.brief_has(["one.py", "two.py"], "db") == ["one.py", "two.py"]


@pytest.mark.parametrize("saved_as", [json.dumps, lines])
def test_a_file_that_grows_adds_only_its_new_turns(file, repo, earmark, saved_as):
    file.write_text(saved_as(PLAIN), encoding="utf-8")
    os.utime(file, (file.stat().st_mtime - 60,) * 2)
    earmark("pause", "db", "--transcript", file)
    file.write_text(saved_as([*PLAIN, {"role": "user", "content": "Now the data."}]), encoding="utf-8")
    brief = earmark("resume", "db").stdout
    assert [brief.count(words) for words in (f"User: {RULE}", REPLY, "User: Now the data.")] == [1, 1, 1]


@pytest.mark.parametrize("saved_as", [json.dumps, lambda other: lines([{"messages": other}] * 2)])
def test_another_conversation_in_the_same_file_is_not_added_to_the_thread(file, repo, earmark, saved_as):
    file.write_text(json.dumps(PLAIN))
    earmark("pause", "db", "--transcript", file)
    file.write_text(saved_as([{"role": "user", "content": "Plan my holiday."}]))
    brief = earmark("resume", "db").stdout
    assert RULE in brief
    assert "holiday" not in brief


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (lines([{"messages": PLAIN}] * 2), "holds several conversations"),
        ('[{"name": "dev", "role": "user"}]', "is not a transcript"),
        (json.dumps(PLAIN)[:-5], "it is not JSON"),
    ],
)
def test_a_file_that_is_not_one_conversation_is_refused(file, repo, earmark, text, cause):
    file.write_text(text, encoding="utf-8")
    assert cause in earmark("pause", "--transcript", file, code=1).stderr


@pytest.mark.parametrize("stamp", ["2026-03-02T10:00:00+01:00", 1772442000, 1772442000_000])
def test_a_message_keeps_its_own_time(file, stamp):
    file.write_text(json.dumps([PLAIN[1] | {"timestamp": stamp}]))
    assert read(recognised(file))[0].at.isoformat() == "2026-03-02T09:00:00+00:00"
