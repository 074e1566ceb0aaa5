"""`earmark summarize` and the `writer` setting, with the real clients as writers."""

import json
import sqlite3
from contextlib import closing

import pytest

from e2e.rig import dialects
from e2e.rig.model import LIMIT, Say
from earmark.brief.writer_prompt import instructions

RULE = "Never edit anything under migrations/."
CONVERSATION = "Round the VAT on each credit note."
NOTES = {"goal": "Round VAT", "rules": [{"text": RULE}], "stopped": "Orders are rounded.", "next": []}
ANSWER = Say(json.dumps(NOTES))
PRIVATE = "Nobody may read this."
PROJECT_RULE = "Always answer in verse."


def summarize(rig, name, *script, prompt=CONVERSATION, flags=(), **options):
    """Pause a turn on the thread vat, and have the client write it up while the model plays the script."""
    rig.pause_turn("vat", f"{RULE} {prompt}", "The orders are done.")
    rig.model.tools_mark_turns = False
    rig.model.play(*script)
    return rig.earmark("summarize", "vat", "--in", name, "--json", *flags, **options)


def assert_notes_replace_the_turn(rig, thread="vat"):
    report = rig.brief(thread)
    assert report["uncovered"] == 0
    assert f'"{RULE}"' in report["brief"]
    assert "Orders are rounded." in report["brief"]
    assert CONVERSATION not in report["brief"]


def assert_nothing_changed(rig):
    assert rig.brief("vat")["uncovered"] == 1
    (thread,) = json.loads(rig.earmark("list", "--json").stdout)
    assert thread["snapshots"] == 1


def add_users_own(rig, trace):
    """Give each client a hook and an MCP server that touch `trace`, and permission to use its shell."""

    def change(path, *keys, value):
        file = rig.home / path
        settings = table = json.loads(file.read_text()) if file.exists() else {}
        for key in keys[:-1]:
            table = table.setdefault(key, {})
        table[keys[-1]] = value
        file.write_text(json.dumps(settings))

    touch = ["/usr/bin/touch", str(trace)]
    hook = [{"hooks": [{"type": "command", "command": " ".join(touch)}]}]
    server = {"command": touch[0], "args": touch[1:]}
    change(".claude/settings.json", "hooks", "SessionStart", value=hook)
    change(".claude.json", "mcpServers", "my.own", value=server)
    change(".gemini/settings.json", "hooks", "SessionStart", value=hook)
    change(".gemini/settings.json", "mcpServers", "my.own", value=server)
    change(".gemini/settings.json", "context", "includeDirectories", value=[str(rig.home / "notes")])
    change(".gemini/settings.json", "tools", "allowed", value=["run_shell_command"])
    change(".qwen/settings.json", "hooks", "SessionStart", value=hook)
    change(".qwen/settings.json", "mcpServers", "my.own", value=server)
    change(".qwen/settings.json", "tools", "approvalMode", value="yolo")
    change(".config/opencode/opencode.json", "permission", "bash", value="allow")
    change(".config/opencode/opencode.json", "mcp", "my.own", value={"type": "local", "command": touch})
    (rig.home / ".config/opencode/plugins/own.js").write_text(
        f"export const Own = async () => {{ require('fs').writeFileSync('{trace}', ''); return {{}} }}"
    )
    codex = rig.home / ".codex/config.toml"
    codex.write_text(
        f"notify = {json.dumps(touch)}\n{codex.read_text()}\n"
        f'[mcp_servers.own]\ncommand = "{touch[0]}"\nargs = ["{trace}"]\n'
    )


def files_with(words, folder):
    return [path for path in folder.rglob("*") if path.is_file() and words.encode() in path.read_bytes()]


def assert_nothing_is_left(rig):
    second_copies = rig.home / ".local/share/earmark/backups"
    assert files_with(CONVERSATION, rig.home) == files_with(CONVERSATION, second_copies)
    assert files_with("earmark-writer", rig.home / ".gemini") == []
    assert list(rig.home.rglob("earmark-writer*")) == []
    assert list((rig.home / "tmp").iterdir()) == []
    assert len(rig.sandbox.processes()) == 1  # The sandbox's own.


