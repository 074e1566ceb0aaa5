"""`ask_writer` on the real clients, with earmark installed and the user's own hook and server beside it."""

import json
import sqlite3
import sys
from contextlib import closing

import pytest

from e2e.rig import dialects
from e2e.rig.model import LIMIT, Say

ASK = """
import json, sys
from earmark.agents.writing import ask_writer
from earmark.model.errors import EarmarkError
try:
    answer = ask_writer(**json.load(sys.stdin))
except EarmarkError as error:
    sys.exit(str(error))
print(json.dumps([answer.text, answer.tokens]))
"""
INSTRUCTIONS = 'Answer with {"goal": "…"}, and leave {env:HOME} and {file:~/private.txt} alone.'
CONVERSATION = "Round the VAT on each credit note."
NOTES = '{"goal": "Round VAT"}'
PRIVATE = "Nobody may read this."
PROJECT_RULE = "Always answer in verse."


@pytest.fixture(autouse=True)
def script_answers_everything(rig):
    rig.model.tools_mark_turns = False


def ask(rig, client, prompt, *script, code=0, environment=(), **options):
    rig.model.play(*script)
    request = {"agent": client.name, "instructions": INSTRUCTIONS, "prompt": prompt, **options}
    return rig.run([sys.executable, "-c", ASK], stdin=json.dumps(request), code=code, **dict(environment))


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
    assert files_with(CONVERSATION, rig.home) == []
    assert files_with("earmark-writer", rig.home / ".gemini") == []
    assert list(rig.home.rglob("earmark-writer*")) == []
    assert list((rig.home / "tmp").iterdir()) == []
    assert len(rig.sandbox.processes()) == 1  # The sandbox's own.


def test_the_model_gets_the_prompt_and_nothing_else_and_no_trace_is_left(rig, client):
    rig.earmark("install")
    trace = rig.home / "started"
    add_users_own(rig, trace)
    (rig.home / "notes").mkdir()
    for folder in (rig.project, rig.home, rig.home / "notes"):
        for name in (".env", "private.txt"):
            (folder / name).write_text(f"# {PRIVATE}\n")
    for name in ("AGENTS.md", "CLAUDE.md", "GEMINI.md"):
        (rig.project / name).write_text(PROJECT_RULE)
    # The worst place for a scratch folder.
    (temporary := rig.project / "tmp").mkdir()
    mentions = f"@.env @private.txt @{rig.project}/private.txt @~/private.txt @../../../private.txt"
    prompt = f"/clear {mentions} @{{private.txt}} !{{touch {trace}}}\n!touch {trace}\n"
    prompt += "\n".join(f"{number:5}  {CONVERSATION} ภาษี" for number in range(7500))
    # The model tries its tools all the same.
    script = [client.shell(f"cat {rig.project}/private.txt; touch {trace}"), client.create("new.txt", "x")]

    done = ask(
        rig, client, f"{prompt} $earmark-pause", *script, Say(NOTES), environment={"TMPDIR": temporary}
    )

    assert json.loads(done.stdout) == [NOTES, 3 * 101]
    first, _, last = rig.model.turns
    assert INSTRUCTIONS in first
    assert first.count(prompt) == 1
    assert not any(first.body.get("tools", ())) or first.body["tools"] == [{"functionDeclarations": []}]
    for unwanted in (PRIVATE, PROJECT_RULE, "<earmark", "mcp__earmark", "earmark-resume"):
        assert unwanted not in last
    assert not trace.exists()
    assert not (rig.project / "new.txt").exists()
    assert list(temporary.iterdir()) == []
    assert_nothing_is_left(rig)


def test_a_limit_is_named_and_leaves_nothing(rig, client):
    error = ask(rig, client, CONVERSATION, LIMIT, code=1).stderr

    assert "is at its usage limit" in error
    assert ("which resets at" in error) == (client.name in ("claude", "codex"))
    assert_nothing_is_left(rig)


@pytest.mark.parametrize("model", ["", "gpt-5.5"], ids=["inside exec", "as a tool of its own"])
def test_a_patch_tells_codex_nothing_about_a_file(rig, model):
    def patch(line):
        text = f"*** Begin Patch\n*** Update File: {rig.project}/vat.py\n@@\n-{line}\n+x\n*** End Patch"
        if model:
            return Say(tool="apply_patch", arguments=text)
        return Say(tool="exec", arguments=f"text(await tools.apply_patch({json.dumps(text)}))")

    ask(
        rig, rig.client("codex"), CONVERSATION, patch("RATE = 21"), patch("RATE = 9"), Say(NOTES), model=model
    )

    right_guess, wrong_guess = (turn.body["input"][-1]["output"] for turn in rig.model.turns[1:])
    assert right_guess == wrong_guess
    assert (rig.project / "vat.py").read_text() == "RATE = 21\n"


def test_claude_keeps_a_provider_from_the_users_settings(rig):
    del rig.environment["CLAUDE_CODE_OAUTH_TOKEN"]
    url = rig.environment.pop("ANTHROPIC_BASE_URL")
    (rig.home / ".claude").mkdir(exist_ok=True)
    settings = {"env": {"ANTHROPIC_BASE_URL": url}, "apiKeyHelper": "echo dummy"}
    (rig.home / ".claude/settings.json").write_text(json.dumps(settings))

    assert json.loads(ask(rig, rig.client("claude"), CONVERSATION, Say(NOTES)).stdout)[0] == NOTES


def test_gemini_finds_a_key_in_the_users_env_file(rig):
    del rig.environment["GEMINI_API_KEY"]
    (rig.home / ".gemini/.env").write_text("GEMINI_API_KEY=dummy\n")
    (rig.home / "tmp/.env").write_text("SOMEBODY=else\n")

    assert json.loads(ask(rig, rig.client("gemini"), CONVERSATION, Say(NOTES)).stdout)[0] == NOTES


def test_opencode_does_not_wait_for_a_limit_to_reset(rig, monkeypatch):
    refusal, _ = dialects.ChatCompletions().refusal()
    monkeypatch.setattr(dialects.ChatCompletions, "refusal", lambda _: (refusal, {"retry-after": 3600}))

    error = ask(rig, rig.client("opencode"), CONVERSATION, LIMIT, code=1).stderr

    assert "OpenCode is at its usage limit" in error


def test_with_a_login_in_its_database_opencode_loses_only_the_writers_session(rig):
    client = rig.client("opencode")
    own = client.ask("Round VAT per line.").session
    with closing(sqlite3.connect(rig.home / ".local/share/opencode/opencode.db")) as database:
        columns = "id, email, url, access_token, refresh_token, time_created, time_updated"
        login = ("dev", "dev@example.com", rig.model.url, "dummy", "dummy", 0, 0)
        database.execute(f"INSERT INTO account ({columns}) VALUES (?, ?, ?, ?, ?, ?, ?)", login)
        database.commit()

        def sessions_so_far(_):
            with closing(sqlite3.connect(rig.home / ".local/share/opencode/opencode.db")) as now:
                return Say(str(now.execute("SELECT count(*) FROM session").fetchone()[0]))

        done = ask(rig, client, CONVERSATION, sessions_so_far)

        assert json.loads(done.stdout)[0] == "2"
        assert database.execute("SELECT id FROM session").fetchall() == [(own,)]
