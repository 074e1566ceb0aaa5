import json

from earmark.agents.codex import sessions as codex
from tests.transcripts.builder import Builder


class Codex(Builder):
    agent = "codex"

    def _open(self):
        name = f"{self.at:%Y/%m/%d/rollout-%Y-%m-%dT%H-%M-%S}-{self.id}.jsonl"
        self.path = codex.home() / "sessions" / name
        source = "exec" if self.headless else "cli"
        self.record("session_meta", id=self.id, cwd=self.cwd, source=source, git={"branch": self.branch})

    def record(self, kind, **payload):
        return self.write({"timestamp": self._stamp(), "type": kind, "payload": payload})

    def tool(self, name, arguments, output=""):
        """Arguments given as text make a custom call. With `output=None` it gets no result."""
        self.call = self._new_id("call")
        custom = isinstance(arguments, str)
        given = {"input": arguments} if custom else {"arguments": json.dumps(arguments)}
        kind = "custom_tool_call" if custom else "function_call"
        self.record("response_item", type=kind, name=name, call_id=self.call, **given)
        if output is not None:
            self.record("response_item", type=f"{kind}_output", call_id=self.call, output=output)
        return self

    def prompt(self, text):
        return self.record("response_item", type="message", role="user", content=[{"text": text}])

    def reply(self, text):
        self.record("response_item", type="message", role="assistant", content=[{"text": text}])
        return self.record("event_msg", type="task_complete")

    def run(self, command, output="", code=0):
        header = f"Wall time: 0.1 seconds\nProcess exited with code {code}\nOutput:\n"
        return self.tool("exec_command", {"cmd": command}, None if output is None else header + output)

    def edit(self, path):
        patch = f"*** Begin Patch\n*** Update File: {self._file(path)}\n@@\n-a\n+b\n*** End Patch"
        return self.tool("apply_patch", patch, "Exit code: 0\nOutput:\nSuccess.")

    def todos(self, steps):
        return self.tool("update_plan", {"plan": [{"step": k, "status": v} for k, v in steps.items()]})

    def compact(self, summary):
        return self.record("compacted", message=summary)

    def limit(self, resets=None):
        window = {"used_percent": 100, "resets_at": resets and resets.timestamp()}
        self.record("event_msg", type="token_count", rate_limits={"primary": window})
        error = {"message": "You've hit your usage limit.", "codex_error_info": "usage_limit_exceeded"}
        return self.record("event_msg", type="task_complete", error=error)

    def interrupt(self):
        return self.record("event_msg", type="turn_aborted", reason="interrupted")

    def title(self, text):
        return self.record("event_msg", type="thread_name_updated", thread_name=text)

    def rewind(self, turns=1):
        return self.record("event_msg", type="thread_rolled_back", num_turns=turns)
