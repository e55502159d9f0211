"""Call the tools of other MCP servers."""
