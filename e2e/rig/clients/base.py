"""What the clients have in common: a headless run, and a run in a terminal."""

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
    summary_context = Say.context
    """The tokens that the request for a summary must report."""
    hears_late_of_a_compaction = False
    """Whether the first request after a compaction goes without what a hook gives back."""
    compacts_in_background = False
    shows_hook_messages = True
    writer_ends_at_a_call = False
    """Whether its writer fails if the model calls a tool, rather than refusing the call."""
    takes_long_answers = True
    """Whether a tool's answer of 6,000 tokens reaches the model whole."""
    clear_command = "/clear"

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

    def approve_project_server(self):
        """Approve the MCP server that `install --project` has added. Most clients do not ask."""

    def load_skill(self, name):
        """Return the steps in which a headless run's model fetches a skill. Most clients send it unasked."""
        return []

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
