"""Who is calling: sign-in links for the console, and the scopes of REST and MCP credentials."""
