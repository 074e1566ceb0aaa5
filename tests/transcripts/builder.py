import json
import os
import uuid
from datetime import UTC, timedelta
from itertools import count

from earmark import agents
from tests.transcripts.reading import read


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
