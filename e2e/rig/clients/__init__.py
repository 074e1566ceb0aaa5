"""Each client: how to point it at the scripted model, run it headless, and word its tool calls."""

from e2e.rig.clients.claude import Claude
from e2e.rig.clients.codex import Codex
from e2e.rig.clients.copilot import Copilot
from e2e.rig.clients.gemini import Gemini
from e2e.rig.clients.opencode import OpenCode
from e2e.rig.clients.pi import Pi
from e2e.rig.clients.qwen import Qwen

CLIENTS = {client.name: client for client in (Claude, Codex, Gemini, OpenCode, Copilot, Pi, Qwen)}
