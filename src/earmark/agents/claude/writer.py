"""Claude Code as a writer."""

from msgspec import Struct, field

from earmark.agents.writing import Call, WriterAnswer

_FLAGS = (
    "--print",
    # Plain `json` changes shape with the user's `verbose` setting.
    "--output-format=stream-json",
    "--verbose",
    # No hooks, plugins or CLAUDE.md. `--bare` would drop a subscriber's login too.
    "--safe-mode",
    "--strict-mcp-config",
    "--disable-slash-commands",
    "--no-session-persistence",
    "--tools=",
)
# Even with no tools, `@path` in a prompt would attach that file.
_ENVIRONMENT = {"CLAUDE_CODE_DISABLE_ATTACHMENTS": "1"}


class _Usage(Struct):
    input_tokens: int = 0
    cache_creation_input_tokens: int = 0
    cache_read_input_tokens: int = 0
    output_tokens: int = 0


class _Line(Struct):
    type: str
    result: str = ""
    is_error: bool = False
    errors: list[str] = []
    api_error_status: int | None = None
    usage: _Usage = field(default_factory=_Usage)


def ask(call: Call, prompt: str) -> WriterAnswer:
    # A slash in first place makes a command, even with commands disabled.
    stdin = f"\n{prompt}" if prompt.startswith("/") else prompt
    arguments = [*_FLAGS, f"--system-prompt-file={call.instructions_file}", *call.model_flags]
    output = call.run(arguments, _ENVIRONMENT, stdin)
    results = [line for line in output.json_lines(_Line) if line.type == "result"]
    if not results:
        raise call.failure(output)
    last = results[-1]
    if last.is_error:
        message = last.result or " ".join(last.errors)
        raise call.failure(output, message, is_limit=last.api_error_status == 429)
    if output.status:
        raise call.failure(output)
    usage = last.usage
    cached = usage.cache_creation_input_tokens + usage.cache_read_input_tokens
    return WriterAnswer(last.result, usage.input_tokens + cached + usage.output_tokens)
