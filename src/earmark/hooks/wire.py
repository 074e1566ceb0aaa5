"""A hook's input and output. Both are bytes, so the locale has no say."""

import _thread
import json
import os

from earmark.agents.hooking import HookCall

MAX_CHARACTERS = 9500
"""From 10,000 on, Claude Code shows the model only a preview."""
STDIN_SECONDS = 1.0
STDIN_BYTES = 64 * 1024 * 1024


def read_payload() -> dict[str, object]:
    """What arrives on stdin within a second, whether or not it is closed."""
    received = bytearray()
    reading = _thread.allocate_lock()

    def read() -> None:
        try:
            while len(received) <= STDIN_BYTES and (chunk := os.read(0, 1 << 20)):
                received.extend(chunk)
        except OSError:
            pass  # A closed stdin is an empty one.
        finally:
            reading.release()

    # A thread, since Windows cannot `select` a pipe; and a bare one, since `threading` is slow to import.
    reading.acquire()
    _thread.start_new_thread(read, ())
    reading.acquire(timeout=STDIN_SECONDS)
    payload = json.loads(received.decode("utf-8-sig", errors="replace").strip() or "{}")
    if not isinstance(payload, dict):
        raise ValueError("the input is not a JSON object")
    return payload


def tell(call: HookCall, *, model: str = "", user: str = "") -> None:
    answer: dict[str, object] = {"systemMessage": user} if user else {}
    if model:
        answer["hookSpecificOutput"] = {"hookEventName": call.event, "additionalContext": model}
    if answer:
        _write(answer)


def block(reason: str) -> None:
    _write({"decision": "block", "reason": reason})


def add_arguments(call: HookCall, **arguments: str) -> None:
    # Gemini CLI's manual says that these are merged with the model's, but they replace them.
    given = call.payload.get("tool_input")
    whole = (given if isinstance(given, dict) else {}) | arguments
    _write({"hookSpecificOutput": {"hookEventName": call.event, "tool_input": whole}})


def _write(answer: dict[str, object]) -> None:
    # Not through sys.stdout, whose failing flush at exit would change the exit status.
    with open(1, "wb", closefd=False) as stdout:
        stdout.write(json.dumps(answer).encode() + b"\n")
