"""Each client: how to point it at the scripted model, run it headless, and word its tool calls."""

import json
import re
from dataclasses import dataclass

from e2e.rig.model import Say

SESSION_ID = re.compile(r'"(?:session_id|thread_id|sessionID)":\s*"([^"]+)"')


@dataclass
class Run:
    code: int
    output: str
    session: str
    turns: list
    """The requests that the model got, oldest first."""


class Client:
    name: str
    free_hand: tuple = ()
    """The flags that let it run commands and edit files with nobody there to approve."""
    always: tuple = ()
    ready: str
    """What its screen shows once it takes prompts."""
    full: int
    """The tokens in use at which it compacts."""

    def __init__(self, rig):
        self.rig = rig

    def ask(self, prompt, *script, session=None, flags=(), code=0, **environment):
        """One headless run, in a new session or the given one, with the model playing the script."""
        model = self.rig.model
        model.play(*script)
        before = len(model.turns)
        done = self.rig.run([*self.command(session), *flags], stdin=prompt, code=code, **environment)
        self.rig.settle()
        found = SESSION_ID.search(done.stdout)
        return Run(
            done.returncode, done.stdout + done.stderr, found[1] if found else "", model.turns[before:]
        )

    def open(self, *flags):
        """Start it in a terminal, and wait until it takes prompts."""
        self.trust_project()
        terminal = self.rig.terminal(self.name, *self.always, *flags)
        terminal.expect(self.ready)
        return terminal

    def resume_in(self, thread, *arguments):
        """Have `earmark resume --in` start it in a terminal, and return its first request."""
        model = self.rig.model
        before = len(model.turns)
        model.play(Say("I have read it."))
        self.trust_project()
        terminal = self.rig.terminal("earmark", "resume", thread, "--in", self.name, "--", *arguments)
        terminal.expect("I have read it.")
        return model.turns[before]

    def trust_project(self):
        """Answer beforehand what an interactive start would ask."""

    def look_up(self, tool):
        """Return the steps in which the model gets the schema of an MCP tool. Some clients need none."""
        return []

    def other(self):
        """Return another client, one of the two that start fastest."""
        return self.rig.client("codex" if self.name == "claude" else "claude")

    def _write(self, path, text):
        file = self.rig.home / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text, encoding="utf-8")


class Claude(Client):
    name = "claude"
    ready = "❯"
    full = 990_000
    free_hand = ("--allowedTools", "Bash,Edit,Write")

    def set_up(self, url):
        trusted = {str(self.rig.project): {"hasTrustDialogAccepted": True}}
        self._write(".claude.json", json.dumps({"hasCompletedOnboarding": True, "projects": trusted}))
        return {
            "ANTHROPIC_BASE_URL": url,
            # Only a subscriber is told when a limit resets.
            "CLAUDE_CODE_OAUTH_TOKEN": "dummy",
            "CLAUDE_CODE_MAX_RETRIES": "0",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "MCP_TIMEOUT": "120000",
        }

    def command(self, session):
        return ["claude", "-p", "--output-format", "json", *(["--resume", session] if session else [])]

    def shell(self, command):
        return Say(tool="Bash", arguments={"command": command})

    def create(self, path, text):
        return Say(tool="Write", arguments={"file_path": str(self.rig.project / path), "content": text})

    def mcp(self, tool, **arguments):
        return Say(tool=f"mcp__earmark__{tool}", arguments=arguments)

    def look_up(self, tool):
        return [Say(tool="ToolSearch", arguments={"query": f"select:mcp__earmark__{tool}", "max_results": 1})]