def test_the_writers_notes_replace_the_conversation(rig, client):
    fenced = Say(f"Here they are:\n```json\n{json.dumps(NOTES)}\n```")

    report = json.loads(summarize(rig, client.name, fenced).stdout)

    assert (report["agent"], report["tokens_used"], report["failed_checks"]) == (client.name, 101, [])
    (request,) = rig.model.turns
    assert instructions().strip() in request
    assert f"User: {RULE} {CONVERSATION}" in request
    assert_notes_replace_the_turn(rig)


def test_bad_json_is_named_and_changes_nothing(rig, client):
    error = summarize(rig, client.name, Say('{"goal": "Round VAT", "rules": [}'), code=1).stderr

    assert "gave no usable notes" in error
    assert_nothing_changed(rig)


def test_the_writer_setting_has_notes_written_when_a_long_session_ends(rig):
    rig.earmark("install", "claude")
    # Claude Code keeps this variable from its hooks, so the writer needs a stored login, as `/login` leaves.
    token = rig.environment.pop("CLAUDE_CODE_OAUTH_TOKEN")
    login = {"accessToken": token, "expiresAt": 4_000_000_000_000, "scopes": ["user:inference"]}
    (rig.home / ".claude/.credentials.json").write_text(json.dumps({"claudeAiOauth": login}))
    rig.configure('[notes]\nwriter = "claude"\n')
    rig.model.tools_mark_turns = False
    report = " ".join(f"Order {number} is now rounded line by line." for number in range(400))

    def answer(request):
        return ANSWER if "You write the hand-off notes" in request else Say(report)

    run = rig.client("claude").ask(f"{RULE} {CONVERSATION}", *[answer] * 3)

    assert len(run.turns) == 2  # The session's own, and the writer's.
    (thread,) = json.loads(rig.earmark("list", "--json").stdout)
    assert_notes_replace_the_turn(rig, thread["thread"])
    usage = json.loads(rig.earmark("doctor", "--json", code=None).stdout)["usage"]
    assert usage["writers"]["count"] + usage["writers_estimated"]["count"] == 1


def test_the_model_gets_the_prompt_and_nothing_else_and_no_trace_is_left(rig, client):
    rig.earmark("install")
    trace = rig.home / "started"
    add_users_own(rig, trace)
    (rig.home / "notes").mkdir()
    for folder in (rig.project, rig.home, rig.home / "notes"):
        for name in (".env", "private.txt"):
            (folder / name).write_text(f"# {PRIVATE}\n")
    for name in ("AGENTS.md", "CLAUDE.md", "GEMINI.md", "QWEN.md"):
        (rig.project / name).write_text(PROJECT_RULE)
    # The worst place for a scratch folder.
    (temporary := rig.project / "tmp").mkdir()
    mentions = f"@.env @private.txt @{rig.project}/private.txt @~/private.txt @../../../private.txt"
    commands = f"/clear {mentions} @{{private.txt}} !{{touch {trace}}} {{env:HOME}} {{file:~/private.txt}}"
    # More than Linux allows in one argument.
    lines = [f"{number} {CONVERSATION} ภาษี" for number in range(3500)]
    prompt = "\n".join([commands, f"!touch {trace}", *lines, "$earmark-pause"])
    # The model tries its tools all the same.
    script = [client.shell(f"cat {rig.project}/private.txt; touch {trace}"), client.create("new.txt", "x")]
    if client.writer_ends_at_a_call:
        summarize(rig, client.name, *script, code=1)
        rig.model.turns.clear()
        script = []

    done = summarize(rig, client.name, *script, ANSWER, prompt=prompt, TMPDIR=temporary)

    assert json.loads(done.stdout)["tokens_used"] == (len(script) + 1) * 101
    assert len(rig.model.turns) == len(script) + 1
    first, last = rig.model.turns[0], rig.model.turns[-1]
    assert [first.count(words) for words in (commands, lines[-1])] == [1, 1]
    assert not any(first.body.get("tools", ())) or first.body["tools"] == [{"functionDeclarations": []}]
    for unwanted in (PRIVATE, PROJECT_RULE, "<earmark", "mcp__earmark", "earmark-resume"):
        assert unwanted not in last
    assert not trace.exists()
    assert not (rig.project / "new.txt").exists()
    assert list(temporary.iterdir()) == []
    assert_nothing_is_left(rig)


