"""The MCP server: every app's tools, each run as the caller that the transport names."""

import inspect
from collections.abc import Awaitable, Callable
from importlib.metadata import version
from typing import Annotated, Any

from mcp.server import MCPServer
from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import CallToolResult, TextContent, ToolAnnotations

from lore_project.apps import declared
from memory.auth.callers import Caller, Tool
from memory.errors import LoreError
from memory.rest.threads import in_thread

INSTRUCTIONS = (
    "Lore is this team's shared memory. Call lore_bootstrap once at the start of a session, and follow its [must] "
    "lines. Use lore_search for rules and conventions, and lore_ask for what the team has said or decided: "
    "read the evidence that it gives, and read on with lore_read, before you conclude that nobody knows."
)

Identify = Callable[[Context[Any, Any]], Caller]


def build_server(identify: Identify) -> MCPServer[Any]:
    server: MCPServer[Any] = MCPServer(
        "lore", "Lore", instructions=INSTRUCTIONS, version=version("lore-memory"), log_level=None, subscriptions=False
    )
    for tool in (tool for tools in declared("mcp_tools", "TOOLS") for tool in tools):
        hints = ToolAnnotations(
            title=tool.title,
            read_only_hint=not tool.writes,
            destructive_hint=tool.removes,
            idempotent_hint=True,
            open_world_hint=False,
        )
        description = inspect.getdoc(tool.run)
        server.add_tool(served(tool, identify), tool.run.__name__, tool.title, description, hints)
    return server


def served(tool: Tool, identify: Identify) -> Callable[..., Awaitable[CallToolResult]]:
    """Wrap a tool for the SDK.

    The SDK reads schemas from a signature, so the wrapper gets the tool's, without the caller.
    """
    signature = inspect.signature(tool.run)
    own = list(signature.parameters.values())[1:]

    def run(context: Context[Any, Any], arguments: dict[str, Any]) -> Any:
        # The SDK drops what it does not know, and a lost `scope` would publish what was meant to be private.
        given = (context.request_context.params or {}).get("arguments") or {}
        if unknown := sorted(given.keys() - arguments.keys()):
            raise ToolError(f"There is no argument {unknown[0][:50]!r}. It takes: {', '.join(arguments) or 'none'}.")
        try:
            return tool.run(identify(context), **arguments)
        except LoreError as error:
            raise ToolError(str(error)) from None

    async def call(context: Context[Any, Any], **arguments: Any) -> CallToolResult:
        result = await in_thread(lambda: run(context, arguments))
        return CallToolResult(
            content=[TextContent(text=str(result))], structured_content=result.model_dump(mode="json")
        )

    parameters = [inspect.Parameter("context", inspect.Parameter.POSITIONAL_OR_KEYWORD, annotation=Context), *own]
    returns = Annotated[CallToolResult, signature.return_annotation]
    call.__name__ = tool.run.__name__
    call.__annotations__ = {each.name: each.annotation for each in parameters} | {"return": returns}
    vars(call)["__signature__"] = inspect.Signature(parameters, return_annotation=returns)
    return call
