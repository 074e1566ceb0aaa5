"""What the agents' hooks have in common. It is imported on every turn, so it imports next to nothing."""

from importlib import import_module

# The moments of a session. Each agent has its own names for them.
START = "start"
PROMPT = "prompt"
STEP = "step"
OWN_TOOL = "own tool"
STOP = "stop"
FAILURE = "failure"
COMPACTING = "compacting"
COMPACTED = "compacted"
END = "end"


class Hooks:
    """What one agent's hooks can do. Its `hooks` module has a subclass, as `HOOKS`."""

    reply_key = "last_assistant_message"
    resume_command = "/earmark-resume"
    introduction = ""
    """What the model must be told once, since it cannot see it for itself."""
    hears_at_start = True
    """Whether context given at a start reaches the model unharmed. If not, it waits for a prompt."""
    shows_failure_message = True
    writes_summary_first = True
    """Whether a compaction's summary is in the transcript when the hook after it fires."""
    compaction_mark = b""
    """Where no event follows a compaction: what one leaves in the transcript."""

    def __init__(self, events: dict[str, str]) -> None:
        self.events = events
        """The moment that each of its events stands for. `install` adds a hook for each."""

    def matcher(self, event: str) -> str | None:
        """The tools to which an event's hook is limited."""
        return None

    def is_headless(self, payload: dict[str, object]) -> bool:
        """As far as a hook can tell before there is a transcript."""
        return False

    def typed(self, prompt: str, transcript_path: str) -> str:
        """What the user typed, given what the prompt hook was handed."""
        return prompt

    def caller(self, meta: dict[str, object]) -> str | None:
        """The id of the session that made an MCP call with this `_meta`."""
        return None


def hooks_of(agent: str) -> Hooks:
    hooks: Hooks = import_module(f"earmark.agents.{agent}.hooks").HOOKS
    return hooks


class HookCall:
    """One firing of a hook. All agents use the same keys, and earmark's OpenCode plugin follows them."""

    def __init__(self, agent: str, event: str, payload: dict[str, object]) -> None:
        self.agent, self.event, self.payload = agent, event, payload
        self.hooks = hooks_of(agent)
        self.moment = self.hooks.events[event]
        if self.moment == START and self.field("source") == "compact":
            self.moment = COMPACTED
        self.session_id = self.field("session_id")
        self.key = f"{agent}:{self.session_id}"

    def field(self, name: str) -> str:
        value = self.payload.get(name)
        return value if isinstance(value, str) else ""
