"""Redaction beside detect-secrets: recall on generated secrets, false hits on real transcripts, and speed."""

import json
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from benchmarks.secret_kinds import Secret, generate, survives
from earmark.redact import MARK, redact

SEEDS = range(100, 120)  # the tests use others
SETTINGS = {
    "prompt": "Use this for now: {}\nand then deploy.",
    "reply": "I found it in the settings:\n```\n{}\n```\nYou should rotate it.",
    "command": "cat > local.conf <<EOF\n{}\nEOF",
}
TRANSCRIPTS = Path(__file__).parents[2] / "shared" / "handoff" / "transcripts"


def main() -> None:
    _recall()
    for path in sorted(Path(__file__).parent.glob("secret_forms*.jsonl")):
        _forms(path)
    if TRANSCRIPTS.is_dir():
        _false_hits()
    else:
        print(f"No real transcripts in {TRANSCRIPTS}, so false hits and speed are not measured.")
    _growth()


def _recall() -> None:
    """Print the recall. detect-secrets only has to flag a text; earmark must leave no eight characters."""
    cases = [
        (s, setting.format(s.text)) for seed in SEEDS for s in generate(seed) for setting in SETTINGS.values()
    ]
    ours = Counter(secret.kind for secret, text in cases if not survives(secret, redact(text)))
    theirs = Counter(
        secret.kind for (secret, _), hits in zip(cases, _detect([t for _, t in cases]), strict=True) if hits
    )
    kinds = Counter(secret.kind for secret, _ in cases)
    print(f"Recall on {len(kinds)} kinds, {len(cases):,} texts")
    for name, found in (("earmark", ours), ("detect-secrets", theirs)):
        whole = sum(found[kind] == count for kind, count in kinds.items())
        print(f"  {name:15} {found.total() / len(cases):7.2%}  kinds never missed: {whole}")
    print(f"  earmark missed: {dict(kinds - ours) or 'none'}")
    print(f"  kinds where detect-secrets found more: {list(theirs - ours) or 'none'}")


def _forms(path: Path) -> None:
    """Print recall and false alarms on model-written forms. A look-alike has "" for its secret."""
    forms = [json.loads(line) for line in path.read_text(encoding="utf-8").split("\n") if line]
    secrets = [Secret(path.name, form["text"], form["secret"]) for form in forms if form["secret"]]
    look_alikes = [form["text"] for form in forms if not form["secret"]]
    missed = [secret.text for secret in secrets if survives(secret, redact(secret.text))]
    false_alarms = [text for text in look_alikes if redact(text) != text]
    print(f"{path.name}: found {len(secrets) - len(missed)} of {len(secrets)} secrets")
    print(f"  false alarms on {len(false_alarms)} of {len(look_alikes)} look-alikes")
    for label, texts in (("missed", missed), ("false alarm", false_alarms)):
        for text in texts:
            print(f"  {label}: {text!r}")


def _false_hits() -> None:
    """Print the hits in real transcripts, each counted as false. Repeated texts count once."""
    texts = list({text: None for path in sorted(TRANSCRIPTS.iterdir()) for text in _texts(path)})
    lines = sum(text.count("\n") + 1 for text in texts)
    start = time.process_time()
    redacted = [redact(text) for text in texts]
    spent = time.process_time() - start
    hits = sum(after.count(MARK) - before.count(MARK) for before, after in zip(texts, redacted, strict=True))
    print(f"Real transcripts: {hits} hits in {lines:,} lines, {1000 * hits / lines:.2f} per 1,000")
    print(f"  {sum(map(len, texts)) / spent / 1e6:.0f} million characters a second")


def _growth() -> None:
    units = [
        "a1",
        "key=",
        'password="',
        "secret ",
        "://a:",
        "eyJaaaaaaaaa-",
        "sig=",
        "curl -u ",
        "cookie: a=",
        "密码",
    ]

    def cost(text: str) -> float:
        start = time.process_time()
        redact(text)
        return time.process_time() - start

    worst = max((cost(unit * 40_000) / cost(unit * 10_000), unit) for unit in units)
    print(f"A hostile line 4 times as long takes at most {worst[0]:.1f} times as long ({worst[1]!r})")


def _detect(texts: list[str]) -> Iterator[int]:
    from detect_secrets import SecretsCollection
    from detect_secrets.settings import default_settings

    with tempfile.TemporaryDirectory() as folder, default_settings() as settings:
        # That filter would try each secret against its issuer.
        settings.disable_filters("detect_secrets.filters.common.is_ignored_due_to_verification_policies")
        path = Path(folder, "text.txt")
        for text in texts:
            path.write_text(text, encoding="utf-8")
            found = SecretsCollection()
            found.scan_file(str(path))
            yield sum(1 for _ in found)


def _texts(path: Path) -> Iterator[str]:
    """Yield what was said, run and printed, without the format's own ids, signatures and images."""
    content = path.read_text(encoding="utf-8")
    for record in [content] if path.suffix == ".json" else filter(None, content.split("\n")):
        yield from _strings(json.loads(record), "")


def _strings(value: object, key: str) -> Iterator[str]:
    text_keys = {
        "text",
        "content",
        "message",
        "command",
        "input",
        "arguments",
        "output",
        "new_string",
        "old_string",
    }
    if isinstance(value, str) and key in text_keys:
        yield value
    elif isinstance(value, list):
        for part in value:
            yield from _strings(part, key)
    elif isinstance(value, dict):
        for name, part in value.items():
            yield from _strings(part, name)


if __name__ == "__main__":
    main()
