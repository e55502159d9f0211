import os

from channels.routing import ProtocolTypeRouter
from django.core.asgi import get_asgi_application

from lore_project.mcp.routing import WithMcp
from lore_project.middleware import Entrance

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "lore_project.settings")

django_application = get_asgi_application()

from lore_project.console.websocket import console_socket  # noqa: E402  (it needs Django set up)

application = ProtocolTypeRouter({"http": Entrance(WithMcp(django_application)), "websocket": console_socket})
