from datetime import timedelta
from textwrap import shorten
from typing import Any

from django import forms
from django.contrib import messages
from django.db.models import Avg
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils import timezone

from harness.judge.model_judge import model_judge_get, model_judge_set, tokens_spent
from harness.models import Finding, Proposal
from harness.proposals.descriptions import description_of, worsened
from harness.proposals.findings import finding_list, improvement_seek
from harness.proposals.services import proposal_accept, proposal_get, proposal_list, proposal_reject, proposal_roll_back
from harness.setups import current_setup
from harness.track_record import scored_runs, track_record
from integrations.llm.endpoints import known_endpoints
from memory.access import Actor
from memory.console.entries import Entry, Section, Vital
from memory.console.lists import FilterForm
from memory.console.outcomes import tell
from memory.console.pages import Page
from memory.console.site import console
from memory.models import Role

LISTED = 10
LATELY = timedelta(days=7)
DECISIONS = {
    "accept": (proposal_accept, "Accepted. The change is in force."),
    "reject": (proposal_reject, "Rejected. It will not be proposed again for 30 days."),
    "roll_back": (proposal_roll_back, "Rolled back this change."),
}


def count_open(actor: Actor) -> int:
    """Not those made on an earlier set-up, which are about to be withdrawn."""
    proposals = Proposal.objects.visible_to(actor).filter(status=Proposal.Status.OPEN)
    return proposals.filter(finding__setup=current_setup(actor.workspace)).count() if proposals.exists() else 0


def health(actor: Actor) -> Vital:
    since = timezone.now() - LATELY
    drops = finding_list(actor).filter(cause=Finding.Cause.DROP, noticed_at__gt=since)
    if drop := drops.exclude(proposal__status=Proposal.Status.ACCEPTED).first():
        return Vital("warn", drop.evidence)
    mean = scored_runs(actor.workspace).filter(asked_at__gt=since).aggregate(mean=Avg("judgement__score"))["mean"]
    if mean is None:
        return Vital("unused", "No scores this week")
    return Vital("good" if mean >= 5 else "warn", f"This week's answers score {mean:.1f} of 10")


HARNESS = Entry("Harness", "tune", Section.RESEARCH, Role.OPERATOR, waiting=count_open, order=60, health=health)


class HarnessForm(FilterForm):
    accept = forms.IntegerField()
    reject = forms.IntegerField()
    roll_back = forms.IntegerField()
    endpoint = forms.CharField()
    tokens_per_day = forms.IntegerField()


def in_full(actor: Actor, proposal: Proposal) -> dict[str, Any]:
    worse = worsened(actor, proposal)
    return {
        "proposal": proposal,
        "change": description_of(actor, proposal),
        "replays": [proposal.before, proposal.after],
        "worse": worse,
        "hidden": len(proposal.difference.worse) - len(worse),
    }


@console.page
class HarnessPage(Page):
    route = "harness/"
    name = "harness"
    template_name = "harness/harness.html"
    entry = HARNESS

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        actor = self.actor
        form = FilterForm(self.request.GET, self.actor)
        proposals = proposal_list(actor)
        findings = list(finding_list(actor)[:LISTED])
        decided = proposals.exclude(status=Proposal.Status.OPEN)[form.window()]
        return super().get_context_data(
            waiting=[in_full(actor, each) for each in proposals.filter(status=Proposal.Status.OPEN)],
            findings=findings,
            is_searching=any(not each.conclusion for each in findings),
            record=track_record(actor),
            judge=model_judge_get(actor),
            judge_spent=tokens_spent(actor.workspace),
            endpoints=known_endpoints(actor),
            **form.page_context([(each, description_of(actor, each)) for each in decided]),
        )

    def post(self, request: HttpRequest) -> HttpResponse:
        typed = HarnessForm(request.POST, self.actor).chosen()
        if decision := next((name for name in DECISIONS if typed[name]), None):
            decide, told = DECISIONS[decision]
            change = description_of(self.actor, proposal := decide(actor=self.actor, proposal_id=typed[decision]))
            told = f"{told} {change.what}: from {shorten(change.before, 80)} to {shorten(change.after, 80)}."
            if decision == "accept":
                tell(request, told, undo_at=request.path, fields={"roll_back": [str(proposal.pk)]})
            else:
                messages.success(request, told)
        elif "seek" in request.POST:
            improvement_seek(actor=self.actor)
        else:
            model_judge_set(actor=self.actor, endpoint=typed["endpoint"], tokens_per_day=typed["tokens_per_day"] or 0)
            messages.success(request, "Saved.")
        return redirect("admin:harness")


@console.page
class ProposalPage(Page):
    route = "harness/<int:pk>/"
    name = "proposal"
    template_name = "harness/proposal_page.html"
    entry = HARNESS
    listed = False

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        shown = in_full(self.actor, proposal_get(self.actor, kwargs["pk"]))
        return super().get_context_data(title="Proposal", shown=shown)