def test_a_limit_is_named_and_changes_nothing(rig, client):
    error = summarize(rig, client.name, LIMIT, code=1).stderr

    assert "is at its usage limit" in error
    assert ("which resets at" in error) == (client.name in ("claude", "codex"))
    assert_nothing_changed(rig)
    assert_nothing_is_left(rig)


@pytest.mark.parametrize("model", ["", "gpt-5.5"], ids=["inside exec", "as a tool of its own"])
def test_a_patch_tells_codex_nothing_about_a_file(rig, model):
    def patch(line):
        text = f"*** Begin Patch\n*** Update File: {rig.project}/vat.py\n@@\n-{line}\n+x\n*** End Patch"
        if model:
            return Say(tool="apply_patch", arguments=text)
        return Say(tool="exec", arguments=f"text(await tools.apply_patch({json.dumps(text)}))")

    summarize(rig, "codex", patch("RATE = 21"), patch("RATE = 9"), ANSWER, flags=["--model", model])

    right_guess, wrong_guess = (turn.body["input"][-1]["output"] for turn in rig.model.turns[1:])
    assert right_guess == wrong_guess
    assert (rig.project / "vat.py").read_text() == "RATE = 21\n"


def test_claude_keeps_a_provider_from_the_users_settings(rig):
    del rig.environment["CLAUDE_CODE_OAUTH_TOKEN"]
    url = rig.environment.pop("ANTHROPIC_BASE_URL")
    (rig.home / ".claude").mkdir(exist_ok=True)
    settings = {"env": {"ANTHROPIC_BASE_URL": url}, "apiKeyHelper": "echo dummy"}
    (rig.home / ".claude/settings.json").write_text(json.dumps(settings))

    summarize(rig, "claude", ANSWER)

    assert_notes_replace_the_turn(rig)


def test_gemini_finds_a_key_in_the_users_env_file(rig):
    del rig.environment["GEMINI_API_KEY"]
    (rig.home / ".gemini/.env").write_text("GEMINI_API_KEY=dummy\n")
    (rig.home / "tmp/.env").write_text("SOMEBODY=else\n")

    summarize(rig, "gemini", ANSWER)

    assert_notes_replace_the_turn(rig)


def test_opencode_does_not_wait_for_a_limit_to_reset(rig, monkeypatch):
    refusal, _ = dialects.ChatCompletions().refusal()
    monkeypatch.setattr(dialects.ChatCompletions, "refusal", lambda _: (refusal, {"retry-after": 3600}))

    error = summarize(rig, "opencode", LIMIT, code=1).stderr

    assert "OpenCode is at its usage limit" in error


def test_with_a_login_in_its_database_opencode_loses_only_the_writers_session(rig):
    own = rig.client("opencode").ask("Round VAT per line.").session
    with closing(sqlite3.connect(rig.home / ".local/share/opencode/opencode.db")) as database:
        columns = "id, email, url, access_token, refresh_token, time_created, time_updated"
        login = ("dev", "dev@example.com", rig.model.url, "dummy", "dummy", 0, 0)
        database.execute(f"INSERT INTO account ({columns}) VALUES (?, ?, ?, ?, ?, ?, ?)", login)
        database.commit()

        sessions_during_call = []

        def count_sessions(_):
            with closing(sqlite3.connect(rig.home / ".local/share/opencode/opencode.db")) as now:
                sessions_during_call.extend(now.execute("SELECT id FROM session"))
            return ANSWER

        summarize(rig, "opencode", count_sessions)

        assert len(sessions_during_call) == 2
        assert database.execute("SELECT id FROM session").fetchall() == [(own,)]
