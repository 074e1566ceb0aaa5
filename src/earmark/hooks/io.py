"""A hook's input and output. Both are bytes, so the locale has no say."""

import _thread
import json
import os

from earmark.agents.hooking import HookCall

# Codex cuts a text at about 10,000 bytes. From as many characters, Claude Code shows only a preview.
_MAX_BYTES = 9500
_SEPARATOR = "\n\n"
_ENTITIES_NOTICE = "Above, &lt; and &gt; stand for the less-than and greater-than signs."
_STDIN_SECONDS = 1.0
_MAX_STDIN_BYTES = 64 * 1024 * 1024


def read_payload() -> dict[str, object]:
    """Return the JSON object that arrives on stdin within a second, whether or not stdin is closed."""
    received = bytearray()
    reading = _thread.allocate_lock()

    def read() -> None:
        try:
            while len(received) <= _MAX_STDIN_BYTES and (chunk := os.read(0, 1 << 20)):
                received.extend(chunk)
        except OSError:
            pass  # A closed stdin is an empty one.
        finally:
            reading.release()

    # A thread, since Windows cannot `select` a pipe; and a bare one, since `threading` is slow to import.
    reading.acquire()
    _thread.start_new_thread(read, ())
    reading.acquire(timeout=_STDIN_SECONDS)
    payload = json.loads(received.decode("utf-8-sig", errors="replace").strip() or "{}")
    if not isinstance(payload, dict):
        raise ValueError("the input is not a JSON object")
    return payload


def reply(call: HookCall, *to_model: str, to_user: str = "") -> None:
    """Add the texts to the model's context, and show the user a line. Write nothing if all are empty."""
    output: dict[str, object] = {}
    if to_user:
        output["systemMessage"] = to_user
    if context := _SEPARATOR.join(text.strip() for text in to_model if text.strip()):
        if any(character in context for character in call.hooks.escaped_characters):
            context += _SEPARATOR + _ENTITIES_NOTICE
        output["hookSpecificOutput"] = {"hookEventName": call.event, "additionalContext": context}
    if output:
        _write(call, output)


def room_after(*to_model: str) -> int:
    """Return how many more bytes fit in a `reply` that has these texts."""
    return _MAX_BYTES - sum(len(text.encode()) + len(_SEPARATOR) for text in to_model if text)


def block_prompt(call: HookCall, reason: str) -> None:
    _write(call, {"decision": "block", "reason": reason})


def add_tool_arguments(call: HookCall, **arguments: str) -> None:
    # Gemini CLI's manual says that these are merged with the model's, but they replace them.
    given = call.payload.get("tool_input")
    merged = given | arguments if isinstance(given, dict) else arguments
    _write(call, {"hookSpecificOutput": {"hookEventName": call.event, "tool_input": merged}})


def _write(call: HookCall, output: dict[str, object]) -> None:
    # Not through sys.stdout, whose failing flush at exit would change the exit status.
    with open(1, "wb", closefd=False) as stdout:
        for line in call.hooks.output_lines(call.event, output):
            stdout.write(json.dumps(line).encode() + b"\n")
