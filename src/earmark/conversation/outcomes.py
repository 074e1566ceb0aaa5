"""Reading what a shell command did, from the command and its output."""

import re
from collections.abc import Iterator
from functools import cache

from earmark.conversation.calls import COMMAND_START
from earmark.model.text import one_line

_WIDTH = 200
_LINES = 12
_TOTAL = r"\b\d+ (?:passed|failed|passing|failing|pass|fail|errors?|failures?|skipped|examples?|tests?)\b"
_FAILED_TEST = r"^\s*(?:FAILED|--- FAIL:|FAIL|\(fail\)|✕|×) +(\S+)"
_COMMIT = r"^\[(\S+|detached HEAD)(?: \(root-commit\))? ([0-9a-f]{7,40})\] (.+)"
_END_OF_HASH = r"\] (?<=[0-9a-f]{7}\] )"  # The literal comes first, since `re` skips to that quickly.
_PULL_REQUEST = r"^https?://\S+/(?:pull|merge_requests)/\d+$"
_SWITCH = r"^(?:Switched to (?:a new )?branch|Already on) '(\S+)'"
_NO_TESTS = r"(?i:\bno tests? (?:found|ran|files found|to run)|\bRan 0 tests|collected 0 items)"
_ERROR = (
    r"(?i:error\b|fatal|denied|not permitted|not found|no such|cannot|can't|unable|failed|refused|timed out)"
)
# A plain search for each of these is far quicker than a pattern over all the output.
_SIGNS = {
    " pass": _TOTAL,
    " fail": _TOTAL,
    "Ran ": r"^Ran \d+ tests?",
    "FAIL": _FAILED_TEST,
    "] ": _COMMIT,
    "/pull/": _PULL_REQUEST,
    "/merge_requests/": _PULL_REQUEST,
    "Switched to": _SWITCH,
    "o test": _NO_TESTS,
}
_SANDBOX = r"(?i)sandbox|operation not permitted|\bEPERM\b"
_TEST_COMMAND = (
    COMMAND_START
    + r"((?:[\w./@:=-]+ +){0,6}?(?:\S*/)?(?:pytest|vitest|jest|mocha|rspec|phpunit|ctest|tox|nox"
    r"|unittest|nextest|(?<= )test(?::[\w:-]+)?)(?: [^|;&\n]*|$))"
)
_TEST_WORDS = "test|jest|spec|tox|nox|mocha|unit"
# A command that starts so only speaks of tests.
_NOT_A_RUNNER = (
    r"(?:ls|cat|grep|rg|find|sed|head|tail|wc|echo|which|nl|ps|git|gh|cd|mkdir|rm|cp|mv|if|pip|test|\[) "
    r"|.* install |(?:then|do|else|elif|while|until|!) test "
)
_REDIRECTION = (
    r"(?:\b(?:cat|echo|printf)\b[^>\n|&;]{0,200}>>? ?|\btee (?:-a )?)[\"']?([\w./~-]*\w\.[a-zA-Z]\w{0,6})\b"
)
_GIT = r"\b(?:git(?: -[Cc] \S+)*|(gh pr|glab mr)) ([a-z-]+)([^&;|\n]*)"
_GIT_FACT = r"git (?:-[Cc] |commit|push|add|rebase|reset)|gh pr [cm]|glab mr [cm]"
_HERE_DOCUMENT = r"(?s)<<-?['\"]?(\w+).*?\n\1\b"
_MESSAGE = r"""-[a-z]*m ["'](?:\$\(cat <<-?['"]?\w+['"]?\s+)?([^"\n]{1,200}?)["']?(?:\n|$| -m| &&| 2>|;)"""
_TITLE = r"""(?:--title|-t)[ =](["'])(.{1,200}?)\1"""


def summary_lines(output: str, *, failed: bool) -> str:
    """Return the lines with test totals, commits and the like, and a failure's first error and last line."""
    line_by_offset: dict[int, str] = {}
    for sign, pattern in _SIGNS.items():
        if sign not in output:
            continue
        if pattern is _COMMIT and not _compiled(_END_OF_HASH).search(output):
            continue  # Logs have "] " on every line.
        for offset, line in _lines_with(sign, output):
            if _compiled(pattern).search(line):
                line_by_offset[offset] = line
    if not line_by_offset and not failed:
        return ""
    kept = [line_by_offset[offset] for offset in sorted(line_by_offset)[-_LINES:]]
    if failed and (lines := [line[:_WIDTH].strip() for line in output.split("\n") if line.strip()]):
        first_error_line = next(filter(_compiled(_ERROR).search, lines), lines[-1])
        chosen = {*kept, first_error_line, lines[-1]}
        kept = [line for line in lines if line in chosen]
    return "\n".join(dict.fromkeys(kept))


