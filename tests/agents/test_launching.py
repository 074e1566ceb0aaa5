from types import SimpleNamespace

import pytest

from earmark.agents.launching import behind_shim, installed, launcher, program
from earmark.model.errors import EarmarkError
from earmark.system import processes
from tests.transcripts import AGENTS, start


@pytest.mark.parametrize("agent", AGENTS)
def test_the_prompt_and_the_users_arguments_pass_as_they_are(agent):
    prompt = '-x "a"\n& b'
    command = launcher(agent).interactive("id-1", ["--model", "a b"], prompt)
    assert command[:2] == ["--model", "a b"]
    assert "id-1" in command
    assert command[-2:] == ["--", prompt] or command[-1].endswith(f"={prompt}")
    assert launcher(agent).interactive(None, [], "") == []


@pytest.mark.parametrize("agent", AGENTS)
def test_a_mark_is_found_only_in_its_own_session(agent, repo):
    ours, other = start(agent, repo).prompt("mark4f2a").reply("Done."), start(agent, repo).prompt("Hello.")
    assert launcher(agent).mentions(ours.transcript, "mark4f2a")
    assert not launcher(agent).mentions(other.transcript, "mark4f2a")


@pytest.mark.parametrize(
    ("line", "before", "target"),
    [
        (
            r'title %COMSPEC% & "%_prog%"  "%dp0%\node_modules\@a\b\cli.js" %*',
            ["node.exe"],
            "node_modules/@a/b/cli.js",
        ),
        (r'"%dp0%\node_modules\b\bin\b.exe"   %*', [], "node_modules/b/bin/b.exe"),
        (r'node  "%~dp0\global\b\cli.js" %*', ["node.exe"], "global/b/cli.js"),
    ],
)
def test_a_batch_file_is_bypassed_so_that_cmd_never_sees_the_prompt(tmp_path, line, before, target):
    (tmp_path / "node.exe").touch()
    shim = tmp_path / "agent.cmd"
    shim.write_text(f'@ECHO off\r\nIF EXIST "%dp0%\\node.exe" (\r\n)\r\n{line}\r\n')
    assert behind_shim(shim) == [str(tmp_path / name) for name in (*before, target)]


def test_an_unknown_batch_file_is_refused(tmp_path):
    (shim := tmp_path / "agent.cmd").write_text("agent.exe %*")
    with pytest.raises(EarmarkError, match="intact"):
        behind_shim(shim)


def test_a_program_in_the_project_is_never_taken_for_the_agent(repo, monkeypatch):
    (repo / "codex").touch(0o755)
    monkeypatch.setenv("PATH", ".")
    with pytest.raises(EarmarkError, match="not installed"):
        program("codex")


def test_on_windows_a_program_has_an_ending_and_npms_shell_script_is_passed_over(tmp_path, monkeypatch):
    for name in ("codex", "codex.cmd", "claude.exe"):
        (tmp_path / name).touch(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(processes, "sys", SimpleNamespace(platform="win32"))
    assert processes.find_program("codex") == str(tmp_path / "codex.cmd")
    assert program("claude") == [str(tmp_path / "claude.exe")]


def test_another_program_with_an_agents_name_is_not_offered(home, monkeypatch):
    monkeypatch.setattr(processes, "find_program", {"pi": "/usr/bin/pi", "codex": "/usr/bin/codex"}.get)
    assert installed() == ["codex"]
    (home / ".pi/agent").mkdir(parents=True)
    assert installed() == ["codex", "pi"]
