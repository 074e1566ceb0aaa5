import json
import uuid
from dataclasses import replace

from e2e.rig.clients.base import Client
from e2e.rig.model import Say


class Copilot(Client):
    name = "copilot"
    ready = "? help"
    full = 200_000
    compacts_in_background = True
    hears_late_of_a_compaction = True
    takes_long_answers = False
    free_hand = ("--allow-all-tools",)

    def set_up(self, url):
        self._write(".copilot/config.json", json.dumps({"trustedFolders": [str(self.rig.project)]}))
        return {
            "COPILOT_OFFLINE": "true",
            "COPILOT_PROVIDER_BASE_URL": f"{url}/v1",
            "COPILOT_MODEL": "scripted",
            # It unpacks 235 MB there at its first start.
            "COPILOT_CACHE_HOME": self.rig.environment["NODE_COMPILE_CACHE"] / "copilot",
        }

    def ask(self, prompt, *script, session=None, **options):
        session = session or str(uuid.uuid4())
        return replace(super().ask(prompt, *script, session=session, **options), session=session)

    def command(self, session):
        return ["copilot", "--session-id", session]

    def load_skill(self, name):
        return [Say(tool="skill", arguments={"skill": name})]

    def shell(self, command):
        return Say(tool="bash", arguments={"command": command, "description": "Run it"})

    def create(self, path, text):
        return Say(tool="create", arguments={"path": str(self.rig.project / path), "file_text": text})

    def mcp(self, tool, **arguments):
        return Say(tool=f"earmark-{tool}", arguments=arguments)