def _lines_with(sign: str, output: str) -> Iterator[tuple[int, str]]:
    """Yield the offset and the start of each line that contains `sign`."""
    end = 0
    while (found := output.find(sign, end)) >= 0:
        start = output.rfind("\n", 0, found) + 1
        end = output.find("\n", found)
        if end < 0:
            end = len(output)
        yield start, output[start : min(end, start + _WIDTH)].strip()


def may_show_a_fact(command: str) -> bool:
    """Return whether a command that succeeded is worth a closer look. Most only read."""
    writes = "> " in command or "tee " in command
    return writes or bool(_compiled(f"{_TEST_WORDS}|{_GIT_FACT}").search(command))


def files_written(command: str) -> list[str]:
    if ">" not in command and "tee " not in command:
        return []
    return _compiled(_REDIRECTION).findall(command.partition("\n")[0])[:5]


def git_commands(command: str) -> list[tuple[str, str]]:
    """Return each verb with its arguments. A pull request's verbs start with `pr`."""
    if "git " not in command and "gh " not in command and "glab " not in command:
        return []
    if "<<" in command:
        command = re.sub(_HERE_DOCUMENT, "", command)  # A commit message or a script may speak of git too.
    found = _compiled(_GIT).findall(command)
    return [(f"pr {verb}" if forge else verb, arguments) for forge, verb, arguments in found]


def paths_in(arguments: str) -> list[str]:
    words = [word.strip("\"'") for word in arguments.split()[:20]]
    return [word for word in words if re.fullmatch(r"[^-*$][^*$]*\w\.\w{1,8}", word)]


def commit_in(outcome: str) -> tuple[str, str, str]:
    """Return the branch, hash and subject that git printed; empty if it printed none."""
    commits = re.findall(_COMMIT, outcome, re.MULTILINE)
    return commits[-1] if commits else ("", "", "")


def message_in(command: str) -> str:
    found = re.search(_MESSAGE, command)
    return found[1] if found else ""


def title_in(command: str) -> str:
    found = re.search(_TITLE, command)
    return found[2] if found else ""


def pull_request_in(outcome: str) -> str:
    """Return the number of the pull request whose address was printed."""
    found = re.search(_PULL_REQUEST, outcome, re.MULTILINE)
    return found[0].rpartition("/")[2] if found else ""


def test_command(command: str, outcome: str, *, failed: bool) -> str:
    """Return the part of a command that runs tests; empty if none does."""
    command = command.partition("<<")[0]
    if _compiled(_TEST_WORDS).search(command):
        for run in map(str.strip, _compiled(_TEST_COMMAND).findall(command)):
            if not re.match(_NOT_A_RUNNER, run):
                return one_line(re.sub(r"^/\S*/| +\d?>.*", "", run), 100)
    # A commit hook may run them.
    return "git commit" if "git commit" in command and " pass" in outcome and not failed else ""


def test_result(outcome: str, *, failed: bool) -> str:
    """Return the totals of a test run in a few words.

    Empty when the output does not say: a pipe hides the exit code, so success alone proves nothing.
    """
    if re.search(_NO_TESTS, outcome):
        return "no tests were found"
    if failed and re.search(_SANDBOX, outcome):
        return "the sandbox stopped it"
    totals: dict[str, int] = {}
    for total in re.findall(_TOTAL, outcome):
        number, word = total.split()
        # Cargo gives a total for each crate. Others give one of files, and a larger one of tests.
        so_far = totals.get(word, 0)
        totals[word] = so_far + int(number) if "test result:" in outcome else max(so_far, int(number))
    if len(totals) > 1:
        totals = {word: number for word, number in totals.items() if not word.startswith("test")}
    counts = [f"{number} {word}" for word, number in totals.items() if number]
    bad = any(word.startswith(("fail", "error")) and number for word, number in totals.items())
    names = dict.fromkeys(
        name.rpartition("::")[2] for name in re.findall(_FAILED_TEST, outcome, re.MULTILINE)
    )
    if list(totals) in (["tests"], ["test"]) and not failed and not names:
        return f"{counts[0]} passed" if counts else "no tests were found"
    if (failed or names) and not bad:
        counts.append("the command failed" if failed else "some failed")
    named = [name for name in names if not name.startswith("(")][:4]
    return ", ".join(counts) + (f" ({', '.join(named)})" if named else "")


def first_error(outcome: str) -> str:
    return next(filter(_compiled(_ERROR).search, outcome.split("\n")), "")


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern)
