"""Pi as a writer."""

from msgspec import Raw, Struct, field

from earmark.agents.decoding import NULL, decode, decode_text
from earmark.agents.folders import read_start
from earmark.agents.pi.sessions import home
from earmark.agents.writing import Call, WriterAnswer
from earmark.model.limits import MIB

_FLAGS = (
    *("--mode", "json"),
    "--no-session",
    "--no-tools",
    "--no-extensions",  # MCP is one of them.
    "--no-skills",
    "--no-prompt-templates",
    "--no-context-files",
    "--no-approve",
    *("--append-system-prompt", ""),  # in place of the user's APPEND_SYSTEM.md
)


class _Settings(Struct, rename="camel"):
    default_provider: str = ""
    default_model: str = ""


class _Usage(Struct, rename="camel"):
    total_tokens: int = 0


class _Message(Struct, rename="camel"):
    role: str = ""
    content: Raw = NULL
    stop_reason: str = ""
    error_message: str = ""
    usage: _Usage = field(default_factory=_Usage)


class _Line(Struct):
    type: str
    message: _Message


def ask(call: Call, prompt: str) -> WriterAnswer:
    arguments = [*_FLAGS, "--system-prompt", str(call.instructions_file), *_model_flags(call)]
    output = call.run(arguments, {}, prompt)
    messages = [line.message for line in output.json_lines(_Line) if line.type == "message_end"]
    answers = [message for message in messages if message.role == "assistant"]
    if not answers:
        raise call.failure(output)
    last = answers[-1]
    if last.stop_reason != "stop":  # With JSON output, Pi exits with 0 all the same.
        raise call.failure(output, last.error_message or f"The answer ended early ({last.stop_reason})")
    if output.status:
        raise call.failure(output)
    return WriterAnswer(decode_text(last.content), sum(answer.usage.total_tokens for answer in answers))


def _model_flags(call: Call) -> list[str]:
    if call.model_flags:
        return call.model_flags[0].split("=", 1)  # Pi does not know the form with `=`.
    # If an extension provides the user's model, Pi would now fall back on any other provider that has a key.
    # Once the model is named, it fails instead.
    settings = decode(read_start(home() / "settings.json", MIB), _Settings) or _Settings()
    if settings.default_provider and settings.default_model:
        return ["--provider", settings.default_provider, "--model", settings.default_model]
    return []
