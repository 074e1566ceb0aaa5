"""What programs may rely on. An entry here can be added, and never changed or removed."""

import inspect
import shutil
import subprocess
import sys

import click
import pytest

import earmark as package
from earmark.agents.hooking import hooks_of
from earmark.cli.main import earmark as root
from earmark.mcp.schemas import TOOLS
from scripts.commands_page import page
from tests.support import ROOT, contents, git, store_of
from tests.transcripts import start

API = {
    "pause": "thread transcript session message notes status",
    "resume": "thread budget",
    "brief": "thread transcript budget",
    "note": "kind text thread why",
    "forget": "item match purge",
    "move": "thread to merge session",
    "park": "threads status",
    "delete": "threads",
    "delete_project": "",
    "threads": "everything",
    "sessions": "",
    "show": "what",
    "search": "words thread limit all_projects",
    "log": "thread",
    "diff": "first second",
}
MCP = {
    "pause": "thread notes hold",
    "resume": "thread budget part",
    "note": "notes thread",
    "wrapup": "close thread",
    "list": "",
    "show": "what part",
    "search": "words",
}
HOOK_EVENTS = {
    "claude": "SessionStart UserPromptSubmit Stop StopFailure PreCompact SessionEnd",
    "codex": "SessionStart UserPromptSubmit Stop PreCompact SessionEnd",
    "gemini": "SessionStart BeforeAgent BeforeTool AfterTool AfterAgent SessionEnd",
    "opencode": "session.created chat.message session.idle session.status session.error "
    "experimental.session.compacting experimental.text.complete dispose",
    "pi": "session_start input agent_settled agent_failed session_before_compact session_compact "
    "session_shutdown",
}
FLAGS = {
    "pause": "-m --message --transcript --session --notes --status --dry-run --for --until --wake --in"
    " --layout --path --format --include --exclude --yes --json",
    "resume": "--budget --full --in --yes --json",
    "restore": "--worktree --files-only --dry-run --json",
    "brief": "--transcript --budget --full --json",
    "summarize": "--in --model --dry-run --json",
    "list": "--all --all-projects --json",
    "sessions": "--all --all-projects --json",
    "show": "--full --all --json",
    "log": "--json",
    "diff": "--json",
    "search": "--all-projects --thread --kind --since --until --limit --json",
    "browse": "",
    "note": "--thread --why --rejected --confidence --reversibility --supersedes --status "
    "--blocked-by --json",
    "forget": "--match --purge --thread --yes --json",
    "move": "--merge --session --json",
    "park": "--status --json",
    "delete": "--project --yes --json",
    "send": "--json",
    "queue": "--drop --clear --restore --json",
    "wake": "--cancel --json",
    "status": "--limits --json",
    "wrapup": "--yes --keep-open --full --layout --json",
    "archive": "--days --dry-run --json",
    "import": "--yes --json",
    "export": "--plain --layout --path --format --include --exclude --yes --dry-run --json",
    "sync": "--project --events --no-events --work --no-work --auto --no-auto --dry-run --yes --json",
    "install": "--project --dry-run --json",
    "uninstall": "--project --dry-run --json",
    "doctor": "--sessions --json",
    "completion": "",
    "mcp": "",
    "hook": "",
    "help": "",
}
KEYS = {
    "pause": "thread snapshot path counts failed_checks work",
    "resume": "thread brief tokens uncovered",
    "restore": "thread snapshot folder branch checked_out commits files merged notices diff",
    "brief": "thread brief tokens uncovered",
    "list": "thread status active snapshots updated held held_until queued branch title",
    "list --all-projects": "thread status active snapshots updated held held_until queued branch project"
    " title folder session agent state waiting stale",
    "summarize vat --dry-run": "thread prompts",
    "sessions": "session agent title branch updated stopped thread path project folder",
    "show": "thread items",
    "log": "snapshot at trigger author agent session counts archived message",
    "diff": "thread added changed removed",
    "search migrations": "id thread kind source author at outdated excerpt matches title project resume",
    "note task Round": "thread snapshot path counts items",
    "forget --match migrations": "retracted purged",
    "move vat tax": "thread",
    "park vat": "thread status was",
    "delete vat --yes": "threads bytes_freed exported",
    "delete --project --yes": "threads bytes_freed exported",
    "send vat More": "thread queued",
    "queue vat": "thread messages delivered",
    "status": "thread held held_until queued",
    "wrapup vat --yes": "thread status summary rules uncovered log path snapshots first last removed",
    "archive": "days snapshots moved work_dropped bytes_freed",
    "export vat": "thread markdown layouts",
    "export vat --layout context": "layout thread path written counts left_out layouts",
    "sync ../remote.git": "deleted remote project fetched pushed outgoing threads changed refused work",
    "install claude --dry-run": "agents",
    "uninstall claude": "agents",
    "doctor": "agents store hooks_off faults work_bytes usage",
    "import": "threads items files",
    "wake --cancel": "thread outcome detail log",
}
ROWS = {
    "show": ("items", "id kind text source at"),
    "queue vat": ("messages", "text at origin"),
    "import": ("files", "path layout thread counts removed queued unplaced problems error"),
    "install claude --dry-run": ("agents", "agent changes notice to_do commands"),
    "doctor": ("agents", "agent present installed faults tokens last_hook last_error"),
}


def test_the_mcp_tools_and_the_installed_hook_events():
    assert {tool["name"]: " ".join(tool["inputSchema"]["properties"]) for tool in TOOLS} == MCP
    assert {agent: " ".join(hooks_of(agent).events) for agent in HOOK_EVENTS} == HOOK_EVENTS


