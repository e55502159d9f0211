from typing import Any

from django.contrib import messages
from django.db.models import Count, Max, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from lore_project.console.uploads import export_file, export_upload, uploads_of
from memory.access import Actor
from memory.admin.documents import places_for
from memory.admin.jobs import parked
from memory.console.entries import Entry, Section
from memory.console.pages import Page
from memory.console.site import console
from memory.models import Message, Role

LISTED = 5


def imports(actor: Actor) -> list[object]:
    return list(uploads_of(actor).values_list("status", "payload")[:LISTED])


@console.page
class SourcesPage(Page):
    route = "sources/"
    name = "sources"
    template_name = "console/sources.html"
    entry = Entry("Sources", "upload", Section.WORKSPACE, Role.OPERATOR, order=0, progress=imports)

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        stored = Message.objects.visible_to(self.actor).aggregate(
            total=Count("pk"), unread=Count("pk", filter=Q(unread__gt=0)), latest=Max("at")
        )
        may_upload = self.actor.has_role(Role.SUPERUSER)
        more = {"places": places_for(self.actor), "parked": parked(self.actor).count()}
        return super().get_context_data(
            **more, stored=stored, uploads=uploads_of(self.actor)[:LISTED], may_upload=may_upload
        )

    def post(self, request: HttpRequest) -> HttpResponse:
        domain = request.POST.get("domain", "").strip()
        partial = "partial" in request.POST
        export_upload(actor=self.actor, file=export_file(request), domain=domain, partial=partial)
        messages.success(request, "Uploaded. The import goes on if you leave this page.")
        return redirect("admin:sources")
