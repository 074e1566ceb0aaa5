import json

from e2e.rig.clients.base import Client
from e2e.rig.model import Say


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
