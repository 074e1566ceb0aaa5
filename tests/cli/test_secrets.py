"""Wherever a secret comes in, it is in no stored file and in nothing that is printed."""

import gzip
import json

import pytest

from benchmarks.secret_kinds import generate, survives
from tests.transcripts import AGENTS, start

SECRETS = list(generate(7))
TEXTS = [f"For the {secret.kind} always use this: {secret.text}\n" for secret in SECRETS]


@pytest.fixture
def leaked(repo, home, earmark):
    def kinds(*printed):
        looks = [
            ("resume", "vat", "--full"),
            ("show", "vat", "--json"),
            ("list",),
            ("log", "vat"),
            ("sessions",),
        ]
        printed = [result.output for result in (*printed, *(earmark(*look) for look in looks))]
        printed.append(earmark("search", "use").output)
        files = [f for top in (repo / ".git/earmark", home / ".local/share/earmark") for f in top.rglob("*")]
        stored = [
            (gzip.decompress(file.read_bytes()) if file.suffix == ".gz" else file.read_bytes()).decode(
                "latin-1"
            )
            for file in files
            if file.is_file()
        ]
        everything = "\n".join(dict.fromkeys(printed + stored))
        assert everything.count("[redacted]") >= len(SECRETS)
        return [secret.kind for secret in SECRETS if survives(secret, everything)]

    return kinds


@pytest.mark.sample(7)
@pytest.mark.parametrize("agent", AGENTS)
@pytest.mark.parametrize(
    "step",
    [
        pytest.param(lambda session, text: session.prompt(text).reply("Noted."), id="prompt"),
        pytest.param(lambda session, text: session.reply(text), id="reply"),
        pytest.param(lambda session, text: session.run(text, f"Error: {text}", 1), id="command and output"),
    ],
)
def test_a_secret_in_a_session_is_kept_nowhere(repo, earmark, leaked, agent, step):
    session = start(agent, repo).prompt("Set up the shop.")
    for text in TEXTS:
        step(session, text)
    assert leaked(earmark("pause", "vat")) == []


@pytest.mark.parametrize("field", ["rules", "next", "decisions", "discoveries", "tasks", "environment"])
def test_a_secret_in_notes_is_kept_nowhere(earmark, leaked, field):
    assert leaked(earmark("pause", "vat", "--notes", "-", stdin=json.dumps({field: TEXTS}))) == []


def test_a_secret_in_a_queued_message_is_kept_nowhere_once_delivered(earmark, leaked):
    earmark("pause", "vat", "-m", "Orders are done.")
    printed = [earmark("send", "vat", "".join(TEXTS)), earmark("queue"), earmark("queue", "--json")]
    earmark("resume", "vat")
    assert leaked(*printed, earmark("queue", "--json")) == []


@pytest.mark.parametrize("section", ["Next", "Standing", "Something Unknown"])
def test_a_secret_in_an_import_is_kept_nowhere(repo, earmark, leaked, section):
    head = "# Session Context: VAT\n\nsaved: 2026-01-05T10:00:00Z\nstream: vat\nstatus: building\n\n---\n\n"
    bullets = "".join("- " + text.strip().replace("\n", "\n  ") + "\n" for text in TEXTS)
    (file := repo / "CONTEXT-vat-llm.md").write_text(f"{head}## {section}\n\n{bullets}", encoding="utf-8")
    assert leaked(earmark("import", file)) == []
