"""`ask_writer` with stand-ins that print what the real clients do. e2e/test_writer.py runs the real ones."""

import json
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

import psutil
import pytest

from earmark.agents import agent_title
from earmark.agents.writing import WriterAnswer, ask_writer
from earmark.model.errors import EarmarkError
from earmark.model.times import local_time
from tests.stand_in import until
from tests.transcripts import AGENTS

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="The stand-ins are scripts with a #! line")
every_agent = pytest.mark.parametrize("agent", AGENTS)

PROGRAM = """
import json, os, signal, subprocess, sys, time
from pathlib import Path

listings = {"mcp": '[{"name": "my.own"}]', "debug": '{"mcp": {"my.own": {}}}'}
if sys.argv[1] in listings:
    print(listings[sys.argv[1]])
    sys.exit()
here = Path(__file__).parent
plan = json.loads((here / "plan").read_text())
run = {
    "arguments": sys.argv[1:],
    "stdin": sys.stdin.buffer.read().decode(),
    "folder": os.getcwd(),
    "environment": dict(os.environ),
    "instructions": Path("../instructions.md").read_text(),
    "system prompt": Path(os.environ.get("QWEN_SYSTEM_MD", os.devnull)).read_bytes().decode(),
    "pids": [os.getpid()],
}
if Path(__file__).name == "gemini":
    for kind in ("tmp", "history"):
        kept = Path.home() / ".gemini" / kind / "earmark-writer"
        kept.mkdir(parents=True)
        (kept / ".project_root").write_text(os.getcwd())
    projects = {"/shop": "shop", os.getcwd(): "earmark-writer"}
    (Path.home() / ".gemini/projects.json").write_text(json.dumps({"projects": projects}))
if Path(__file__).name == "copilot":
    usage = {"modelMetrics": {"main": {"usage": {"inputTokens": 100, "outputTokens": 20}}}}
    Path("../usage.json").write_text(json.dumps(usage))
if plan["hang"]:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    run["pids"].append(subprocess.Popen([sys.executable, "-c", "import time; time.sleep(60)"]).pid)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
(here / "run").write_text(json.dumps(run))
print(plan["stdout"], flush=True)
print(plan["stderr"], file=sys.stderr, flush=True)
time.sleep(60 if plan["hang"] else 0)
sys.exit(plan["status"])
"""


class StandIns:
    def __init__(self, folder):
        self.folder = folder
        folder.mkdir()
        for agent in AGENTS:
            (folder / agent).write_text(f"#!{sys.executable} -S{PROGRAM}")
            (folder / agent).chmod(0o755)

    def will(self, stdout="", stderr="", status=0, hang=False):
        plan = {"stdout": stdout, "stderr": stderr, "status": status, "hang": hang}
        (self.folder / "plan").write_text(json.dumps(plan))

    @property
    def run(self):
        return json.loads((self.folder / "run").read_text())


