import os

from channels.routing import ProtocolTypeRouter
from django.core.asgi import get_asgi_application

from lore_project.mcp.routing import WithMcp

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "lore_project.settings")

django_application = get_asgi_application()

from lore_project.console.websocket import console_socket  # noqa: E402  (these need Django set up)
from lore_project.middleware import RequestMiddleware  # noqa: E402

application = ProtocolTypeRouter({"http": RequestMiddleware(WithMcp(django_application)), "websocket": console_socket})
