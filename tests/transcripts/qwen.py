from earmark.agents.claude.sessions import folder_name
from earmark.agents.qwen import sessions as qwen
from tests.transcripts.builder import Builder


class Qwen(Builder):
    agent = "qwen"

    def _open(self):
        self.path = qwen.projects_folder() / folder_name(self.cwd) / "chats" / f"{self.id}.jsonl"
        self.last = None
        self.system("session_model", modelId="qwen")
        if not self.headless:
            self.system("file_history_snapshot", snapshots=[])

    def record(self, kind, *parts, **fields):
        parent, self.last = self.last, self._new_id("record")
        provenance = {"user": "real_user", "assistant": "assistant_output"}.get(kind, kind)
        record = {
            "uuid": self.last,
            "parentUuid": parent,
            "sessionId": self.id,
            "timestamp": self._stamp(),
            "type": kind,
            "provenance": provenance,
            "cwd": self.cwd,
            "gitBranch": self.branch,
        }
        if parts:
            record["message"] = {
                "parts": [{"text": part} if isinstance(part, str) else part for part in parts]
            }
        return self.write(record | fields)

    def system(self, subtype, **payload):
        return self.record("system", subtype=subtype, systemPayload=payload)

    def tool(self, name, arguments, output="", *, status="success", display=""):
        call = {"id": self._new_id("call"), "name": name}
        self.record("assistant", {"functionCall": call | {"args": arguments}})
        if output is not None:
            response = call | {"response": {"output" if status == "success" else "error": output}}
            result = {"status": status, "resultDisplay": display}
            self.record("tool_result", {"functionResponse": response}, toolCallResult=result)
        return self

    def error(self, message, prompt_id=None):
        event = {"event.name": "qwen-code.api_error", "error_message": message}
        return self.system("ui_telemetry", uiEvent=event | {"prompt_id": prompt_id or f"{self.id}########0"})

    def prompt(self, text):
        self._turns.append(self.last)
        return self.record("user", text)

    def reply(self, text):
        return self.record("assistant", text)

    def run(self, command, output="", code=0):
        if output is not None:
            output = f"Command: {command}\nOutput: {output or '(empty)'}\nError: (none)\nExit Code: {code}"
        return self.tool(
            "run_shell_command", {"command": command}, output, status="error" if code else "success"
        )

    def edit(self, path):
        return self.tool("edit", {"file_path": self._file(path)}, "The file has been updated.")

    def todos(self, steps):
        return self.tool("todo_write", {"todos": [{"content": k, "status": v} for k, v in steps.items()]})

    def compact(self, summary):
        text = f"{summary}\n\nResume the prior task using the summary above."
        return self.system(
            "chat_compression", compressedHistory=[{"role": "user", "parts": [{"text": text}]}]
        )

    def limit(self, resets=None):
        when = f" It will reset at {resets.isoformat()}." if resets else ""
        return self.error(f"429 Your weekly quota has been exhausted.{when}")

    def interrupt(self):
        return self.system("turn_result", state="cancelled")

    def title(self, text):
        return self.system("custom_title", customTitle=text)

    def rewind(self, turns=1):
        self.last, self._turns = self._turns[-turns], self._turns[:-turns]
        return self.system("rewind", truncatedCount=turns)
