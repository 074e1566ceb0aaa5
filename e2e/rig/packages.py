"""The versions of the clients that earmark is tested with, and their installation.

This needs only the standard library, so that `make clients` can run while the venv is being made.
"""

import fcntl
import json
import os
import shutil
import subprocess
from pathlib import Path

PINNED = {
    "@anthropic-ai/claude-code": "2.1.358",
    "@openai/codex": "0.177.3",
    "@google/gemini-cli": "0.72.0",
    "opencode-ai": "1.19.5",
    "@github/copilot": "1.0.102",
    "@earendil-works/pi-coding-agent": "1.11.0",
    "@qwen-code/qwen-code": "0.24.4",
}
OLDEST_NODE = 22


def client_programs():
    """The folder of the clients' programs: under CLIENTS_DIR, or else installed into `.clients/`."""
    if given := os.environ.get("CLIENTS_DIR"):
        folder = Path(given).resolve()
        assert not _missing(folder), f"CLIENTS_DIR lacks {', '.join(_missing(folder))}"
    else:
        folder = Path(__file__).parents[2] / ".clients"
        folder.mkdir(exist_ok=True)
        with (folder / "install.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not node_program(folder):
                _install_node(folder)
            if _missing(folder):
                wanted = [f"{name}@{version}" for name, version in PINNED.items()]
                quiet = ["--no-audit", "--no-fund", "--no-package-lock"]
                subprocess.run(["npm", "install", "--prefix", folder, *quiet, *wanted], check=True)
    return folder / "node_modules" / ".bin"


def node_program(folder):
    """Return a Node that is new enough for every client: the folder's own, or else the one on the PATH."""
    for node in filter(None, (shutil.which("node", path=folder / "node" / "bin"), shutil.which("node"))):
        version = subprocess.run([node, "--version"], capture_output=True, text=True, check=True).stdout
        if int(version.lstrip("v").partition(".")[0]) >= OLDEST_NODE:
            return node
    return None


def _install_node(folder):
    assert shutil.which("micromamba"), f"The clients need Node {OLDEST_NODE}: install it, or micromamba"
    where = ["--prefix", folder / "node", "--channel", "conda-forge", "--override-channels"]
    subprocess.run(["micromamba", "create", "--quiet", "--yes", *where, f"nodejs={OLDEST_NODE}"], check=True)


def _missing(folder):
    def installed(name):
        manifest = folder / "node_modules" / name / "package.json"
        return json.loads(manifest.read_bytes())["version"] if manifest.exists() else None

    return [f"{name}@{version}" for name, version in PINNED.items() if installed(name) != version]


if __name__ == "__main__":
    print(f"The clients are in {client_programs()}")
