"""The memory's REST routes and MCP tools, and the base that other apps build theirs on.

An app's `api` module lists ninja routers as `ROUTERS`, and its `mcp_tools` module lists `TOOLS`. A route or a tool
gets its actor from `Caller.acting(...)`, calls the function that every door calls, and lets a `LoreError` pass.
"""

from memory.api import changes, documents, entries, facts, finding, messages, undo, workspace

ROUTERS = [
    finding.router,
    messages.router,
    facts.router,
    entries.router,
    changes.router,
    documents.router,
    workspace.router,
    undo.router,
]
