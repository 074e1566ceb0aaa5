"""Just below a limit it works; above, it is refused. Caps on CPU and memory catch what is not linear."""

import json
import shutil
import subprocess
import sys

import pytest

from earmark.model.limits import FILE_BYTES, NESTING, NOTES_BYTES, RECORD_BYTES
from earmark.store.codec import encode_record
from tests.stress.processes import THOROUGH, only_thorough
from tests.support import backups, store_of
from tests.transcripts import start

resource = pytest.importorskip("resource")
RULE = "Never touch migrations/."
# Far above what linear work on these inputs needs, and far below what quadratic work would.
CAPS = {resource.RLIMIT_CPU: 60, resource.RLIMIT_DATA: 1500 * 1024 * 1024}
LENGTH = 1_000_000 if THOROUGH else 200_000
UNITS = [
    "a",
    " ",
    "\n",
    "a ",
    "a. ",
    "`",
    "*",
    '"',
    "(",
    "[",
    "<",
    "<a>",
    "-",
    "/",
    "a=",
    "a:",
    "1",
    "# ",
    "不",
    "ก",
]
UNITS += ["never ", "http://", "token", "- a\n", "```\n", "|", "\\", "\x1b[", "a.", "1 failed "]


def capped(*arguments, stdin=b"", code=0):
    def cap():
        for kind, most in CAPS.items():
            resource.setrlimit(kind, (most, most))

    command = [sys.executable, "-m", "earmark", *map(str, arguments)]
    done = subprocess.run(command, input=stdin, capture_output=True, preexec_fn=cap)
    assert done.returncode == code and b"Traceback" not in done.stderr, done.stderr[-2000:]
    return (done.stderr if code else done.stdout + done.stderr).decode()


@pytest.mark.sample(1)
@pytest.mark.parametrize("unit", UNITS, ids=repr)
def test_no_long_line_stalls_a_pause_or_a_resume(repo, unit):
    long = unit * (LENGTH // len(unit))
    session = start("claude", repo).prompt(RULE).prompt(long).run(long, long, 1).todos({long: "pending"})
    session.edit(long).title(long).reply(long)
    capped("pause", "long", "--notes", "-", stdin=json.dumps({"stopped": f"x{long[:100_000]}x"}).encode())
    assert RULE in capped("resume")
    assert "migrations" in capped("search", "migrations")


@only_thorough
@pytest.mark.parametrize(("size", "skipped"), [(RECORD_BYTES - 1000, False), (RECORD_BYTES + 1, True)])
def test_a_transcript_record(repo, size, skipped):
    start("codex", repo).prompt("Look.").run("cat log", "x" * size).prompt(RULE).reply("Understood.")
    assert ("64 MiB" in capped("pause")) == skipped
    assert RULE in capped("resume")


def test_notes(repo):
    def notes(size):
        return b'{"summary": "%b"}' % (b"word " * size)[: size - len('{"summary": ""}')]

    assert "limit of 1 MiB" in capped("pause", "--notes", "-", stdin=notes(NOTES_BYTES + 1), code=1)
    assert not store_of(repo).exists()
    assert "Saved" in capped("pause", "--notes", "-", stdin=notes(NOTES_BYTES))
    assert len(capped("resume")) < 10_000


@only_thorough
def test_a_queued_message(repo):
    capped("pause", "vat", "-m", "Here.")
    assert "limit of 1 MiB" in capped("send", "vat", "-", stdin=b"x" * (NOTES_BYTES + 1), code=1)
    capped("send", "vat", "-", stdin=b"x" * NOTES_BYTES)
    assert "x" * NOTES_BYTES in capped("resume")


@pytest.mark.parametrize(
    ("depth", "said"), [(NESTING, "malformed"), (NESTING + 1, "200 levels"), (400_000, "200 levels")]
)
def test_the_nesting_of_notes(repo, depth, said):
    nested = b'{"rules": %b%b}' % (b"[" * (depth - 1), b"]" * (depth - 1))
    assert said in capped("pause", "--notes", "-", stdin=nested, code=1)


@pytest.mark.parametrize(("size", "refused"), [(FILE_BYTES - 2000, False), (FILE_BYTES + 1, True)])
def test_a_snapshot(repo, earmark, size, refused):
    path = repo / earmark.json("note", "rule", RULE)["path"]
    record = json.loads(path.read_bytes())
    del record["checksum"]
    shutil.rmtree(backups())
    path.write_bytes(encode_record(record | {"padding": "x" * size}))
    said = capped("show", "notes")
    assert ("16 MiB" in said, RULE in said) == (refused, not refused)


@pytest.mark.parametrize(
    ("size", "code"), [pytest.param(FILE_BYTES - 1000, 0, marks=only_thorough), (FILE_BYTES + 1, 1)]
)
def test_an_imported_file(repo, size, code):
    head = b"# Session Context: big\nstream: big\n---\n## Next\n- Round per line\n## Learnings\n"
    line = b"- %08d " + b"word " * 400 + b"\n"
    body = b"".join(line % number for number in range(size // len(line % 0) + 1))
    (repo / "CONTEXT-big-llm.md").write_bytes((head + body)[:size])
    assert ("16 MiB" in capped("import", "CONTEXT-big-llm.md", code=code)) == bool(code)
