import json
import os
import sqlite3
from contextlib import closing
from pathlib import Path

from tests.transcripts.builder import Builder


class OpenCode(Builder):
    agent = "opencode"
    SCHEMA = """
        CREATE TABLE IF NOT EXISTS session
            (id PRIMARY KEY, parent_id, directory, title, revert, permission, time_created, time_updated);
        CREATE TABLE IF NOT EXISTS message (id PRIMARY KEY, session_id, time_created, time_updated, data);
        CREATE TABLE IF NOT EXISTS part (id PRIMARY KEY, message_id, session_id, time_updated, data);
        CREATE INDEX IF NOT EXISTS message_by_session ON message (session_id, time_created, id);
        CREATE INDEX IF NOT EXISTS part_by_message ON part (message_id, id);
    """

    def _open(self):
        self.path = Path(
            os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share", "opencode/opencode.db"
        )
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(self.path)) as database:
            database.executescript(f"PRAGMA synchronous = OFF; {self.SCHEMA}")
        permission = json.dumps([{"permission": "question", "action": "deny"}]) if self.headless else None
        title = f"New session - {self._stamp()}"
        row = (self.id, None, self.cwd, title, None, permission, self._now(), self._now())
        self.sql("INSERT INTO session VALUES (?, ?, ?, ?, ?, ?, ?, ?)", *row)

    def sql(self, statement, *values):
        with closing(sqlite3.connect(self.path)) as database, database:
            database.execute("PRAGMA synchronous = OFF")
            database.execute(statement, values)
        return self

    def _now(self):
        return round(self.at.timestamp() * 1000)

    def record(self, role, *parts, completed=True, **fields):
        now, self.message = self.wait(seconds=1)._now(), self._new_id("msg")
        time = {"created": now, **({"completed": now} if completed and role == "assistant" else {})}
        info = json.dumps({"role": role, "time": time, **fields})
        self.sql("INSERT INTO message VALUES (?, ?, ?, ?, ?)", self.message, self.id, now, now, info)
        for part in parts:
            row = (self._new_id("prt"), self.message, self.id, now, json.dumps(part))
            self.sql("INSERT INTO part VALUES (?, ?, ?, ?, ?)", *row)
        return self

    def tool(self, name, arguments, output="", *, status="completed", **metadata):
        state = {"status": "running" if output is None else status, "input": arguments, "metadata": metadata}
        state["error" if status == "error" else "output"] = output or ""
        part = {"type": "tool", "tool": name, "state": state}
        return self.record("assistant", part, completed=output is not None, finish="tool-calls")

    def prompt(self, text):
        self._turns.append(self.record("user", {"type": "text", "text": text}).message)
        return self

    def reply(self, text):
        return self.record("assistant", {"type": "text", "text": text}, finish="stop")

    def run(self, command, output="", code=0):
        return self.tool("bash", {"command": command}, output, exit=code)

    def edit(self, path):
        return self.tool("edit", {"filePath": self._file(path)}, "Applied.")

    def todos(self, steps):
        return self.tool("todowrite", {"todos": [{"content": k, "status": v} for k, v in steps.items()]})

    def compact(self, summary):
        self.record("user", {"type": "compaction"})
        return self.record("assistant", {"type": "text", "text": summary}, summary=True)

    def limit(self, resets=None):
        headers = {"retry-after": str(round((resets - self.at).total_seconds()) - 1)} if resets else {}
        data = {"message": "The usage limit has been reached", "statusCode": 429, "responseHeaders": headers}
        return self.record("assistant", error={"name": "APIError", "data": data})

    def interrupt(self):
        return self.record("assistant", error={"name": "MessageAbortedError"})

    def title(self, text):
        change = "UPDATE session SET title = ?, time_updated = ? WHERE id = ?"
        return self.sql(change, text, self.wait(seconds=1)._now(), self.id)

    def rewind(self, turns=1):
        target, self._turns = self._turns[-turns], self._turns[:-turns]
        return self.sql("DELETE FROM message WHERE session_id = ? AND id >= ?", self.id, target)
