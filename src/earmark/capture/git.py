"""What the agent did with git and pull requests."""

import re

from msgspec.structs import replace

from earmark.capture.files import capture_change, file_name
from earmark.capture.state import Ledger
from earmark.model import traits
from earmark.model.events import Result
from earmark.sessions import outcomes

_GIT = re.compile(r"\b(?:git(?: -[Cc] \S+)*|gh pr|glab mr) ([a-z-]+)([^&;|\n]*)")
_MESSAGE = r"""-[a-z]*m ["'](?:\$\(cat <<-?['"]?\w+['"]?\s+)?([^"\n]{1,200}?)["']?(?:\n|$| -m| &&| 2>|;)"""
_NEW_BRANCH = r"\bgit (?:checkout -b|switch -c) ([\w./-]+)(?!.*\bgit (?:checkout|switch) )"
_TITLE = r"""(?:--title|-t)[ =](["'])(.{1,200}?)\1"""


def capture_git(ledger: Ledger, command: str, result: Result) -> None:
    state = ledger.state
    ok = result.outcome == "ok"
    # A commit message or a script may speak of git too.
    for used in _GIT.finditer(
        re.sub(r"(?s)<<-?['\"]?(\w+).*?\n\1\b", "", command) if "<<" in command else command
    ):
        verb, arguments = used.groups()
        state.in_git |= ok
        if verb == "commit":
            _committed(ledger, command, result)
        elif not ok or "--dry-run" in arguments:
            continue
        elif verb == "add":
            _added(ledger, arguments, result)
        elif verb in ("push", "create") and state.commit:
            state.commit = ledger.put(replace(state.commit, status="pushed", at=result.at))
        elif verb in ("rebase", "reset", "cherry-pick") and state.commit:
            # Its hash, and whether it is pushed, are no longer known.
            ledger.put(replace(state.commit, status=""))
            state.commit = None
        elif verb == "merge" and used[0].startswith(("gh", "glab")) and "--auto" not in arguments:
            number = "".join(f" #{number}" for number in re.findall(r"\b\d+\b", arguments)[:1])
            ledger.add(
                result,
                "command",
                "tool",
                f"Merged PR{number}.",
                (3, 4),
                weight=1.3,
                tags=(traits.SHIPPED, traits.MERGED),
            )
        if ok and _discards(verb, arguments):
            state.uncommitted.clear()
    created = re.search(_NEW_BRANCH, command) if ok and (" -b " in command or " -c " in command) else None
    if branch := outcomes.branch_in(result.text) or (created and created[1]):
        forget_switch(ledger)
        text = f"Switched to branch {branch}."
        state.switch = ledger.add(result, "command", "tool", text, (1, 2), status="switched", weight=1.0)
    if " create" in command and (address := outcomes.pull_request_in(result.text)):
        title = re.search(_TITLE, command)
        text = f"Opened PR #{address.rpartition('/')[2]}" + (f": {title[2]}" if title else f", {address}")
        ledger.add(
            result, "command", "tool", text, (2, 3), status="opened", weight=1.3, tags=(traits.SHIPPED,)
        )


def forget_switch(ledger: Ledger) -> None:
    if ledger.state.switch:
        ledger.remove(ledger.state.switch)
    ledger.state.switch = None


def _discards(verb: str, arguments: str) -> bool:
    """After one of these, there is no telling which edits are left."""
    return (
        "--continue" in arguments
        or "--abort" in arguments
        or (verb == "stash" and "list" not in arguments)
        or (verb == "restore" and "--staged" not in arguments)
        or (verb == "reset" and "--hard" in arguments)
        or (verb == "checkout" and bool({"--", "."} & set(arguments.split())))
    )


def _added(ledger: Ledger, arguments: str, result: Result) -> None:
    """Staged files that no edit showed were written by a script or a subagent."""
    known = {file_name(path) for path in ledger.state.files}
    for place, word in enumerate(arguments.split()[:20]):
        path = word.strip("\"'")
        if file_name(path) not in known and re.fullmatch(r"[^-*$][^*$]*\w\.\w{1,8}", path):
            capture_change(ledger, result, path, "edited", place)


def _committed(ledger: Ledger, command: str, result: Result) -> None:
    state = ledger.state
    commit = outcomes.commit_in(result.text)
    if not commit and result.outcome != "ok":
        return
    state.uncommitted.clear()
    if state.commit:
        if "--amend" in command:
            ledger.remove(state.commit)
        else:
            ledger.put(replace(state.commit, status=""))
    state.commit = None
    if commit:
        text = f"Commit {commit.hash[:7]} on {commit.branch}: {commit.subject}"
    elif message := re.search(_MESSAGE, command):
        text = f"Commit: {message[1]}"
    else:
        return
    state.commit = ledger.add(
        result, "command", "tool", text, (0, 1), status="committed", weight=0.7, tags=(traits.SHIPPED,)
    )
