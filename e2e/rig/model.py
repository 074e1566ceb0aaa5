"""A model that says what the test tells it to, and remembers what it was sent."""

import json
import threading
from collections import deque
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from e2e.rig import dialects


@dataclass(frozen=True)
class Say:
    """One answer: words, a tool call, or both."""

    text: str = ""
    tool: str = ""
    arguments: dict | str | None = None
    context: int = 100
    """The tokens reported as used. Enough of them make a client compact."""


LIMIT = Say("The usage limit is reached.")
"""Refuses this request, and all others until the next script."""
HANG = Say("No answer comes.")


class Request:
    def __init__(self, body):
        self.body = body
        self.text = "\n".join(_strings(body))
        """Every string in it: all that the model gets to read."""

    def __contains__(self, words):
        return words in self.text

    def __repr__(self):
        return f"<Request ending {self.text[-300:]!r}>"

    def count(self, words):
        return self.text.count(words)

    @property
    def is_turn(self):
        """As against a request on the side, for a title or a summary."""
        tools = self.body.get("tools") or any(part.get("tools") for part in self.body.get("input", ()))
        wanted = self.body.get("text", {}).get("format", {}).get("schema", {}).get("required")
        return bool(tools) and wanted != ["title"]


class Model:
    def __init__(self, listener):
        self.turns = []
        """The requests that the script answered, oldest first."""
        self.tools_mark_turns = True
        """Set it to False, and the script also answers requests that offer no tools."""
        self.aside = Say("Work on the shop")
        """The answer to any other request: for a title, or for a summary in Gemini CLI and OpenCode."""
        self.closing = threading.Event()
        self._script = deque()
        self._lock = threading.Lock()
        self._server = ThreadingHTTPServer(listener.getsockname(), _Handler, bind_and_activate=False)
        self._server.socket.close()
        self._server.socket, self._server.model = listener, self
        self.url = "http://{}:{}".format(*listener.getsockname())
        threading.Thread(target=self._server.serve_forever, daemon=True).start()

    def play(self, *script):
        """Answer the next turns with these: each a `Say`, or a function from the request to one."""
        with self._lock:
            self._script = deque(script)

    def answer(self, request):
        if self.tools_mark_turns and not request.is_turn:
            return self.aside
        with self._lock:
            self.turns.append(request)
            if self._script and self._script[0] is LIMIT:
                return LIMIT
            step = self._script.popleft() if self._script else Say("Done.")
        return step(request) if callable(step) else step

    def close(self):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        path = self.path.partition("?")[0]
        dialect = dialects.spoken_at(path)
        if dialect is None:
            return self.do_GET()
        request = Request(json.loads(body))
        say = self.server.model.answer(request)
        if say is HANG:
            return self.server.model.closing.wait()
        if say is LIMIT:
            refusal, headers = dialect.refusal()
            return self._send(429, "application/json", json.dumps(refusal), headers)
        if request.body.get("stream") or "stream" in path:
            return self._send(200, "text/event-stream", "".join(map(_frame, dialect.stream(say))))
        return self._send(200, "application/json", json.dumps(dialect.whole(say)))

    def do_GET(self):
        self._send(404, "application/json", "{}")

    def _send(self, status, kind, text, headers=None):
        self.send_response(status)
        for name, value in {"content-type": kind, "content-length": len(text), **(headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(text.encode("ascii"))

    def log_message(self, *_):
        pass


def _frame(event):
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n"


def _strings(value):
    if isinstance(value, str) and value.startswith('{"content":['):
        yield from _strings(json.loads(value))  # Codex passes on an MCP answer as JSON.
    elif isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _strings(part)
