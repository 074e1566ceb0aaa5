"""Starting Qwen Code. It has kept Gemini CLI's flags, and its way of attaching files."""

from earmark.agents.gemini import launch as gemini
from earmark.agents.launching import file_mentions, is_in_process_files
from earmark.agents.qwen.sessions import home
from earmark.model.sessions import Transcript

HOME_VARIABLES: tuple[str, ...] = ("QWEN_HOME", "QWEN_RUNTIME_DIR")
SESSION_VARIABLES: tuple[str, ...] = (
    "QWEN_CODE",
    "QWEN_CODE_SESSION_ID",
    "QWEN_CODE_PROJECT_DIR",
    "QWEN_CODE_PROMPT_ID",
    "QWEN_CODE_AGENT_ID",
    "QWEN_CODE_LAUNCHER_PID",
    "QWEN_CODE_MESSAGING_SOCKET",
    "QWEN_CODE_MESSAGING_TOKEN",
    "QWEN_PROJECT_DIR",
)
REOPENS_WITH_PROMPT = True

headless = gemini.headless
interactive = gemini.interactive
escape = gemini.escape
mentions = file_mentions


def is_claimed(transcript: Transcript) -> bool:
    return is_in_process_files(home() / "sessions", transcript.id)
