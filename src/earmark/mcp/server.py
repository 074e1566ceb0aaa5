"""`earmark mcp`: the tools, over stdio."""

from importlib.metadata import version
from typing import Any

import anyio
import anyio.to_thread
import mcp_types as types
from mcp.server import Server, ServerRequestContext
from mcp.server.stdio import stdio_server

from earmark.mcp.calls import call_tool
from earmark.mcp.schemas import TOOLS


def serve() -> None:
    anyio.run(_serve)


def make_server() -> Server[Any]:
    # The SDK's high-level server would derive schemas of several times the size.
    return Server("earmark", version=version("earmark"), on_list_tools=_list_tools, on_call_tool=_call_tool)


async def _serve() -> None:
    server = make_server()
    async with stdio_server() as (requests, responses):
        await server.run(requests, responses, server.create_initialization_options())


async def _list_tools(
    _: ServerRequestContext[Any], __: types.PaginatedRequestParams | None
) -> types.ListToolsResult:
    return types.ListToolsResult(tools=[types.Tool.model_validate(tool) for tool in TOOLS])


async def _call_tool(_: ServerRequestContext[Any], call: types.CallToolRequestParams) -> types.CallToolResult:
    text, failed = await anyio.to_thread.run_sync(
        call_tool, call.name, call.arguments or {}, dict(call.meta or {})
    )
    return types.CallToolResult(content=[types.TextContent(type="text", text=text)], is_error=failed)
