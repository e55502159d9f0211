from typing import Any, ClassVar

from django.contrib.admin import AdminSite
from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.views.generic import TemplateView

from memory.console.entries import Entry
from memory.console.session import actor_of


class Page(TemplateView):
    """A screen that is not a model's list. Register it with `@console.page`; its URL's name is `admin:NAME`."""

    route: ClassVar[str]
    """Its path below /console/."""
    name: ClassVar[str]
    entry: ClassVar[Entry]
    listed: ClassVar[bool] = True
    """False for a page that is reached from another, whose `entry` it shares."""
    site: ClassVar[AdminSite]
    """Set by `@console.page`."""

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        self.actor = actor_of(request)
        if self.entry.role:
            self.actor.require_role(self.entry.role)
        return super().dispatch(request, *args, **kwargs)

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return self.site.each_context(self.request) | {"title": self.entry.title} | super().get_context_data(**kwargs)
