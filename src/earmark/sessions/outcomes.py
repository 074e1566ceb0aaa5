"""Reading how a command went from its output."""

import re
from collections.abc import Iterator
from functools import cache

from msgspec import Struct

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


class Commit(Struct, frozen=True):
    branch: str
    hash: str
    subject: str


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


def commit_in(outcome: str) -> Commit | None:
    commits = re.findall(_COMMIT, outcome, re.MULTILINE) if "] " in outcome else []
    return Commit(*commits[-1]) if commits else None


def pull_request_in(outcome: str) -> str:
    return next(iter(re.findall(_PULL_REQUEST, outcome, re.MULTILINE)), "") if "://" in outcome else ""


def branch_in(outcome: str) -> str:
    return ["", *re.findall(_SWITCH, outcome, re.MULTILINE)][-1] if "'" in outcome else ""


def test_result(outcome: str, *, failed: bool) -> str:
    """Empty when the output does not say: a pipe hides the exit code, so success alone proves nothing."""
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