def test_the_public_names():
    reports = ["Brief", "Diff", "Hit", "Item", "Pause", "Session", "Show", "Snapshot", "Thread"]
    assert set(package.__all__) == {"EarmarkError", "Project", *(f"{name}Report" for name in reports)}
    assert all(getattr(package, name).__name__ == name for name in package.__all__)
    methods = {name: method for name, method in vars(package.Project).items() if not name.startswith("_")}
    assert {name: " ".join(list(inspect.signature(m).parameters)[1:]) for name, m in methods.items()} == API


def test_importing_the_package_loads_nothing_else():
    code = "import sys; before = set(sys.modules); import earmark; print(*set(sys.modules) - before)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout.split() == [
        "earmark"
    ]


def test_the_commands_and_their_flags():
    context = click.Context(root)
    found = {}
    for name in root.list_commands(context):
        options = [
            param for param in root.get_command(context, name).params if isinstance(param, click.Option)
        ]
        found[name] = {flag for option in options for flag in (*option.opts, *option.secondary_opts)}
    assert found == {name: set(flags.split()) for name, flags in FLAGS.items()}


@pytest.mark.parametrize("command", KEYS)
def test_the_json_keys(repo, earmark, monkeypatch, command):
    monkeypatch.setattr("earmark.holds.wake_permissions.start_waiter", lambda consent_id: None)
    shutil.copytree(ROOT / "tests/fixtures/layouts/supercodex", repo, dirs_exist_ok=True)
    session = start("claude", repo).prompt("Round VAT. Never touch migrations/.").reply("It rounds now.")
    (repo / "draft.py").write_text("RATE = 9\n")
    earmark("pause", "vat", "--for", "2h", "--wake")
    earmark("send", "vat", "Go on.")
    session.prompt("Add a test.").reply("Added.")
    git(repo, "init", "-q", "--bare", "../remote.git")
    printed = earmark.json(*command.split())
    assert set(printed[0] if isinstance(printed, list) else printed) >= set(KEYS[command].split())
    if command in ROWS:
        name, keys = ROWS[command]
        assert set(printed[name][0]) >= set(keys.split())


def test_the_api_does_the_main_job(repo):
    project = package.Project(repo)
    session = start("codex", repo).prompt("Round VAT. Never touch migrations/.").reply("It rounds now.")
    first = project.pause("vat", message="Halfway.", notes={"next": ["Credit notes"]})
    assert first.counts == {"remark": 1, "report": 1, "stopped": 1, "next": 1}
    assert [found.session for found in project.sessions()] == [session.id]
    noted = project.note("decision", "Use Decimal", why="floats lose cents")
    assert (noted.label, project.diff().added, project.show("DEC-001").items) == ("DEC-001", [noted], [noted])
    assert project.move("vat", "tax") == project.threads()[0].thread == project.search("migrations")[0].thread
    assert project.forget(noted.id) == [noted.id] and project.log()[-1].snapshot == first.snapshot
    assert (
        project.resume() == project.brief()
        and "Never touch migrations/." in project.brief(transcript=session.path).brief
    )
    with pytest.raises(package.EarmarkError, match="tax"):
        project.resume("absent")


@pytest.mark.parametrize(
    ("method", "arguments"),
    [
        ("pause", {"message": "Later.", "status": "paused"}),
        ("note", {"kind": "idea", "text": "Round"}),
        ("note", {"kind": "rule", "text": "\x07"}),
        ("search", {"words": "vat", "limit": -1}),
        ("brief", {"thread": "vat", "transcript": ROOT / "tests/fixtures/transcripts/claude.jsonl"}),
        ("move", {"thread": "vat", "to": "tax", "merge": True, "session": "0acb61d1"}),
        ("resume", {"budget": 1}),
        ("forget", {}),
    ],
)
def test_the_api_refuses_what_the_command_line_would_and_changes_nothing(repo, method, arguments):
    project = package.Project(repo)
    project.pause("vat", message="Halfway.")
    before = contents(store_of(repo))
    with pytest.raises(package.EarmarkError):
        getattr(project, method)(**arguments)
    assert contents(store_of(repo)) == before


def test_the_commands_page_is_current():
    assert (ROOT / "docs" / "commands.md").read_text(encoding="utf-8") == page(), "Run `make docs`"


def test_the_shell_completes_commands_and_threads(repo, earmark, monkeypatch):
    earmark("pause", "checkout", "-m", "Here.")
    assert "_EARMARK_COMPLETE" in earmark("completion", "bash").stdout
    for typed, offered in (("earmark resu", "resume"), ("earmark resume ch", "checkout")):
        variables = {
            "_EARMARK_COMPLETE": "bash_complete",
            "COMP_WORDS": typed,
            "COMP_CWORD": str(typed.count(" ")),
        }
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        done = subprocess.run([sys.executable, "-m", "earmark"], capture_output=True, text=True)
        assert done.stdout.split() == [f"plain,{offered}"]


@pytest.mark.parametrize("encoding", ["cp1252", "cp949"])
def test_emoji_survive_in_any_locale(repo, monkeypatch, encoding):
    monkeypatch.setenv("PYTHONIOENCODING", encoding)
    command = [sys.executable, "-m", "earmark"]
    subprocess.run([*command, "pause", "--notes", "-"], input='{"goal": "Ship 🚢 배"}'.encode(), check=True)
    assert "Ship 🚢 배".encode() in subprocess.run([*command, "resume"], capture_output=True).stdout


def test_the_browser_is_reached_however_the_folder_is_given(repo, earmark):
    assert "The browser needs a terminal" in earmark("-C.", "browse", code=1).stderr
