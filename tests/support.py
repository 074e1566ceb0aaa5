"""Running earmark and git in tests."""

import json
import subprocess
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
