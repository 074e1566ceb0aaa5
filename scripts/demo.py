"""Show both briefs of a session that was recorded from Claude Code: without notes, and with them."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

TRANSCRIPT = Path(__file__).parents[1] / "tests" / "fixtures" / "transcripts" / "claude.jsonl"
NOTES = Path(__file__).with_name("demo_notes.json")
PAUSE = ["pause", "night-sailings", "--transcript", "session.jsonl"]
STEPS = {
    "A usage limit stopped the agent, so nobody wrote notes. The brief hands over the conversation.": [
        PAUSE,
        ["resume"],
    ],
    'With notes, which an agent writes when you say "let\'s stop here", the brief needs no conversation.': [
        [*PAUSE, "--notes", "notes.json"],
        ["resume"],
    ],
}


def main() -> None:
    with tempfile.TemporaryDirectory() as home:
        project = Path(home, "ferry")
        project.mkdir()
        shutil.copy(TRANSCRIPT, project / "session.jsonl")
        shutil.copy(NOTES, project / "notes.json")
        environment = {"HOME": home, "USERPROFILE": home, "PATH": os.environ["PATH"]}
        for explanation, commands in STEPS.items():
            print(f"\n=== {explanation}", flush=True)
            for arguments in commands:
                print("\n$ earmark", *arguments, flush=True)
                command = [sys.executable, "-m", "earmark", *arguments]
                subprocess.run(command, cwd=project, env=environment, check=True)


if __name__ == "__main__":
    main()
