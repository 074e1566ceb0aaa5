import json
import os
import sys

import anyio
import bpe_openai
import pytest
from mcp import Client, StdioServerParameters

from earmark.brief.tokens import estimate
from earmark.config import user_file
from earmark.conversation.contents import Contents
from earmark.mcp.calls import call_tool
from earmark.mcp.schemas import TOOLS
from earmark.mcp.tools import ARGUMENTS
from earmark.notes.current import current_items
from earmark.project import Project
from tests.transcripts import AGENTS, start

RULE = "Never edit anything under migrations/."
OTHER_RULE = "Always run the linter before you commit."


def call(session, name, *, fails=False, **arguments):
    """As the session's agent would make it; with no session, as an unknown client would."""
    meta = {}
    if session and session.agent == "claude":
        meta = {"claudecode/toolUseId": session.tool(f"mcp__earmark__{name}", arguments, None).call}
    elif session and session.agent == "codex":
        meta = {"threadId": session.id}
    elif session:
        arguments["session"] = session.key
    text, failed = call_tool(name, arguments, meta)
    assert failed == fails, text
    return text


def test_the_definitions_take_under_1400_tokens():
    assert len(bpe_openai.get_encoding("o200k_base").encode(json.dumps(TOOLS))) < 1400


def test_each_definition_has_the_arguments_that_its_tool_takes():
    defined = {tool["name"]: set(tool["inputSchema"]["properties"]) for tool in TOOLS}
    assert defined == {name: set(tool.__struct_fields__) for name, tool in ARGUMENTS.items()}


@pytest.mark.parametrize("agent", AGENTS)
def test_a_pause_reads_its_own_session_not_the_newest(repo, agent):
    own = start(agent, repo).prompt(RULE).reply("Done.")
    start(agent, repo).wait(minutes=4).prompt(OTHER_RULE).reply("Done.")
    said = call(own, "pause", notes={"next": ["Fix the credit notes."]})
    assert "Next: Fix the credit notes." in said
    shown = call(own, "show")
    assert RULE in shown and OTHER_RULE not in shown


def test_a_subagents_call_belongs_to_the_session_that_started_it(repo, earmark):
    session = start("claude", repo).prompt(RULE).reply("Done.")
    (folder := session.path.with_suffix("") / "subagents").mkdir(parents=True)
    (folder / "agent-1.jsonl").write_text('{"message":{"content":[{"type":"tool_use","id":"toolu_9"}]}}\n')
    call_tool("pause", {"thread": "vat"}, {"claudecode/toolUseId": "toolu_9"})
    assert RULE in earmark.brief("vat")


@pytest.mark.parametrize("tool", ["pause", "note"])
def test_an_unknown_caller_has_its_notes_saved_and_no_session_read(repo, monkeypatch, tool):
    session = start("claude", repo).prompt(RULE).reply("Done.")
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", session.id)
    assert "No session was read" in call(None, tool, notes={"rules": [OTHER_RULE]})
    project = Project(repo)
    items = [item for thread in project.threads for item in current_items(Contents(project, thread))]
    assert [(item.text, item.source) for item in items] == [(OTHER_RULE, "agent")]


