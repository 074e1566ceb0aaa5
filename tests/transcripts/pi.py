from earmark.agents.pi import sessions as pi
from tests.transcripts.builder import Builder

_LONGEST_FILE_NAME = 255


class Pi(Builder):
    agent = "pi"

    def _open(self):
        # earmark knows a session whose id is no UUID by its file's name.
        name = f"{self.at:%Y-%m-%dT%H-%M-%S}-000Z_{self.id}" if len(self.id) == 36 else self.id
        self.path = pi.home() / "sessions" / pi.folder_name(self.cwd)[:_LONGEST_FILE_NAME] / f"{name}.jsonl"
        self.tip = None
        self.write(
            {"type": "session", "version": 3, "id": self.id, "timestamp": self._stamp(), "cwd": self.cwd}
        )
        if self.headless:
            self.entry("custom", customType="earmark", data={"headless": True})

    def entry(self, kind, **fields):
        """Add a child to `tip`, which a test may set to any earlier value."""
        parent, self.tip = self.tip, self._new_id("row")
        return self.write(
            {"type": kind, "id": self.tip, "parentId": parent, "timestamp": self._stamp()} | fields
        )

    def message(self, role, content=None, **fields):
        blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content or []
        return self.entry("message", message={"role": role, "content": blocks} | fields)

    def tool(self, name, arguments, output="", *, error=False, **fields):
        """With `output=None` the call gets no result."""
        call = {"type": "toolCall", "id": self._new_id("call"), "name": name, "arguments": arguments}
        self.message("assistant", [call], stopReason="toolUse")
        if output is None:
            return self
        return self.message(
            "toolResult", output, toolCallId=call["id"], toolName=name, isError=error, **fields
        )

    def prompt(self, text, **fields):
        self._turns.append(self.tip)
        return self.message("user", text, **fields)

    def reply(self, text):
        return self.message("assistant", text, stopReason="stop")

    def run(self, command, output="", code=0):
        output = f"{output}\n\nCommand exited with code {code}" if code else output
        return self.tool("bash", {"command": command}, output, error=bool(code))

    def edit(self, path):
        return self.tool("edit", {"path": self._file(path)}, "Replaced.")

    def todos(self, steps):
        return self.tool("todo_write", {"todos": [{"content": k, "status": v} for k, v in steps.items()]})

    def compact(self, summary):
        return self.entry("compaction", summary=summary)

    def error(self, text, **fields):
        return self.message("assistant", stopReason="error", errorMessage=text, **fields)

    def limit(self, resets=None):
        remarks = {"retryAt": resets.timestamp()} if resets else {}
        return self.error("429: The usage limit has been reached", earmark=remarks)

    def interrupt(self):
        return self.message("assistant", stopReason="aborted", errorMessage="Request was aborted")

    def title(self, text):
        return self.entry("session_info", name=text)

    def rewind(self, turns=1):
        """Pi records it only with the next entry."""
        self.tip, self._turns = self._turns[-turns], self._turns[:-turns]
        return self
