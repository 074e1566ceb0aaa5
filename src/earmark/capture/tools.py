"""What tool calls show: files changed, tests run, commits made, calls turned down."""

import re

from msgspec.structs import replace

from earmark.capture import outcomes
from earmark.capture.prompts import capture_words
from earmark.capture.state import Ledger, remember
from earmark.capture.wording import clipped
from earmark.model import traits
from earmark.model.events import Call, Result

_FILES = 300
_CHANGES = {"create": "new", "edit": "edited", "delete": "deleted"}
_COMMAND_START = r"(?:^|&& |; |\n|\| )\s*(?:\w+=\S* +)*"
_TESTS = (
    _COMMAND_START + r"((?:[\w./@:=-]+ +){0,6}?(?:\S*/)?"
    r"(?:pytest|vitest|jest|mocha|rspec|phpunit|ctest|tox|nox|unittest|nextest|(?<= )test(?::[\w:-]+)?)(?: [^|;&\n]*|$))"
)
_NOT_A_RUN = r"(?:git|gh|grep|rg|cat|ls|find|echo|sed|cd|mkdir|rm|cp|mv|which|head|tail|wc|if|pip|\[)\b|.*\b(?:install|add)\b"
_GIT = r"\bgit(?: -[Cc] \S+)* "
_SCRATCH = r"(?:/private)?/(?:tmp|var/folders|var/tmp)/|.*[\\/]AppData[\\/]Local[\\/]Temp[\\/]|~/\.\w+/(?:plans|projects|tmp)/"
_HOME = r"^(?:/Users|/home)/[^/]+/|^/root/"


def is_own(call: Call) -> bool:
    """Whether the agent calls earmark itself."""
    return "earmark" in call.tool or (
        "earmark" in call.target
        and call.action in ("run", "other")
        and bool(re.search(_COMMAND_START + r"(?:\S*/)?earmark[ :-]", call.target))
    )


def capture_result(ledger: Ledger, call: Call, result: Result) -> None:
    if result.outcome == "rejected":
        ledger.state.turn.stop = f"The user turned down {described(call, ledger)}."
        if result.text:
            capture_words(ledger, result, may_set_goal=False)
            ledger.add(result, "dead_end", "tool", ledger.state.turn.stop, weight=0.6)
    elif result.outcome == "interrupted":
        ledger.state.turn.stop = f"The user interrupted {described(call, ledger)}."
    elif call.action in _CHANGES:
        if result.outcome == "ok":
            _changed(ledger, result, call.target, _CHANGES[call.action])
    elif call.action == "run":
        _ran(ledger, call.target, result)
    elif call.action == "fetch" and result.outcome == "ok" and call.target.startswith("http"):
        source = {"lead": "Sources read"}
        ledger.add(call, "report", "tool", clipped(call.target, 200), weight=0.25, details=source)


def described(call: Call, ledger: Ledger) -> str:
    target = clipped(call.target.strip().partition("\n")[0], 120)
    if call.action in _CHANGES:
        return f"a change to {short_path(call.target, ledger.state.cwd)}"
    if call.action == "delegate":
        return f"a subagent ({clipped(call.text or target, 120)})"
    return f"`{target}`" if call.action == "run" else f"{call.tool} {target}".strip()


def short_path(path: str, cwd: str) -> str:
    root = cwd.rstrip("/\\")
    if root and path.startswith(root) and path[len(root) : len(root) + 1] in ("/", "\\"):
        return path[len(root) + 1 :]
    return re.sub(_HOME, "~/", path.removeprefix("./"))


def _changed(ledger: Ledger, result: Result, target: str, change: str, place: int = 0) -> None:
    state = ledger.state
    path = short_path(target, state.cwd)
    if not path or (path[0] in "/~" or ":" in path) and re.match(_SCRATCH, path):
        return
    if known := state.files.get(path):
        if known.status == "new" and change == "deleted":
            ledger.remove(state.files.pop(path))
            state.uncommitted.pop(path, None)
            state.turn.edits.pop(path, None)
            return
        status = change if "deleted" in (change, known.status) else known.status
        item = ledger.put(replace(known, at=result.at, status=status, weight=known.weight + 1))
    else:
        item = ledger.add(result, "file", "tool", path, (place, place + 1), status=change, weight=1.0)
    remember(state.files, path, item, _FILES)
    remember(state.turn.edits, path, True, 30)
    if path[0] not in "/~":
        remember(state.uncommitted, path, True, 30)
        if state.tests and not state.tests.status and not path.endswith((".md", ".txt")):
            state.tests = ledger.put(replace(state.tests, status="stale"))


def _ran(ledger: Ledger, command: str, result: Result) -> None:
    state = ledger.state
    failed = result.outcome == "failed"
    if "git" in command or "gh " in command or "glab " in command:
        _used_git(ledger, command, result)
    if not (result.text or failed) or not any(
        sign in command for sign in ("test", "jest", "spec", "ox", "mocha", "unit")
    ):
        return
    runs = (run.strip() for run in re.findall(_TESTS, command.partition("<<")[0]))
    run = next((run for run in runs if not re.match(_NOT_A_RUN, run)), "")
    if run:
        run = re.sub(r" +\d?>\S*.*", "", run)
        if state.tests:
            ledger.remove(state.tests)
        outcome = outcomes.test_result(result.text, failed=failed)
        text = f"Last test run: `{clipped(run, 100)}`, {outcome}."
        state.tests = (
            ledger.add(result, "command", "tool", text, tags=(traits.CHECKED,), weight=1.5)
            if outcome
            else None
        )


def _used_git(ledger: Ledger, command: str, result: Result) -> None:
    state = ledger.state
    ok = result.outcome == "ok"
    if ok and " add " in command:
        added = (
            " ".join(re.findall(_GIT + r"add ([^&;|\n]*)", command)).replace('"', "").replace("'", "").split()
        )
        for place, path in enumerate(added[:20]):
            if re.fullmatch(r"[^-*$][^*$]*\w\.\w{1,8}", path) and not _known(ledger, path):
                _changed(ledger, result, path, "edited", place)
    commit = outcomes.commit_in(result.text)
    if "commit" in command and (commit or (ok and re.search(_GIT + "commit", command))):
        state.uncommitted.clear()
        if state.commit and ("--amend" in command or not commit):
            ledger.remove(state.commit)
        state.commit = None
        if commit:
            text = f"Commit {commit.hash[:7]} on {commit.branch}: {commit.subject}"
            state.commit = ledger.add(result, "command", "tool", text, (0, 1), status="committed", weight=0.6)
    if ok and state.commit and re.search(_GIT + r"push|\bgh pr create", command):
        state.commit = ledger.put(replace(state.commit, status="pushed"))
    if ok and re.search(_GIT + r"(?:stash(?! list)|reset --hard|restore|checkout (?:--|\.))", command):
        state.uncommitted.clear()
    if branch := outcomes.branch_in(result.text):
        ledger.add(
            result, "command", "tool", f"Switched to branch {branch}.", (1, 2), status="switched", weight=1.0
        )
    if " create" in command and (address := outcomes.pull_request_in(result.text)):
        title = re.search(r"(?:--title|-t)[ =]([\"'])(.{1,200}?)\1", command)
        number = address.rpartition("/")[2]
        text = f"Opened PR #{number}" + (f": {title[2]}" if title else f", {address}")
        ledger.add(result, "command", "tool", text, (2, 3), weight=1.3)


def _known(ledger: Ledger, path: str) -> bool:
    name = path.replace("\\", "/").rpartition("/")[2]
    return any(known.endswith(name) for known in ledger.state.files)
