from typing import Any

from django.contrib import messages
from django.db.models import Count, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from memory.access import Actor
from memory.console.entries import Entry, Section
from memory.console.lists import FilterForm
from memory.console.pages import Page
from memory.console.site import console
from memory.errors import NotFound
from memory.models import Job, Role
from memory.work.jobs import job_retry


def parked(actor: Actor) -> QuerySet[Job]:
    return Job.objects.filter(workspace=actor.workspace, status=Job.Status.PARKED).order_by("-pk")


@console.page
class JobsPage(Page):
    """A job's key and payload stay out of sight: they may name a private channel."""

    route = "jobs/"
    name = "jobs"
    template_name = "console/jobs.html"
    entry = Entry("Failed work", "report", Section.REVIEW, Role.OPERATOR, lambda actor: parked(actor).count(), order=80)

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        form = FilterForm(self.request.GET, self.actor)
        pending = Job.objects.filter(workspace=self.actor.workspace, status=Job.Status.PENDING)
        return super().get_context_data(
            pending=pending.values("kind").annotate(count=Count("pk")).order_by("kind"),
            **form.page_context(list(parked(self.actor)[form.window()])),
        )

    def post(self, request: HttpRequest) -> HttpResponse:
        ids = [
            pk for pk in parked(self.actor).values_list("pk", flat=True) if request.POST.get("job") in ("all", str(pk))
        ]
        if not ids:
            raise NotFound("There is no such parked job.")
        for pk in ids:
            job_retry(actor=self.actor, job_id=pk)
        messages.success(request, f"Queued again: {len(ids)}.")
        return redirect("admin:jobs")
