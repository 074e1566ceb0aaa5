"""Pause a session that was recorded from Claude Code, then resume it, in a scratch home and project."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

TRANSCRIPT = Path(__file__).parents[1] / "tests" / "fixtures" / "transcripts" / "claude.jsonl"


def main() -> None:
    with tempfile.TemporaryDirectory() as home:
        project = Path(home, "ferry")
        project.mkdir()
        (project / "session.jsonl").write_bytes(TRANSCRIPT.read_bytes())
        environment = {"HOME": home, "USERPROFILE": home, "PATH": os.environ["PATH"]}
        for arguments in (["pause", "night-sailings", "--transcript", "session.jsonl"], ["resume"]):
            print("\n$ earmark", *arguments, flush=True)
            subprocess.run(
                [sys.executable, "-m", "earmark", *arguments], cwd=project, env=environment, check=True
            )


if __name__ == "__main__":
    main()
