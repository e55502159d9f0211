"""Lore's MCP server, which serves the tools that each app declares."""
