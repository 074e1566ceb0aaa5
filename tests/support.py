"""Running earmark and git in tests."""

import gzip
import json
import subprocess
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from click.testing import CliRunner

ROOT = Path(__file__).parent.parent
SHARED = ROOT.parent / "shared"
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="the shared material is not beside the clone")


def git(folder, *arguments):
    done = subprocess.run(["git", *map(str, arguments)], cwd=folder, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


class Earmark:
    """The command line, run in this process."""

    def __call__(self, *arguments, code=0, stdin=None):
        from earmark.cli.main import earmark

        result = CliRunner().invoke(earmark, list(map(str, arguments)), input=stdin, catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result

    def json(self, *arguments, stdin=None):
        return json.loads(self(*arguments, "--json", stdin=stdin).stdout)

    def brief(self, *arguments):
        return self.json("brief", *arguments)["brief"]

    def brief_has(self, words, *arguments):
        """Which of the words the brief has, in their order. It is how a test follows a prompt or a note."""
        brief = self.brief(*arguments)
        return [one for one in words if one in brief]

    def texts(self, *arguments, kind=None):
        """Of the items that `show` gives."""
        return [
            item["text"] for item in self.json("show", *arguments)["items"] if kind in (None, item["kind"])
        ]

    def threads(self, *arguments):
        return sorted(row["thread"] for row in self.json("list", *arguments))


def store_of(repo):
    return repo / ".git" / "earmark"


def backups():
    return Path.home() / ".local/share/earmark/backups"


def contents(folder):
    """Every file's bytes by its path, unpacked if it is packed."""
    files = [file for file in sorted(folder.rglob("*")) if file.is_file()]
    return {
        file: gzip.decompress(file.read_bytes()) if file.suffix == ".gz" else file.read_bytes()
        for file in files
    }


def holding(folder, text):
    """The files that have the text, in any letter case."""
    return [file for file, data in contents(folder).items() if text.lower().encode() in data.lower()]


def commit(repo, path, content="x\n"):
    (repo / path).write_text(content, encoding="utf-8")
    git(repo, "add", path)
    git(repo, "commit", "-qm", f"Change {path}")


def ago(**duration):
    return datetime.now(UTC) - timedelta(**duration)