class Codex(Client):
    name = "codex"
    ready = "Ask Codex"
    # A person trusts each hook once, at an interactive start.
    always = ("--dangerously-bypass-hook-trust",)
    full = 265_000
    free_hand = ("-c", "sandbox_mode=workspace-write")

    def set_up(self, url):
        provider = {
            "name": "scripted",
            "base_url": f"{url}/v1",
            "env_key": "DUMMY_KEY",
            "wire_api": "responses",
        }
        provider |= {"request_max_retries": 0, "stream_max_retries": 0}
        lines = [
            'model_provider = "scripted"',
            "check_for_update_on_startup = false",
            "[analytics]",
            "enabled = false",
            "[model_providers.scripted]",
            *(f"{key} = {json.dumps(value)}" for key, value in provider.items()),
        ]
        self._write(".codex/config.toml", "\n".join(lines) + "\n")
        return {"DUMMY_KEY": "dummy"}

    def command(self, session):
        flags = ["--json", "--skip-git-repo-check", *self.always]
        return ["codex", "exec", *flags, *(["resume", session] if session else []), "-"]

    def trust_project(self):
        # Not from the start, since a trusted folder has a looser sandbox by default.
        settings = self.rig.home / ".codex" / "config.toml"
        trust = f'\n[projects."{self.rig.project}"]\ntrust_level = "trusted"\n'
        settings.write_text(settings.read_text().replace(trust, "") + trust)

    def shell(self, command):
        return self._call("exec_command", {"cmd": command})

    def create(self, path, text):
        added = "".join(f"+{line}\n" for line in text.splitlines())
        return self._call("apply_patch", f"*** Begin Patch\n*** Add File: {path}\n{added}*** End Patch")

    def mcp(self, tool, **arguments):
        return self._call(f"mcp__earmark__{tool}", arguments)

    def look_up(self, tool):
        script = f'text(ALL_TOOLS.find(tool => tool.name == "mcp__earmark__{tool}").description)'
        return [Say(tool="exec", arguments=script)]

    def _call(self, tool, arguments):
        return Say(tool="exec", arguments=f"text(await tools.{tool}({json.dumps(arguments)}))")


class Gemini(Client):
    name = "gemini"
    ready = "Type your message"
    full = 900_000
    free_hand = ("--approval-mode", "yolo")

    def set_up(self, url):
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False, "maxAttempts": 1},
            "privacy": {"usageStatisticsEnabled": False},
        }
        self._write(".gemini/settings.json", json.dumps(settings, indent=2) + "\n")
        return {
            "GOOGLE_GEMINI_BASE_URL": url,
            "GEMINI_API_KEY": "dummy",
            "GEMINI_MODEL": "gemini-2.5-pro",
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
            "GEMINI_CLI_NO_RELAUNCH": "true",
        }

    def command(self, session):
        return ["gemini", "--output-format", "stream-json", *(["--resume", session] if session else [])]

    def shell(self, command):
        return Say(tool="run_shell_command", arguments={"command": command})

    def create(self, path, text):
        return Say(tool="write_file", arguments={"file_path": str(self.rig.project / path), "content": text})

    def mcp(self, tool, **arguments):
        return Say(tool=f"mcp_earmark_{tool}", arguments=arguments)


class OpenCode(Client):
    name = "opencode"
    ready = "Ask anything"
    full = 198_000

    def set_up(self, url):
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{url}/v1", "apiKey": "dummy"},
            "models": {"model": {"limit": {"context": 200_000, "output": 8000}}},
        }
        settings = {
            "model": "scripted/model",
            "enabled_providers": ["scripted"],
            "provider": {"scripted": provider},
        }
        return {
            "OPENCODE_CONFIG_CONTENT": json.dumps(settings | {"autoupdate": False, "share": "disabled"}),
            "OPENCODE_DISABLE_MODELS_FETCH": "1",
            "OPENCODE_DISABLE_LSP_DOWNLOAD": "1",
            "npm_config_offline": "true",
        }

    def command(self, session):
        return ["opencode", "run", "--format", "json", *(["--session", session] if session else [])]

    def shell(self, command):
        return Say(tool="bash", arguments={"command": command})

    def create(self, path, text):
        return Say(tool="write", arguments={"filePath": str(self.rig.project / path), "content": text})

    def mcp(self, tool, **arguments):
        return Say(tool=f"earmark_{tool}", arguments=arguments)


CLIENTS = {client.name: client for client in (Claude, Codex, Gemini, OpenCode)}
