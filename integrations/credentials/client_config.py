"""Ready-to-paste set-up for the common MCP clients."""

import json
import sys
from dataclasses import dataclass

from django.conf import settings

from integrations.credentials.authentication import MCP_PATH, REST_PATH


@dataclass(frozen=True)
class Setup:
    client: str
    where: str
    text: str


def setups(site: str, key: str) -> list[Setup]:
    url, header = site + MCP_PATH, f'"Authorization: Bearer {key}"'

    def config(section: str, **server: object) -> str:
        return json.dumps({section: {"lore": server}}, indent=2)

    # Claude Desktop's connectors are fetched from the internet, so a private address needs a local bridge.
    desktop = (
        Setup("Claude Desktop", "Settings, Connectors, Add custom connector", url)
        if site.startswith("https://")
        else Setup(
            "Claude Desktop",
            "claude_desktop_config.json",
            config("mcpServers", command="npx", args=["-y", "mcp-remote", url]),
        )
    )
    local = {"LORE_API_KEY": key, "LORE_HOME": str(settings.CONFIG.home)}
    return [
        Setup("Claude Code", "run this, then /mcp to sign in", f"claude mcp add --transport http lore {url}"),
        desktop,
        Setup("Cursor", ".cursor/mcp.json", config("mcpServers", url=url)),
        Setup("VS Code", ".vscode/mcp.json", config("servers", type="http", url=url)),
        Setup("With a key", "for CI and servers", f"claude mcp add --transport http lore {url} --header {header}"),
        Setup(
            "Standard input and output",
            "on Lore's own machine",
            config("mcpServers", command=sys.executable, args=["-m", "lore_project", "runmcp"], env=local),
        ),
        Setup("REST", "from a shell", f"curl -H {header} {site}{REST_PATH}/pack"),
    ]
