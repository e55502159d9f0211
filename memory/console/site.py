"""The console's own admin site. Django's stock site, where other packages register themselves, is never served."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial, wraps
from typing import Any

from django.conf import settings
from django.core.exceptions import PermissionDenied
from django.db.models import Model
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.template.response import SimpleTemplateResponse
from django.urls import URLPattern, URLResolver, include, path, reverse
from django.utils import timezone
from django.utils.csp import CSP
from django.views.decorators.csp import csp_override
from unfold.sites import UnfoldAdminSite

from memory.access import Actor
from memory.console import signin
from memory.console.badges import forget_badges, recent_badges
from memory.console.entries import Section
from memory.console.forms import respond_to
from memory.console.models import ConsoleAdmin
from memory.console.pages import Page
from memory.console.session import actor_of, people_held, signed_in_actor
from memory.console.sidebar import Screen, sidebar
from memory.errors import LoreError, NotAllowed, NotFound

View = Callable[..., HttpResponse]


class ConsoleSite(UnfoldAdminSite):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self.pages: list[type[Page]] = []
        self.admins: list[ConsoleAdmin] = []
        self.open_urls: list[URLPattern] = []
        """Pages for someone who is not signed in. Each decides for itself whom it lets in."""
        self.disable_action("delete_selected")

    def page[P: type[Page]](self, page: P) -> P:
        page.site = self
        self.pages.append(page)
        return page

    def register(self, models: Iterable[type[Model]], admin_class: Any = None, **options: Any) -> None:
        if not (admin_class and issubclass(admin_class, ConsoleAdmin)):
            raise TypeError("Only a ConsoleAdmin applies the access filter.")
        super().register(models, admin_class, **options)
        self.admins += map(self.get_model_admin, models)

    def has_permission(self, request: HttpRequest) -> bool:
        return signed_in_actor(request) is not None

    def get_urls(self) -> list[URLPattern | URLResolver]:
        return [
            path("login/", signin.sign_in_page, name="login"),
            path("login/<slug:token>/", signin.follow_link),
            *self.open_urls,
            path("logout/", signin.sign_out, name="logout"),
            path("switch/", self.admin_view(signin.switch_workspace), name="switch"),
            path("autocomplete/", self.admin_view(self.autocomplete_view), name="autocomplete"),
            path("jsi18n/", self.admin_view(self.i18n_javascript, cacheable=True), name="jsi18n"),
            *(path(page.route, self.admin_view(page.as_view()), name=page.name) for page in self.pages),
            *(path(f"{each.opts.app_label}/{each.opts.model_name}/", include(each.urls)) for each in self.admins),
        ]

    def admin_view(self, view: Callable[..., Any], cacheable: bool = False) -> View:
        # Only here do forms stay on this site: signing in may end in a redirect to an OAuth client.
        policy: dict[str, Any] = {**settings.SECURE_CSP, "form-action": [CSP.SELF]}

        @csp_override(policy)
        @wraps(view)
        def guarded(request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
            def rendered() -> HttpResponse:
                try:
                    response: HttpResponse = view(request, *args, **kwargs)
                    return response.render() if isinstance(response, SimpleTemplateResponse) else response
                except PermissionDenied:
                    raise NotAllowed("Your roles do not allow that. Ask an operator.") from None
                except Http404:
                    raise NotFound("There is no such page.") from None

            if request.method == "POST":  # the page that follows must show what this did
                forget_badges(actor_of(request))
            with timezone.override(actor_of(request).zone):
                return respond_to(request, rendered, partial(self.refuse, request))

        wrapped: View = super().admin_view(guarded, cacheable)
        return wrapped

    def refuse(self, request: HttpRequest, error: LoreError, status: int) -> HttpResponse:
        title = {404: "Not found", 403: "Not allowed"}.get(status, "That did not work")
        context = self.each_context(request) | {"title": title, "error": error}
        return render(request, "console/refusal.html", context, status=status)

    def screens(self, actor: Actor, counted: Mapping[str, int] = {}) -> list[Screen]:
        """The screens that this actor may open, in the sidebar's order. Those in `counted` are not counted again."""
        named = [(page.entry, page.name) for page in self.pages if page.listed]
        named += [(each.entry, f"{each.opts.app_label}_{each.opts.model_name}_changelist") for each in self.admins]
        named.sort(key=lambda each: (list(Section).index(each[0].section), each[0].order, each[0].title))
        admitted = [(entry, reverse(f"admin:{name}")) for entry, name in named if entry.admits(actor)]
        return [
            Screen(entry, url, entry.waiting(actor) if entry.waiting and url not in counted else counted.get(url, 0))
            for entry, url in admitted
        ]

    def each_context(self, request: HttpRequest) -> dict[str, Any]:
        context: dict[str, Any] = super().each_context(request)
        if actor := signed_in_actor(request):
            screens = self.screens(actor, recent_badges(actor))
            around = [each for each in screens if request.path.startswith(each.url)]
            here = max(around, key=lambda each: len(each.url), default=None)
            if here and here.url not in (request.path, reverse("admin:index")):
                vars(request)["screen_above"] = here  # the theme gives its header nothing but the request
            context |= {"actor": actor, "screens": screens, "current_screen": here, "sidebar": sidebar(screens)}
            context |= {"site_subheader": actor.workspace.name, "people_held": people_held(request)}
        return context

    def get_app_list(self, request: HttpRequest, app_label: str | None = None) -> list[Any]:
        return []


console = ConsoleSite()
