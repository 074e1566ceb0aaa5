"""What tool calls show: files changed, tests run, errors got round, calls turned down."""

import re

from earmark.capture.files import CHANGES, capture_change, capture_read, short_path
from earmark.capture.git import capture_git
from earmark.capture.prompts import capture_words
from earmark.capture.replies import capture_reply
from earmark.capture.state import Ledger, remember
from earmark.capture.wording import clipped
from earmark.model import traits
from earmark.model.events import Call, Result
from earmark.sessions import outcomes

_COMMAND_START = r"(?:^|&& |; |\n|\| )\s*(?:env +)?(?:\w+=\S* +)*"
_TESTS = (
    _COMMAND_START
    + r"((?:[\w./@:=-]+ +){0,6}?(?:\S*/)?(?:pytest|vitest|jest|mocha|rspec|phpunit|ctest|tox|nox"
    r"|unittest|nextest|(?<= )test(?::[\w:-]+)?)(?: [^|;&\n]*|$))"
)
_SEEN = 300
_TEST_SIGNS = ("test", "jest", "spec", "tox", "nox", "mocha", "unit")
_LOOKS = (
    "ls",
    "cat",
    "grep",
    "rg",
    "find",
    "sed",
    "head",
    "tail",
    "wc",
    "echo",
    "which",
    "nl",
    "sleep",
    "pwd",
    "ps",
)
_ERRANDS = {"git", "gh", "kill", "pkill", "curl"}
_NOT_TESTS = (*_LOOKS, "git", "gh", "cd", "mkdir", "rm", "cp", "mv", "if", "pip", "[")
_WRITES = (
    r"(?:\b(?:cat|echo|printf)\b[^>\n|&;]{0,200}>>? ?|\btee (?:-a )?)[\"']?([\w./~-]*\w\.[a-zA-Z]\w{0,6})\b"
)


def is_own(call: Call) -> bool:
    """Whether the agent calls earmark itself."""
    return call.tool.startswith("earmark.") or (
        call.action == "run"
        and "earmark " in call.target
        and bool(re.search(_COMMAND_START + r"(?:\S*/)?earmark ", call.target))
    )


def capture_result(ledger: Ledger, call: Call, result: Result) -> None:
    turn = ledger.state.turn
    if result.outcome == "rejected":
        turn.stop = f"The user turned down {described(call, ledger)}."
        if result.text:
            capture_words(ledger, result)
            ledger.add(result, "report", "tool", turn.stop, weight=0.8)
    elif result.outcome == "interrupted":
        turn.stop = f"The user interrupted {described(call, ledger)}."
    elif call.action == "run":
        _ran(ledger, call, result)
    elif result.outcome != "ok":
        return
    elif call.action in CHANGES:
        if capture_change(ledger, result, call.target, CHANGES[call.action]) and call.action == "create":
            capture_reply(ledger, call, "plan", trust=0.5)
    elif call.action == "read":
        capture_read(ledger, call)
    elif call.action == "fetch" and call.target.startswith("http"):
        ledger.add(call, "report", "tool", clipped(call.target, 200), weight=0.25, details={"lead": "Read"})


def described(call: Call, ledger: Ledger) -> str:
    target = clipped(call.target.strip().partition("\n")[0], 120)
    if call.action in CHANGES:
        return f"a change to {short_path(call.target, ledger.state.cwd)}"
    if call.action == "delegate":
        return f"a subagent ({clipped(call.text or target, 120)})"
    if call.action != "run":
        return f"{call.tool} {target}".strip()
    is_whole = target == call.target.strip()
    return f"`{target}`" if is_whole or not call.text else f"`{target}` ({clipped(call.text, 80)})"


def _ran(ledger: Ledger, call: Call, result: Result) -> None:
    command = call.target
    failed = ledger.state.turn.failed = result.outcome == "failed"
    if "git " in command or "gh " in command or "glab " in command:
        capture_git(ledger, command, result)
    if not failed and (">" in command or "tee " in command):
        for place, path in enumerate(re.findall(_WRITES, command.partition("\n")[0])[:5]):
            capture_change(ledger, result, path, "edited", 20 + place)
    if (result.text or failed) and _tested(ledger, command, result):
        return
    line = _essence(command)
    if line and line.partition(" ")[0] not in _LOOKS:
        _tried(ledger, line, result)


def _essence(command: str) -> str:
    """A command of one line, without its change of folder and what only trims its output."""
    if "\n" in command or len(command) > 400:
        return ""
    if command.startswith("cd "):
        command = command.partition("&& ")[2]
    if "PATH=" in command:
        command = re.sub(r"PATH=([^\s:]+):\S{40,}", r"PATH=\1:…", command)
    return command.partition(" 2>&1")[0].partition(" | ")[0].strip()


def _tried(ledger: Ledger, command: str, result: Result) -> None:
    """An error is worth keeping when a variant of the command then gets round it."""
    turn = ledger.state.turn
    if result.outcome == "failed":
        error = outcomes.first_error(result.text)
        turn.failure = (command, error) if error else None
        turn.mended = False
    elif turn.failure:
        failed, error = turn.failure
        before, now = set(failed.split()), set(command.split())
        same_job = set(failed.split()[:3]) <= now and len(before & now) >= max(2, 0.6 * len(before))
        if command != failed and same_job and not turn.mended:
            text = (
                f"`{clipped(failed, 100)}` failed ({clipped(error, 120)}); `{clipped(command, 160)}` worked."
            )
            ledger.add(result, "discovery", "tool", text, weight=0.6)
        if len(before & now) >= 2:
            turn.failure = None
    elif _ERRANDS.isdisjoint(command.split()[:2]) and "$(" not in command:
        _worked(ledger, command, result)


def _worked(ledger: Ledger, command: str, result: Result) -> None:
    """A command is worth knowing if the agent comes back to it, or if it needs settings."""
    seen = ledger.state.seen
    runs = seen.get(command, 0) + 1
    remember(seen, command, runs, _SEEN)
    if " " in command and runs == (1 if "=" in command.partition(" ")[0] else 2):
        ledger.add(result, "command", "tool", f"Ran `{clipped(command, 200)}`", (4, 5), weight=0.35)


def _tested(ledger: Ledger, command: str, result: Result) -> bool:
    state = ledger.state
    failed = result.outcome == "failed"
    head = command.partition("<<")[0]
    runs = map(str.strip, re.findall(_TESTS, head)) if any(sign in head for sign in _TEST_SIGNS) else ()
    run = next((run for run in runs if run.split()[0] not in _NOT_TESTS and " install " not in run), "")
    if run:
        run = "`" + clipped(re.sub(r"^/\S*/| +\d?>.*", "", run), 100) + "`"
    elif "git commit" in head and " pass" in result.text and not failed:
        run = "by the commit hook"
    else:
        return False
    if state.tests:
        ledger.remove(state.tests)
    outcome = outcomes.test_result(result.text, failed=failed)
    text = f"Last test run: {run}, {outcome}."
    tags = (traits.CHECKED,)
    state.tests = (
        ledger.add(result, "command", "tool", text, (5, 6), tags=tags, weight=1.5) if outcome else None
    )
    return True