def test_the_project_is_the_sessions_wherever_the_server_runs(repo, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    call(start("codex", repo).prompt(RULE).reply("Done."), "pause", thread="vat")
    assert Project(repo).threads.called("vat")


@pytest.mark.parametrize("agent", AGENTS)
def test_a_resume_gives_the_brief_and_joins_the_thread(repo, agent):
    call(start("codex", repo).prompt(RULE).reply("Done."), "pause", thread="vat")
    fresh = start(agent, repo).prompt("/earmark-resume")
    assert RULE in call(fresh, "resume")
    assert "vat (this session)" in call(fresh, "list")


def test_a_resume_lifts_the_hold_and_delivers_the_queue_once(repo, earmark):
    session = start("codex", repo).prompt(RULE).reply("Done.")
    earmark("pause", "vat", "--for", "2h")
    earmark("send", "vat", "Then fix the credit notes.")
    assert "Then fix the credit notes." in call(session, "resume")
    assert [(row["held"], row["queued"]) for row in earmark.json("list")] == [(False, 0)]


def test_one_note_mends_the_brief_and_a_dropped_rule_is_shown(repo):
    session = start("codex", repo).prompt(f"Round VAT per line. {RULE}").reply("Done.")
    call(session, "pause", thread="vat", notes={"rules": [RULE]})
    assert f'Dropped rule: "{RULE}"' in call(session, "note", notes={"drop": [RULE], "rules": [OTHER_RULE]})
    brief = call(session, "resume")
    assert (RULE in brief, OTHER_RULE in brief) == (False, True)


@pytest.mark.parametrize(("close", "status"), [(True, "done"), (False, "active")])
def test_a_wrapup_closes_the_sessions_thread_only_if_asked_to(repo, close, status):
    call(session := start("codex", repo).prompt(RULE).reply("Done."), "pause", thread="vat")
    assert "Wrapped up vat" in call(session, "wrapup", close=close)
    assert Project(repo).threads.called("vat")[0].status == status


@pytest.mark.parametrize("hold", ["2h", "tomorrow 9am", "indefinite"])
def test_a_pause_can_hold_the_thread(repo, earmark, hold):
    call(start("codex", repo).prompt(RULE).reply("Done."), "pause", hold=hold)
    assert [(row["held"], bool(row["held_until"])) for row in earmark.json("list")] == [
        (True, hold != "indefinite")
    ]


def test_what_search_finds_can_be_shown(repo):
    call(session := start("codex", repo).prompt(RULE).reply("Done."), "pause")
    assert RULE in call(session, "show", what=call(session, "search", words="migrations").split()[0])


@pytest.mark.parametrize("agent", ["claude", "codex"])
def test_a_rule_given_in_the_same_breath_as_the_pause_is_saved(repo, agent):
    session = start(agent, repo).prompt(f"{RULE} Now let's stop here.")
    if agent == "codex":
        session.tool("mcp__earmark__pause", {}, None)
    call(session, "pause")
    assert RULE in call(session, "resume")


def test_a_long_exchange_is_cut_short(repo):
    session = start("codex", repo).prompt(RULE)
    for number in range(1000):
        session.run(f"cat invoice_{number}.txt")
    call(session.reply("Done."), "pause")
    said = call(session, "show", what=call(session, "search", words="migrations").split()[0])
    assert RULE in said
    assert len(said) < 13_000


def test_an_item_is_shown_whole(repo):
    session = start("codex", repo).prompt(RULE).reply("Done.")
    call(session, "pause", notes={"summary": (summary := "One line of many.\n" * 200 + "The end.")})
    (line,) = [line for line in call(session, "show").splitlines() if "One line of many" in line]
    assert summary in call(session, "show", what=line.split()[0])


@pytest.mark.parametrize(
    ("tool", "arguments", "named"),
    [
        ("pause", {"thread": 7}, "thread"),
        ("pause", {"thread": "../x", "notes": {"goal": "Round."}}, "name"),
        ("pause", {"notes": {"rulez": []}}, "rulez"),
        ("pause", {"notes": "Stop here."}, "notes"),
        ("pause", {"notes": {"goal": "x" * 2**21}}, "1 MiB"),
        ("note", {}, "notes"),
        ("list", {"all": True}, "all"),
        ("resume", {"thread": "unheard-of"}, "unheard-of"),
        ("resume", {"budget": 5}, "too small"),
        ("resume", {"budget": "large"}, "budget"),
        ("erase", {}, "erase"),
    ],
)
def test_a_bad_call_names_its_fault_and_saves_nothing(repo, tool, arguments, named):
    assert named in call(None, tool, fails=True, **arguments)
    assert not list(Project(repo).threads)


def test_the_server_speaks_mcp_and_outlives_a_bad_call(repo, earmark):
    session = start("codex", repo).prompt(RULE).reply("Done.")

    async def talk():
        server = StdioServerParameters(
            command=sys.executable, args=["-m", "earmark", "mcp"], env=dict(os.environ)
        )
        async with Client(server) as client:
            tools = (await client.list_tools()).tools
            bad = await client.call_tool("pause", {"thread": []})
            return tools, bad, await client.call_tool("pause", {}, meta={"threadId": session.id})

    tools, bad, good = anyio.run(talk)
    assert {tool.name for tool in tools if not tool.annotations.read_only_hint} == {
        "pause",
        "resume",
        "note",
        "wrapup",
    }
    assert (bad.is_error, good.is_error) == (True, False)
    assert good.content[0].text.startswith("Saved to ") and RULE in earmark.brief()


def test_a_pause_says_that_it_wrote_a_layouts_file_only_if_it_did(repo):
    (repo / ".earmark.toml").write_text("[layouts]\nkeep = ['context']")
    session = start("codex", repo).prompt(RULE).reply("Done.")
    assert "Wrote .context" in call(session, "pause").replace("\\", "/")
    assert "is current" in call(session, "pause")


def fields_of(schema, path):
    for name, field in schema.get("items", schema).get("properties", {}).items():
        yield f"{path}.{name}", field
        yield from fields_of(field, f"{path}.{name}")


def test_every_field_says_what_belongs_in_it():
    fields = dict(field for tool in TOOLS for field in fields_of(tool["inputSchema"], tool["name"]))
    assert "pause.notes.decisions.why" in fields
    assert [path for path, field in fields.items() if not field.get("description")] == []


def pause_long_session(repo, sentence):
    session = start("codex", repo)
    for number in range(100):
        session.prompt(sentence.format(number)).reply(f"{sentence.format(number)} " * 10)
    call(session, "pause", thread="vat")


def tokens_of_brief(answer):
    return estimate(answer.partition("\n\n")[2])


@pytest.mark.parametrize(("setting", "asked", "size"), [(None, 700, 700), (900, None, 900), (900, 400, 400)])
def test_the_budget_of_the_call_or_else_of_the_config_fixes_the_size(repo, setting, asked, size):
    if setting:
        user_file().parent.mkdir(parents=True)
        user_file().write_text(f"[brief]\nbudget = {setting}")
    pause_long_session(repo, "Check invoice {} against the ledger.")
    assert 0.8 * size < tokens_of_brief(call(start("codex", repo), "resume", budget=asked)) <= size


def test_a_japanese_brief_is_fitted_in_bytes_and_says_where_the_rest_is(repo):
    pause_long_session(repo, "請求書{}を台帳と照合してください。")
    said = call(start("codex", repo), "resume", budget=50_000)
    assert 20_000 < len(said.encode()) < 30_000
    assert "`earmark brief vat --full`" in said


def test_a_message_that_the_answer_cannot_carry_stays_queued(repo, earmark):
    call(session := start("codex", repo).prompt(RULE).reply("Done."), "pause", thread="vat")
    for number in range(3):
        earmark("send", "vat", f"{number}: {'請求書' * 1300}")
    said = call(session, "resume")
    assert len(said.encode()) < 30_000 and "1 message did not fit" in said
    assert [row["queued"] for row in earmark.json("list")] == [1]


def test_the_next_part_of_the_queue_comes_without_the_brief(repo, earmark):
    call(session := start("codex", repo).prompt(RULE).reply("Done."), "pause", thread="vat")
    earmark("send", "vat", "請" * 15_000)
    first, second = call(session, "resume"), call(session, "resume")
    assert RULE in first and RULE not in second
    assert (first + second).count("請") == 15_000
    assert max(len(first.encode()), len(second.encode())) < 30_000


def test_a_long_answer_of_show_comes_in_numbered_parts(repo):
    rules = [f"Rule {number}: {'請' * 150}" for number in range(100)]
    call(session := start("codex", repo).prompt(RULE), "pause", thread="vat", notes={"rules": rules})
    first, second = call(session, "show", what="vat"), call(session, "show", what="vat", part=2)
    assert first.startswith("Part 1 of 2. For the next") and second.startswith("Part 2 of 2.")
    assert all(rule in first + second for rule in rules)


def test_full_notes_cover_the_messages_that_came_with_the_resume(repo, earmark):
    call(start("codex", repo).prompt(RULE).reply("Done."), "pause", thread="vat")
    earmark("send", "vat", "Look at the walrus.")
    call(start("codex", repo), "resume")
    earmark("send", "vat", "Look at the otter.")
    call(session := start("codex", repo).prompt("Go on."), "resume", thread="vat")
    notes = {"goal": "Round VAT.", "rules": [RULE], "stopped": "Halfway.", "next": []}
    assert "The notes cover the whole thread" in call(
        session.edit("vat.py").reply("Done."), "pause", notes=notes
    )
    assert earmark.brief_has(["walrus", "otter"], "vat") == []


@pytest.mark.parametrize("tool", ["pause", "resume"])
def test_a_call_that_moves_its_session_gives_the_way_back(repo, earmark, tool):
    earmark("pause", "docs", "-m", "Halfway.")
    session = start("codex", repo).prompt(RULE).reply("Done.")
    assert "Undo" not in call(session, "pause", thread="vat")
    command = call(session, tool, thread="docs").partition("if the user asks: `earmark ")[2].partition("`")[0]
    earmark(*command.split())
    assert Project(repo).threads.of_session(session.key).name == "vat"
