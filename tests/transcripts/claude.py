from earmark.agents.claude import sessions as claude
from tests.transcripts.builder import Builder


class Claude(Builder):
    agent = "claude"

    def _open(self):
        self.path = claude.home() / "projects" / claude.folder_name(self.cwd) / f"{self.id}.jsonl"
        self.parent = None
        self.record("attachment", attachment={"type": "date"})

    def record(self, kind, content=None, **fields):
        record = {
            "parentUuid": self.parent,
            "type": kind,
            "uuid": self._new_id("row"),
            "timestamp": self._stamp(),
        }
        record |= {"sessionId": self.id, "cwd": self.cwd, "gitBranch": self.branch}
        record |= {"entrypoint": "sdk-cli" if self.headless else "cli"}
        if content is not None:
            record["message"] = {"role": kind, "content": content}
        self.parent = record["uuid"]
        return self.write(record | fields)

    def tool(self, name, arguments, output="", *, error=False, details=None):
        """With `output=None` the call gets no result. Its id is left in `call`."""
        self.call = self._new_id("toolu")
        self.record("assistant", [{"type": "tool_use", "id": self.call, "name": name, "input": arguments}])
        result = {"type": "tool_result", "tool_use_id": self.call, "content": output, "is_error": error}
        return self if output is None else self.record("user", [result], toolUseResult=details or {})

    def prompt(self, text):
        self._turns.append(self.parent)
        return self.record("user", text, turnPosition={"turnIndex": len(self._turns)})

    def reply(self, text):
        return self.record("assistant", [{"type": "text", "text": text}])

    def run(self, command, output="", code=0):
        """With `output=None` it is still running."""
        output = f"Exit code {code}\n{output}" if code else output
        return self.tool("Bash", {"command": command}, output, error=bool(code))

    def edit(self, path):
        return self.tool("Edit", {"file_path": self._file(path)}, "Updated.")

    def todos(self, steps):
        """From text to status: pending, in_progress or completed."""
        return self.tool("TodoWrite", {"todos": [{"content": k, "status": v} for k, v in steps.items()]})

    def compact(self, summary):
        self.record("system", subtype="compact_boundary", parentUuid=None)
        return self.record("user", summary, isCompactSummary=True)

    def limit(self, resets=None):
        quota = {"status": "rejected", "resetsAt": resets and resets.timestamp()}
        text = [{"type": "text", "text": "You've hit your session limit"}]
        return self.record("assistant", text, isApiErrorMessage=True, error="rate_limit", quotaLimits=quota)

    def interrupt(self):
        return self.record("user", [{"type": "text", "text": "[Request interrupted by user]"}])

    def title(self, text):
        return self.write({"type": "ai-title", "aiTitle": text, "sessionId": self.id})

    def rewind(self, turns=1):
        """Claude Code records it only with the next prompt."""
        self.parent, self._turns = self._turns[-turns], self._turns[:-turns]
        return self
