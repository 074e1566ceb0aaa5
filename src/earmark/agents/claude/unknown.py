"""Which of the records that are not read may hold conversation."""

import re
from typing import Any

from earmark.agents.jsonl import read_record_at
from earmark.agents.not_understood import NotUnderstood, has_words
from earmark.model.errors import Warn

BOOKKEEPING = {
    *("api-request", "api-request-blob", "api-request-route", "api-request-shape"),
    *("agent-color", "agent-name", "agent-setting", "tag", "last-prompt", "task-summary"),
    *("artifact-autoreact-ledger", "artifact-comment-monitor", "frame-link", "pr-link"),
    *("attribution-snapshot", "file-history-delta", "file-history-snapshot", "content-replacement"),
    *("atis-latch", "isolation-latch", "memory-mode", "mode", "permission-mode", "cost-state"),
    *("bridge-session", "continued-in", "fork-context-ref", "history-suppression", "session-owner"),
    *("call-started", "declined-call", "progress", "speculation-accept", "tools-used"),
    *("marble-origami-commit", "marble-origami-snapshot", "marble-origami-reset"),
    *("ended-by-model", "relocated", "worktree-state"),
}


def not_understood(what: str, name: str) -> NotUnderstood:
    """Return a warning. A name that does not look like a program's is left out, as it may have been said."""
    return NotUnderstood("claude", f"{what} {name if re.fullmatch(r'[A-Za-z_-]{1,40}', name) else '(other)'}")


def check_unknown_record(path: str, offset: int, warn: Warn) -> None:
    """Warn of the record if it may hold conversation. Most new types hold only ids, flags and numbers."""
    record = read_record_at(path, offset, dict[str, Any]) or {}
    kind = str(record.get("type", ""))
    if kind not in BOOKKEEPING and has_words(record):
        warn(not_understood("record type", kind))
