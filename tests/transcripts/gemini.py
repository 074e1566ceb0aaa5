import uuid

from earmark.agents.gemini import sessions as gemini
from tests.transcripts.builder import Builder


class Gemini(Builder):
    agent = "gemini"

    def _open(self):
        project = gemini.home() / "tmp" / uuid.uuid5(uuid.NAMESPACE_URL, self.cwd).hex
        self.path = project / "chats" / f"session-{self.at:%Y-%m-%dT%H-%M}-{self.id[:8]}.jsonl"
        self.write(
            {"sessionId": self.id, "projectHash": project.name, "startTime": self._stamp(), "kind": "main"}
        )
        (project / ".project_root").write_text(self.cwd, encoding="utf-8")

    def record(self, kind, content, **fields):
        self.message = self._new_id("message")
        record = {"id": self.message, "timestamp": self._stamp(), "type": kind, "content": content, **fields}
        return self.write(record, {"$set": {"lastUpdated": record["timestamp"]}})

    def tool(self, name, arguments, output="", *, status="success"):
        call = {"id": self._new_id(name), "name": name, "args": arguments, "status": "scheduled"}
        self.record("gemini", "", model="gemini", toolCalls=[call])
        if output is not None:
            response = {"output" if status == "success" else "error": output}
            call |= {"status": status, "result": [{"functionResponse": {"response": response}}]}
            self.write(
                {"id": self.message, "type": "gemini", "content": "", "model": "gemini", "toolCalls": [call]}
            )
        return self

    def prompt(self, text):
        self._turns.append(self.record("user", [{"text": text}]).message)
        return self

    def reply(self, text):
        return self.record("gemini", text, model="gemini")

    def run(self, command, output="", code=0):
        output = None if output is None else f"Output: {output}" + (f"\nExit Code: {code}" if code else "")
        return self.tool("run_shell_command", {"command": command}, output)

    def edit(self, path):
        return self.tool("replace", {"file_path": self._file(path)}, "Modified.")

    def todos(self, steps):
        return self.tool(
            "write_todos", {"todos": [{"description": k, "status": v} for k, v in steps.items()]}
        )

    def compact(self, summary):
        said = [("user", f"<state_snapshot>{summary}</state_snapshot>"), ("gemini", "Got it.")]
        records = [
            {"id": self._new_id("message"), "type": kind, "content": [{"text": text}]} for kind, text in said
        ]
        patch = {"$patch": {"removeIds": self._turns}}
        return self.write({"$set": {"sessionId": self.id}}, *records, patch)

    def limit(self, resets=None):
        text = "You have exhausted your daily quota on this model."
        if resets:
            minutes, seconds = divmod(round((resets - self.at).total_seconds()) - 1, 60)
            text = "You have exhausted your capacity on this model."
            text += f" Your quota will reset after {minutes}m{seconds}s."
        return self.record("error", text)

    def interrupt(self):
        return self.record("info", "Request cancelled.")

    def title(self, text):
        return self.write({"$set": {"summary": text}})

    def rewind(self, turns=1):
        target, self._turns = self._turns[-turns], self._turns[:-turns]
        return self.write({"$rewindTo": target})
