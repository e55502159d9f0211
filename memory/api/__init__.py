"""The memory's REST routes, and the lookups and schemas that they share with its MCP tools.

An app's `api` module lists ninja routers as `ROUTERS`, and its `mcp_tools` module lists `TOOLS`. A route or a tool
gets its actor from `Caller.acting(...)`, calls the same function as Slack and the console, and lets a `LoreError` pass.
"""

from memory.api import changes, documents, entries, facts, messages, search, undo, workspace

ROUTERS = [
    search.router,
    messages.router,
    facts.router,
    entries.router,
    changes.router,
    documents.router,
    workspace.router,
    undo.router,
]
