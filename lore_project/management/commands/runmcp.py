import socket
from typing import Any

from django.conf import settings
from django.core.management import CommandParser
from pydantic import SecretStr

from integrations.credentials.authentication import MCP_PATH, SSE_PATH, caller_for, site_url
from integrations.credentials.limits import throttled
from lore_project.config import Section, load
from lore_project.mcp.routing import SSE_PATHS, WithMcp
from lore_project.serving.address import Address, add_address_options
from lore_project.serving.presence import running_parts
from memory.access import Door
from memory.auth.callers import NotSignedIn
from memory.cli.base import LoreCommand

SECONDS_TO_FINISH = 3


class Stdio(Section):
    api_key: SecretStr = SecretStr("")


class Command(LoreCommand):
    help = "Serve MCP: on standard input and output as LORE_API_KEY, or over HTTP or SSE."
    long_running = True

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--transport", choices=("stdio", "http", "sse"), default="stdio", help="default stdio")
        add_address_options(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        if options["transport"] == "stdio":
            self.serve_stdio()
        else:
            self.serve_web(Address(options["host"], options["port"]), sse=options["transport"] == "sse")

    def serve_stdio(self) -> None:
        from lore_project.mcp.server import build_server

        if not (key := load(Stdio).api_key.get_secret_value().strip()):
            raise NotSignedIn("Set LORE_API_KEY to a key from `lore createkey --as YOUR_HANDLE`.")
        caller = caller_for(key, Door.MCP)
        build_server(lambda context: throttled(caller.renewed())).run("stdio")

    def serve_web(self, address: Address, *, sse: bool) -> None:
        """With the rest of the web app, as signing in and the review links need it."""
        import uvicorn

        from lore_project.asgi import application

        address.require_free()
        if "web" not in running_parts():  # otherwise links go on pointing at `runlore`
            address.publish()
        settings.ALLOWED_HOSTS.append(address.reachable_host)
        config = uvicorn.Config(
            WithMcp(application, SSE_PATHS) if sse else application,
            lifespan="off",
            log_config=None,
            timeout_graceful_shutdown=SECONDS_TO_FINISH,
        )
        family = socket.AF_INET6 if ":" in address.host else socket.AF_INET
        with socket.create_server((address.host, address.port), family=family) as listener:
            self.stdout.write(f"MCP: {site_url(address.url.removeprefix('http://'))}{SSE_PATH if sse else MCP_PATH}")
            self.stdout.flush()
            uvicorn.Server(config).run([listener])
