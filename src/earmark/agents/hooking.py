"""What the agents' hooks have in common. It is imported on every turn, so it imports next to nothing."""

from earmark.agents import load

# The moments of a session. Each agent has its own names for them.
START = "start"
PROMPT = "prompt"
AFTER_TOOL = "after tool"
BEFORE_OWN_TOOL = "before own tool"
STOP = "stop"
FAILURE = "failure"
COMPACTING = "compacting"
COMPACTED = "compacted"
END = "end"


class Hooks:
    """What one agent's hooks can do. Its `hooks` module has a subclass, as `HOOKS`."""

    reply_key = "last_assistant_message"
    """The payload's key for the agent's last reply."""
    resume_command = "/earmark-resume"
    introduction = ""
    """What the model must be told once, since it cannot see it for itself."""
    takes_context_at_start = True
    """Whether context given at a start reaches the model unharmed. If not, it waits for a prompt."""
    starts_beside_prompt = False
    """Whether the hooks of a start and of the first prompt run at the same time."""
    escaped_characters = ""
    """The characters of a hook's text that reach the model as HTML entities."""
    shows_messages = True
    """Whether the user sees what a hook says to them at a start or a prompt."""
    shows_failure_message = True
    """Whether the user sees what a hook says after a failure. If not, it goes to the desktop."""
    compaction_mark = b""
    """The bytes that a compaction leaves in the transcript, for an agent with no event after one."""
    answer_bytes = 29_500
    """How much of one tool's answer reaches the model whole."""

    def __init__(self, events: dict[str, str]) -> None:
        self.events = events
        """The moment that each of its events stands for. `install` adds a hook for each."""

    def matcher(self, event: str) -> str | None:
        """Return the pattern of the tools, or kinds of start, to which an event's hook is limited."""
        return None

    def standard_payload(self, event: str, payload: dict[str, object]) -> dict[str, object]:
        """Return a hook's input with Claude Code's keys and values, or nothing if it is to be ignored."""
        return payload

    def moment_of(self, event: str, payload: dict[str, object]) -> str:
        """Return the moment that this firing of an event stands for."""
        moment = self.events[event]
        return COMPACTED if moment == START and payload.get("source") == "compact" else moment

    def output_lines(self, event: str, output: dict[str, object]) -> list[dict[str, object]]:
        """Return what a hook prints for this agent, given what it would print for Claude Code."""
        return [output]

    def is_headless(self, payload: dict[str, object]) -> bool:
        """Return whether a script runs the agent, as far as a hook can tell without a transcript."""
        return False

    def moved_to(self, folder: str, cwd: str, transcript_path: str) -> str:
        """Return the session's new folder if it has moved from `folder`. A `cd` in its shell is no move."""
        return ""

    def typed_prompt(self, prompt: str, transcript_path: str) -> str:
        """Return what the user typed, given the prompt in the payload."""
        return prompt

    def goes_on_by_itself(self, prompt: str) -> bool:
        """Return whether the agent wrote this prompt for itself, to continue after a usage limit."""
        return False

    def caller(self, tool: str, meta: dict[str, object]) -> str | None:
        """Return the id of the session that called this tool through MCP, with this `_meta`."""
        return None


def hooks_of(agent: str) -> Hooks:
    hooks: Hooks = load(agent, "hooks").HOOKS
    return hooks


class HookCall:
    """One firing of a hook. Its payload has the same keys in every agent."""

    def __init__(self, agent: str, event: str, payload: dict[str, object]) -> None:
        self.agent = agent
        self.event = event
        self.hooks = hooks_of(agent)
        self.payload = self.hooks.standard_payload(event, payload)
        self.moment = self.hooks.moment_of(event, self.payload)
        self.session_id = self.field("session_id")
        self.key = f"{agent}:{self.session_id}"

    @property
    def last_reply(self) -> str:
        return self.field(self.hooks.reply_key)

    def has_compaction_mark(self, offset: int) -> bool:
        """Return whether the transcript has the agent's `compaction_mark` after this byte offset."""
        mark = self.hooks.compaction_mark
        if not mark:
            return False
        try:
            with open(self.field("transcript_path"), "rb") as transcript:
                transcript.seek(offset)
                return any(mark in line for line in transcript)
        except OSError:
            return False

    def field(self, name: str) -> str:
        """Return a string from the payload, or "" if it is missing or no string."""
        value = self.payload.get(name)
        return value if isinstance(value, str) else ""
