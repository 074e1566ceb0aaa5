"""The hook as the agent meets it: a process with stdin, stdout and an exit status."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

from earmark.agents import hooking
from earmark.hooks.handlers import HANDLERS
from earmark.project import Project
from earmark.sessions import state
from earmark.system import hook_log, paths
from tests.transcripts import start

RULE = "Never put 🧾 or 한글 in a file name."
HOOK = [sys.executable, "-m", "earmark", "hook"]
PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}


def payload(session, **fields):
    known = {"session_id": session.id, "transcript_path": str(session.path), "cwd": session.cwd}
    return json.dumps(known | fields, ensure_ascii=False).encode()


def fire(*arguments, stdin=b"", command=HOOK, **options):
    done = subprocess.run([*command, *arguments], input=stdin, capture_output=True, timeout=60, **options)
    assert (done.returncode, done.stderr) == (0, b"")
    return done.stdout


@pytest.mark.parametrize(
    "arguments",
    [[], ["claude"], ["nobody", "Stop"], ["claude", "Nothing"], ["a", "b", "c"], ["--x", "../.."]],
)
def test_bad_arguments_are_logged_and_exit_zero(arguments):
    assert fire(*arguments, stdin=b"{}") == b""
    assert Path(hook_log.path()).read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "stdin",
    [
        b"",
        b"\xff\xfe\x00 not json",
        b"[1]",
        b'{"session_id": 7, "cwd": []}',
        b'{"session_id": "../../x", "cwd": "/no/such/folder", "prompt": "\\ud800"}',
        b'{"session_id": "a", "cwd": "\\u0000"}',
        pytest.param(b"[" * 100_000, id="deep"),
    ],
)
def test_garbage_on_stdin_never_blocks_the_agent(stdin):
    assert fire("claude", "UserPromptSubmit", stdin=stdin) == b""


def test_a_failure_is_logged_for_its_agent_without_secrets():
    secret = "ghp_" + "a1B2c3D4e5" * 3 + "F6g7H8"
    fire("gemini", "BeforeAgent", stdin=json.dumps({"session_id": "a", "cwd": f"/no/{secret}"}).encode())
    assert "no folder" in hook_log.last_error("gemini")
    assert secret not in hook_log.last_error("gemini")
    assert hook_log.last_error("claude") is None


@pytest.mark.parametrize("written", [True, False])
def test_a_stdin_that_is_never_closed_is_not_waited_for(repo, written):
    session = start("claude", repo).prompt(RULE).reply("Done.")
    with subprocess.Popen([*HOOK, "claude", "SessionStart"], **PIPES) as process:
        process.stdin.write(payload(session, source="compact") if written else b"")
        process.stdin.flush()
        assert process.wait(60) == 0
        assert (b"Never put" in process.stdout.read()) == written


@pytest.mark.parametrize("encoding", ["cp1252", "cp949"])
def test_any_script_survives_any_locale(tmp_path, encoding):
    (folder := tmp_path / "가게🧾").mkdir()
    session = start("claude", folder).prompt(RULE).reply("Done.")
    stdin = b"\xef\xbb\xbf" + payload(session, source="compact")
    said = fire("claude", "SessionStart", stdin=stdin, env=os.environ | {"PYTHONIOENCODING": encoding})
    assert RULE in json.loads(said.decode("ascii"))["hookSpecificOutput"]["additionalContext"]


def test_the_hook_returns_while_its_checkpoint_still_waits(repo):
    session = start("claude", repo).prompt(RULE).reply("Done.")
    (repo / "json.py").write_text("raise SystemExit('a module of the project was imported')")
    with Project(repo).writing():
        assert (
            fire("claude", "SessionEnd", stdin=payload(session), command=[sys.executable, "-P", *HOOK[1:]])
            == b""
        )
    deadline = time.monotonic() + 60
    while not Project(repo).threads.infos_of_session(session.key):
        assert time.monotonic() < deadline
        time.sleep(0.1)


def test_an_event_that_comes_twice_at_once_is_answered_once(repo):
    session = start("claude", repo).prompt(RULE).reply("Done.")
    with Project(repo).writing():
        twins = [subprocess.Popen([*HOOK, "claude", "SessionStart"], **PIPES) for _ in range(2)]
        for twin in twins:
            # More than a pipe holds, so that both are known to be running.
            twin.stdin.write(payload(session, source="compact") + b" " * 200_000)
            twin.stdin.close()
    assert sorted(b"Never put" in twin.stdout.read() for twin in twins) == [False, True]
    assert [twin.wait() for twin in twins] == [0, 0]


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on the size of files")
@pytest.mark.parametrize("event", hooking.hooks_of("claude").events)
def test_a_full_disk_never_blocks_the_agent(repo, event):
    import resource

    session = start("claude", repo).prompt(RULE).reply("Done.")
    said = fire(
        "claude",
        event,
        stdin=payload(session),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0)),
    )
    assert b"block" not in said


def test_a_damaged_store_never_blocks_the_agent(hook, repo, earmark, logged):
    hook.turn(session := start("claude", repo), RULE)
    earmark("pause", "vat")
    for folder in (repo / ".git" / "earmark", Path(paths.data_folder())):
        for file in filter(Path.is_file, folder.rglob("*")):
            file.write_bytes(b"\x00damaged")
    assert not hook.prompt(session).blocked
    assert "Skipping" in logged()


def test_a_state_file_from_before_an_upgrade_keeps_its_folder(hook, repo, tmp_path):
    session = start("claude", repo).prompt(RULE).reply("Done.")
    old = {"key": session.key, "folder": str(repo), "seen": 1.0, "owed": {"recall": ""}, "watched": {"a": ""}}
    path = Path(state.path(session.key))
    path.parent.mkdir(parents=True)
    path.write_text(json.dumps(old))
    hook.prompt(session)
    hook(session, hooking.STOP, cwd=str(tmp_path))
    assert Project(repo).threads.infos_of_session(session.key)


def test_every_event_has_a_handler(agent):
    moments = set(hooking.hooks_of(agent).events.values())
    assert moments - {hooking.BEFORE_OWN_TOOL} <= HANDLERS.keys()


def test_the_handlers_load_without_the_store_so_that_an_end_is_quick():
    code = "import sys, earmark.hooks.handlers; print(*sys.modules)"
    imported = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert not {"earmark.project", "earmark.hooks.messages"} & set(imported.stdout.split())


def test_gemini_calls_are_labelled_with_their_session(repo):
    session = start("gemini", repo)
    said = json.loads(fire("gemini", "BeforeTool", stdin=payload(session, tool_input={"thread": "vat"})))
    assert said["hookSpecificOutput"]["tool_input"] == {"thread": "vat", "session": session.key}


@pytest.mark.parametrize("moment", [hooking.PROMPT, hooking.STOP])
def test_an_idle_turn_imports_no_library_and_touches_one_file(hook, repo, agent, moment, configure, tmp_path):
    configure("ignore = ['~/private']")
    hook.turn(session := start(agent, repo), RULE)
    event = next(name for name, meaning in hooking.hooks_of(agent).events.items() if meaning == moment)

    def files():
        return {str(file): state.stamp(str(file)) for file in tmp_path.rglob("*")}

    before = files()
    code = "import sys; had = {*sys.modules}; import earmark.__main__ as e; e.main(); "
    code += "print(*sys.modules.keys() - had)"
    imported = fire(agent, event, stdin=payload(session), command=[sys.executable, "-c", code, "hook"])
    assert not {"msgspec", "click", "typing", "pathlib", "subprocess"} & set(imported.decode().split())
    assert [file for file, stamp in files().items() if before.get(file) != stamp] == [state.path(session.key)]
