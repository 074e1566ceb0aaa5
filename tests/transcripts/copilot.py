import json

from earmark.agents.copilot import sessions as copilot
from tests.transcripts.builder import Builder

MODES = {False: "You are an interactive tool.", True: "You are running in non-interactive mode."}


class Copilot(Builder):
    agent = "copilot"

    def _open(self):
        self.path = copilot.home() / "session-state" / self.id / "events.jsonl"
        self.record("session.start", sessionId=self.id, context={"cwd": self.cwd, "branch": self.branch})
        self._workspace = {"id": self.id, "cwd": json.dumps(self.cwd), "created_at": self.at.isoformat()}
        self.workspace()
        self.record("system.message", role="system", content=MODES[self.headless])

    def workspace(self, **fields):
        """Change `workspace.yaml`. The values are YAML."""
        self._workspace |= fields
        text = "".join(f"{key}: {value}\n" for key, value in self._workspace.items())
        self.path.with_name("workspace.yaml").write_text(text, encoding="utf-8")
        return self

    def record(self, kind, /, subagent=None, **data):
        record = {"type": kind, "data": data, "id": self._new_id("event"), "timestamp": self._stamp()}
        return self.write(record | ({"agentId": subagent} if subagent else {}))

    def tool(self, name, arguments, output="", **end):
        self.call = self._new_id("call")
        self.record("tool.execution_start", toolCallId=self.call, toolName=name, arguments=arguments)
        if output is not None:
            end = end or {"success": True, "result": {"content": output}}
            self.record("tool.execution_complete", toolCallId=self.call, **end)
        return self

    def prompt(self, text, sent=None, **data):
        self._turns.append(self.path.stat().st_size)
        sent = f"<current_datetime>{self.at}</current_datetime>\n\n{sent or text}"
        return self.record("user.message", content=text, transformedContent=sent, **data)

    def reply(self, text):
        return self.record("assistant.message", content=text, toolRequests=[])

    def run(self, command, output="", code=0):
        output = None if output is None else f"{output}\n<shellId: 0 completed with exit code {code}>"
        return self.tool("bash", {"command": command}, output)

    def edit(self, path):
        return self.tool("edit", {"path": self._file(path), "old_str": "a", "new_str": "b"}, "Updated.")

    def sql(self, query):
        return self.tool("sql", {"description": "Track the work", "query": query}, "1 row(s) affected.")

    def todos(self, steps):
        rows = [
            f"('{text}', '{text}', '{status.replace('completed', 'done')}')" for text, status in steps.items()
        ]
        return self.sql(f"DELETE FROM todos; INSERT INTO todos (id, title, status) VALUES {', '.join(rows)}")

    def compact(self, summary):
        return self.record("session.compaction_complete", success=True, summaryContent=summary)

    def limit(self, resets=None):
        if not resets:
            message = "You've run out of your included AI credits for the month."
            return self.record("session.error", errorType="quota", message=message)
        minutes, seconds = divmod(round((resets - self.at).total_seconds()) - 1, 60)
        message = "You've hit your session rate limit."
        message += f" Please wait for your limit to reset in {minutes} minutes {seconds} seconds."
        return self.record("session.error", errorType="rate_limit", message=message)

    def interrupt(self):
        return self.record("abort", reason="user_initiated")

    def title(self, text):
        return self.workspace(name=json.dumps(text), user_named="true").record("session.info")

    def rewind(self, turns=1):
        size, self._turns = self._turns[-turns], self._turns[:-turns]
        self.path.write_bytes(self.path.read_bytes()[:size])
        return self.record("session.info", message="Rewound the conversation.", infoType="rewind")
