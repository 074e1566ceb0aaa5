"""Writes sessions into the scratch home, as each agent would.

    session = start("codex", repo).prompt("Round per line.").edit("vat.py").reply("Done.")
    session.wait(hours=2).prompt("Now credit notes.").limit()

Each step is on disk at once and takes a second. A session has `agent`, `id`, `key`, `path` and `at`.
"""

import json
import os
import sqlite3
import uuid
from contextlib import closing
from datetime import UTC, datetime, timedelta
from itertools import count
from pathlib import Path

from earmark import agents
from earmark.agents.claude import sessions as claude
from earmark.agents.codex import sessions as codex
from earmark.agents.gemini import sessions as gemini
from earmark.model.events import Context
from earmark.model.sessions import Cursor

FIXTURES = Path(__file__).parent / "fixtures" / "transcripts"
IDS = ("id", "at", "call", "to")


def start(agent, cwd, *, at=None, id=None, branch="main", headless=False):
    """Start a session, by default five minutes ago. Gemini CLI records neither branch nor headless."""
    return BUILDERS[agent](cwd, at or datetime.now(UTC) - timedelta(minutes=5), id, branch, headless)


def read(transcript, cursor=None, warnings=None):
    """Return the events after the cursor. Without a list for them, a warning fails the test."""

    def warn(warning):
        assert warnings is not None, warning
        warnings.append(warning)

    return list(agents.reader(transcript.agent).read_events(transcript, cursor or Cursor(), warn))


def recognised(path):
    """Return the one session in a file."""
    (transcript,) = [
        found for agent in agents.AGENTS for found in agents.finder(agent).sessions_in_file(path)
    ]
    return transcript


def told(events):
    """Return each event but the context as its type and the fields that are set, without ids and times."""
    return [
        (
            type(event).__name__,
            *filter(None, (getattr(event, name) for name in event.__struct_fields__ if name not in IDS)),
        )
        for event in events
        if not isinstance(event, Context)
    ]


class Builder:
    """The steps: prompt, reply, run, edit, todos, compact, limit, interrupt, title, rewind and wait."""

    agent: str

    def __init__(self, cwd, at, id, branch, headless):
        self.cwd, self.at, self.branch, self.headless = str(cwd), at, branch, headless
        self.id = id or str(uuid.uuid4())
        self.key = f"{self.agent}:{self.id}"
        self._numbers = count(1)
        self._turns = []
        self._open()

    def wait(self, **duration):
        self.at += timedelta(**duration)
        return self

    def write(self, *records):
        """Append records as they are. Bytes are not even given a line end."""
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with self.path.open("ab") as file:
            for record in records:
                line = (
                    record if isinstance(record, bytes) else json.dumps(record, separators=(",", ":")) + "\n"
                )
                file.write(line if isinstance(line, bytes) else line.encode())
        os.utime(self.path, (self.at.timestamp(),) * 2)
        return self

    @property
    def transcript(self):
        return agents.finder(self.agent).session_by_id(self.id)

    def events(self, cursor=None, warnings=None):
        return read(self.transcript, cursor, warnings)

    def _stamp(self):
        return (
            self.wait(seconds=1).at.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
        )

    def _new_id(self, kind):
        return f"{kind}_{next(self._numbers):06}{self.id[-8:]}"

    def _file(self, path):
        return os.path.join(self.cwd, path)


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


BUILDERS = {builder.agent: builder for builder in (Claude, Codex, Gemini, OpenCode)}
