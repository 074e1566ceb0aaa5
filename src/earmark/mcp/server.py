"""`earmark mcp`: the tools, over stdio."""

import io
import os
import sys
from importlib.metadata import version
from typing import IO, Any, cast

import anyio
import anyio.to_thread
import mcp_types as types
from mcp.server import Server, ServerRequestContext
from mcp.server.stdio import stdio_server

from earmark.mcp.calls import call_tool
from earmark.mcp.schemas import TOOLS
from earmark.model.errors import EarmarkError
from earmark.model.limits import REQUEST_BYTES, refuse_above


class _RequestLines(io.TextIOBase):
    """Standard input, which ends at a line over the limit. The SDK would read on until memory runs out."""

    error: EarmarkError | None = None

    def readline(self, size: int = -1, /) -> str:  # type: ignore[override]
        line = sys.stdin.buffer.readline(REQUEST_BYTES + 1)
        try:
            refuse_above(REQUEST_BYTES, len(line), "A line of input")
        except EarmarkError as error:
            self.error = error
            return ""
        return line.decode(errors="replace")


def serve() -> None:
    # For an agent that starts its servers outside the project. It may leave its placeholder unfilled.
    folder = os.path.expanduser(os.environ.get("EARMARK_MCP_FOLDER", ""))
    if os.path.isdir(folder):
        os.chdir(folder)
    _skip_abandoned_discovery()
    lines = _RequestLines()
    anyio.run(_serve, lines)
    if lines.error:
        sys.exit(f"earmark mcp: {lines.error}")


def _skip_abandoned_discovery() -> None:
    """Drop a `server/discover` that the client has given up on, as it does if the server starts slowly.

    The SDK would settle on the newer protocol, and refuse the `initialize` that is already waiting.
    """
    first, _, rest = cast("io.BufferedReader", sys.stdin.buffer).peek().partition(b"\n")
    if b'"server/discover"' in first and b'"initialize"' in rest:
        sys.stdin.buffer.readline()


def make_server() -> Server[Any]:
    # The SDK's high-level server would derive schemas of several times the size.
    return Server("earmark", version=version("earmark"), on_list_tools=_list_tools, on_call_tool=_call_tool)


async def _serve(lines: _RequestLines) -> None:
    server = make_server()
    async with stdio_server(anyio.wrap_file(cast("IO[str]", lines))) as (requests, responses):
        await server.run(requests, responses, server.create_initialization_options())


async def _list_tools(
    _: ServerRequestContext[Any], __: types.PaginatedRequestParams | None
) -> types.ListToolsResult:
    return types.ListToolsResult(tools=[types.Tool.model_validate(tool) for tool in TOOLS])


async def _call_tool(
    context: ServerRequestContext[Any], call: types.CallToolRequestParams
) -> types.CallToolResult:
    meta: dict[str, object] = dict(call.meta or {})
    if client := context.session.client_params:  # In the older protocol, a client names itself only once.
        meta.setdefault("io.modelcontextprotocol/clientInfo", {"name": client.client_info.name})
    text, failed = await anyio.to_thread.run_sync(call_tool, call.name, call.arguments or {}, meta)
    return types.CallToolResult(content=[types.TextContent(type="text", text=text)], is_error=failed)