@pytest.fixture(autouse=True)
def stand_in(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    return StandIns(tmp_path / "bin")


def lines(*records):
    return "\n".join(map(json.dumps, records))


def pi_answer(**fields):
    return lines({"type": "session"}, {"type": "message_end", "message": {"role": "assistant"} | fields})


def answer(agent, text):
    """What the agent prints for an answer that cost 120 tokens."""
    claude_usage = {"input_tokens": 10, "cache_read_input_tokens": 90, "output_tokens": 20}
    codex_usage = {"input_tokens": 100, "cached_input_tokens": 90, "output_tokens": 20}
    gemini_models = {"router": {"tokens": {"total": 20}}, "main": {"tokens": {"total": 100}}}
    return {
        "claude": lines({"type": "system"}, {"type": "result", "result": text, "usage": claude_usage}),
        "codex": lines(
            {"type": "item.completed", "item": {"type": "agent_message", "text": "Let me see."}},
            {"type": "item.completed", "item": {"type": "agent_message", "text": text}},
            {"type": "turn.completed", "usage": codex_usage},
        ),
        "gemini": "A warning\n"
        + json.dumps({"response": text, "stats": {"models": gemini_models}}, indent=2),
        "opencode": lines(
            {"type": "step_start"},
            {"type": "text", "part": {"text": "Let me see."}},
            {"type": "step_finish", "part": {"tokens": {"input": 10, "output": 10}}},
            {"type": "step_start"},
            {"type": "text", "part": {"text": text}},
            {"type": "step_finish", "part": {"tokens": {"output": 10, "cache": {"read": 90}}}},
        ),
        "copilot": lines(
            {"type": "assistant.message", "data": {"content": "Let me see."}},
            {"type": "assistant.message", "data": {"content": text}},
        ),
        "pi": pi_answer(content=text, stopReason="stop", usage={"totalTokens": 120}),
        "qwen": lines(
            {"type": "result", "result": text, "usage": {"input_tokens": 100, "output_tokens": 20}}
        ),
    }[agent]


def refusal(agent, message, code=400):
    """How the agent ends when its provider refuses the request."""
    error = {"name": "APIError", "data": {"message": message, "statusCode": code}}
    return {"status": 1} | {
        "claude": {
            "stdout": lines({"type": "result", "is_error": True, "result": message, "api_error_status": code})
        },
        "codex": {"stdout": lines({"type": "turn.failed", "error": {"message": message}})},
        "gemini": {
            "stderr": "Error {\n}\n" + json.dumps({"error": {"message": message, "code": code}}, indent=2)
        },
        "opencode": {"stdout": lines({"type": "error", "error": error})},
        "copilot": {"stdout": lines({"type": "session.error", "data": {"message": message}})},
        "pi": {"stdout": pi_answer(stopReason="error", errorMessage=message)},
        "qwen": {"stdout": lines({"type": "result", "is_error": True, "error": {"message": message}})},
    }[agent]


def error_from(agent, **options):
    with pytest.raises(EarmarkError) as raised:
        ask_writer(agent, "Write notes.", "Round VAT.", **options)
    assert agent_title(agent) in raised.value.cause
    return raised.value.cause


@every_agent
def test_the_final_answer_comes_back_with_its_tokens(agent, stand_in):
    text = '{\n"goal": "ภาษี\u2028"\n}'
    stand_in.will(answer(agent, text))
    assert ask_writer(agent, "Write notes.", "Round VAT.") == WriterAnswer(text, 120)


@every_agent
def test_a_long_prompt_goes_whole_and_in_no_argument(agent, stand_in):
    stand_in.will(answer(agent, "{}"))
    prompt = "ภาษี dev@example.com\r\n" * 20_000
    ask_writer(agent, "Write notes.", prompt)
    assert stand_in.run["system prompt" if agent == "qwen" else "stdin"].endswith(prompt)
    assert stand_in.run["instructions"] == "Write notes."


@pytest.mark.parametrize("agent", ["claude", "gemini"])
def test_a_leading_slash_is_no_command_where_headless_runs_have_commands(agent, stand_in):
    stand_in.will(answer(agent, "{}"))
    ask_writer(agent, "Write notes.", "/clear")
    assert stand_in.run["stdin"].endswith("\n/clear")


@every_agent
def test_a_model_name_that_starts_with_a_dash_stays_a_value(agent, stand_in):
    stand_in.will(answer(agent, "{}"))
    ask_writer(agent, "Write notes.", "Round VAT.", model="--yolo")
    arguments = stand_in.run["arguments"]
    if agent == "pi":  # It knows no `=`, and takes whatever follows the flag.
        assert arguments[-2:] == ["--model", "--yolo"]
    else:
        assert "--model=--yolo" in arguments
        assert "--yolo" not in arguments


@every_agent
def test_the_call_keeps_the_login_and_leaves_the_calling_session(agent, stand_in, monkeypatch):
    monkeypatch.setenv("PROVIDER_KEY", "dummy")
    monkeypatch.setenv("CLAUDECODE", "1")
    stand_in.will(answer(agent, "{}"))
    ask_writer(agent, "Write notes.", "Round VAT.")
    environment = stand_in.run["environment"]
    assert (environment["PROVIDER_KEY"], environment["EARMARK_OFF"]) == ("dummy", "1")
    assert "CLAUDECODE" not in environment


@every_agent
def test_the_scratch_folder_goes_after_a_failure_too(agent, stand_in):
    stand_in.will(status=1)
    error_from(agent)
    assert not Path(stand_in.run["folder"]).parent.exists()


@every_agent
def test_a_limit_is_named_with_its_reset(agent, stand_in):
    now = datetime.now(UTC)
    resets = now + timedelta(days=3)
    stand_in.will(**refusal(agent, f"Usage limit reached|{int(resets.timestamp())}"))
    assert error_from(agent).endswith(f"is at its usage limit, which resets at {local_time(resets, now)}")


@pytest.mark.parametrize("agent", ["claude", "gemini", "opencode"])
def test_a_limit_in_new_words_is_known_by_its_status(agent, stand_in):
    stand_in.will(**refusal(agent, "No credits are left.", 429))
    assert error_from(agent).endswith("is at its usage limit: No credits are left")


@every_agent
def test_an_answer_that_quotes_a_limit_is_no_limit(agent, stand_in):
    stand_in.will(answer(agent, "You've hit your usage limit"))
    assert ask_writer(agent, "Write notes.", "Round VAT.").text == "You've hit your usage limit"


@every_agent
def test_a_refusal_is_passed_on_without_its_secrets(agent, stand_in):
    stand_in.will(**refusal(agent, "\x1b[31mRefused DB_PASSWORD=hunter2 at the door"))
    assert error_from(agent).endswith("failed with exit status 1: Refused DB_PASSWORD=[redacted] at the door")


@every_agent
def test_a_crash_gives_the_end_of_stderr_even_after_an_answer(agent, stand_in):
    stand_in.will(answer(agent, "{}"), "Noise\n" * 500 + "Not logged in: DB_PASSWORD=hunter2", status=3)
    assert error_from(agent).endswith("exit status 3: Noise Noise Not logged in: DB_PASSWORD=[redacted]")


@pytest.mark.sample(7)
@every_agent
@pytest.mark.parametrize("printed", ["", "{}", '{"type": "result", "result": 5'])
def test_output_of_another_shape_is_refused(agent, printed, stand_in):
    stand_in.will(printed)
    assert "printed no answer that earmark can read" in error_from(agent)


@every_agent
def test_an_empty_answer_is_refused(agent, stand_in):
    stand_in.will(answer(agent, " \n"))
    assert "gave an empty answer" in error_from(agent)


@every_agent
def test_a_missing_program_is_named(agent, stand_in):
    (stand_in.folder / agent).unlink()
    assert "is not installed" in error_from(agent)


def test_a_program_that_cannot_start_is_named(stand_in):
    (stand_in.folder / "claude").write_bytes(b"\0")
    assert error_from("claude").startswith("Cannot run Claude Code")


def test_an_unknown_agent_is_refused():
    with pytest.raises(EarmarkError, match="No agent named 'setup' can write"):
        ask_writer("setup", "Write notes.", "Round VAT.")


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_timeout_ends_the_agent_and_its_children_and_cleans_up(stand_in, home):
    stand_in.will(hang=True)
    assert error_from("gemini", timeout=3).endswith("did not answer within 3 seconds")
    until(lambda: all(map(has_ended, stand_in.run["pids"])))
    assert list((home / ".gemini/tmp").iterdir()) == []


def test_gemini_keeps_its_other_projects(stand_in, home):
    own = home / ".gemini/tmp/shop/.project_root"
    own.parent.mkdir(parents=True)
    own.write_text("/shop")
    stand_in.will(answer("gemini", "{}"))
    ask_writer("gemini", "Write notes.", "Round VAT.")
    registry = home / ".gemini/projects.json"
    assert {path for path in (home / ".gemini").rglob("*") if path.is_file()} == {own, registry}
    assert json.loads(registry.read_text()) == {"projects": {"/shop": "shop"}}


def test_geminis_list_of_projects_is_left_alone_while_it_is_locked(stand_in, home):
    (lock := home / ".gemini/projects.json.lock").mkdir(parents=True)
    stand_in.will(answer("gemini", "{}"))
    ask_writer("gemini", "Write notes.", "Round VAT.")
    assert lock.exists()
    assert "earmark-writer" in (home / ".gemini/projects.json").read_text()


def test_codex_gets_no_skill_name_and_its_quotations_are_restored(stand_in):
    stand_in.will(answer("codex", '["$\u2060HOME", "$\\u2060HOME"]'))
    assert ask_writer("codex", "Write notes.", "Keep $HOME.").text == '["$HOME", "$HOME"]'
    assert stand_in.run["stdin"] == "Keep $\u2060HOME."


def test_opencode_keeps_the_settings_in_the_users_variable(stand_in, monkeypatch):
    monkeypatch.setenv("OPENCODE_CONFIG_CONTENT", '{"model": "own/model", /* a comment */}')
    stand_in.will(answer("opencode", "{}"))
    ask_writer("opencode", "Write notes.", "Round VAT.")
    config = json.loads(stand_in.run["environment"]["OPENCODE_CONFIG_CONTENT"])
    assert (config["model"], config["mcp"]) == ("own/model", {"my.own": {"enabled": False}})


def test_opencode_is_stopped_when_it_waits_at_a_limit(stand_in):
    log = 'level=ERROR message="stream error" error.error="AI_APICallError: Free usage exceeded"'
    stand_in.will(stderr=log, hang=True)
    assert error_from("opencode").endswith("is at its usage limit: Free usage exceeded")
