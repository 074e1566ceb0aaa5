"""Qwen Code as a writer."""

from msgspec import Struct, field

from earmark.agents.writing import Call, WriterAnswer

# Those that a headless run in safe mode still offers. No flag takes away all of them.
_TOOLS = (
    "agent,cron_create,cron_delete,cron_list,enter_worktree,exit_worktree,get_goal,glob,grep_search,"
    "list_agents,loop_wakeup,read_file,read_mcp_resource,record_artifact,report_findings,send_message,"
    "skill,task_stop,tool_call,tool_search,update_goal,web_fetch,zoom_image"
)
_FLAGS = (
    "--output-format=stream-json",
    # No hooks, extensions, MCP servers or QWEN.md. `--bare` would drop the user's login too.
    "--safe-mode",
    "--approval-mode=default",
    "--chat-recording=false",
    f"--exclude-tools={_TOOLS}",
    "--max-tool-calls=0",  # A call to a tool that a later version adds ends the run.
)
_REQUEST = "Follow your instructions for the input that comes after them."


class _Usage(Struct):
    input_tokens: int = 0
    output_tokens: int = 0


class _Error(Struct):
    message: str = ""


class _Line(Struct):
    type: str
    result: str = ""
    is_error: bool = False
    error: _Error = field(default_factory=_Error)
    usage: _Usage = field(default_factory=_Usage)


def ask(call: Call, prompt: str) -> WriterAnswer:
    # In a prompt, Qwen Code looks up each `@word` and changes the spaces around it, which spoils quotations.
    instructions = call.instructions_file.read_text(encoding="utf-8")
    system_prompt = call.write("system.md", f"{instructions}\n\n{prompt}")
    # It takes the nearest such file above its folder, besides the user's. That could be anybody's in /tmp.
    call.write(".qwen/.env", "")
    environment = {
        "QWEN_SYSTEM_MD": str(system_prompt),
        "QWEN_WRITE_SYSTEM_MD": "false",
        "QWEN_RUNTIME_DIR": str(call.scratch / "runtime"),
        "QWEN_SANDBOX": "false",  # A container would not have the files above, and no tool runs.
        "QWEN_CODE_IDE_WORKSPACE_PATH": "",  # The projects that are open in the user's editor.
        "GIT_CEILING_DIRECTORIES": str(call.scratch),  # It tells its model of any repository around it.
    }
    output = call.run([*_FLAGS, *call.model_flags], environment, _REQUEST)
    results = [line for line in output.json_lines(_Line) if line.type == "result"]
    if results and results[-1].is_error:
        raise call.failure(output, results[-1].error.message)
    if output.status or not results:
        raise call.failure(output)
    last = results[-1]
    return WriterAnswer(last.result, last.usage.input_tokens + last.usage.output_tokens)
