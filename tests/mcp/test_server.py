import json
import subprocess
import sys

import pytest

from earmark.model.limits import REQUEST_BYTES

PING = json.dumps({"jsonrpc": "2.0", "id": 7, "method": "ping"}).encode()


@pytest.fixture
def server(repo):
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-m", "earmark", "mcp"], **pipes) as process:
        yield process
        process.kill()


def test_a_line_over_the_limit_is_refused_before_it_ends(server):
    server.stdin.write(b"x" * (REQUEST_BYTES + 1))
    server.stdin.flush()
    assert server.wait(timeout=60) == 1
    assert b"over the limit of 16 MiB" in server.stderr.read()


def test_a_line_at_the_limit_is_answered(server):
    server.stdin.write(PING.ljust(REQUEST_BYTES - 1) + b"\n")
    server.stdin.flush()
    assert json.loads(server.stdout.readline())["id"] == 7
