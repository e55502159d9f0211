from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from approvals import approvers
from approvals.display import Shown, summary_of
from approvals.gate import approval_decide, approval_get, approval_list
from approvals.models import Approval, ApproverRule
from memory.access import Actor
from memory.console.editors import Editor, channel_field, several
from memory.console.entries import Entry, Section
from memory.console.lists import FilterForm
from memory.console.names import name_rows
from memory.console.pages import Page
from memory.console.site import console
from memory.errors import InvalidInput, NotFound
from memory.models import Group, Person, Role

MAX_CARDS = 3


def to_decide(actor: Actor) -> list[UUID]:
    """The ids of what `gate.waiting_for` returns, with fewer queries, as every page counts them.

    Requests that fall under the same rule get the same answer, so only one example of each is checked.
    """
    pending = Approval.objects.open().filter(workspace=actor.workspace)
    if not pending.exists():
        return []
    ruled = set(ApproverRule.objects.filter(workspace=actor.workspace).values_list("channel", flat=True))
    rows = approval_list(actor).filter(pk__in=pending).values_list("pk", "channel", "channel__is_private", "asker")
    cases = {
        pk: (channel if is_private or channel in ruled else None, asker == actor.require_person().pk)
        for pk, channel, is_private, asker in rows
    }
    examples = pending.filter(pk__in={case: pk for pk, case in cases.items()}.values())
    allowed = {
        cases[each.pk]
        for each in examples.select_related("workspace", "channel")
        if approvers.may_approve(actor.person, each)
    }
    return [pk for pk, case in cases.items() if case in allowed]


APPROVALS = Entry(
    "Approvals",
    "approval",
    Section.REVIEW,
    waiting=lambda actor: len(to_decide(actor)),
    order=0,
    progress=lambda actor: list(approval_list(actor).values_list("pk", "status")[:20]),
)
name_rows(Approval, Approval.objects.visible_to)


@console.page
class ApprovalsPage(Page):
    route = "approvals/"
    name = "approvals"
    template_name = "console/approvals.html"
    entry = APPROVALS

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        form = FilterForm(self.request.GET, self.actor)
        waiting = to_decide(self.actor)
        approvals = approval_list(self.actor)
        oldest = waiting[-MAX_CARDS:]
        return super().get_context_data(
            waiting=[Shown.to(self.actor, each) for each in approvals.filter(pk__in=oldest).reverse()],
            more=len(waiting) - len(oldest),
            rules=approvers.rule_list(self.actor) if self.actor.has_role(Role.OPERATOR) else [],
            **form.page_context(list(approvals.exclude(pk__in=oldest)[form.window()])),
        )


@console.page
class ApprovalPage(Page):
    route = "approvals/<uuid:pk>/"
    name = "approval"
    template_name = "console/approval.html"
    entry = APPROVALS
    listed = False

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(
            shown=Shown.to(self.actor, approval_get(self.actor, kwargs["pk"])), title="Request"
        )

    def post(self, request: HttpRequest, pk: UUID) -> HttpResponse:
        if (choice := request.POST.get("choice")) not in ("approve", "reject"):
            raise InvalidInput("Approve it or reject it.")
        approval, is_decided = approval_decide(actor=self.actor, approval_id=pk, approve=choice == "approve")
        if not is_decided:
            messages.warning(request, f"Your click changed nothing. {summary_of(approval)}")
        return redirect("admin:approval", pk)


@console.page
class ApproversPage(Editor):
    route = "approvals/approvers/<int:pk>/"
    name = "approvers"
    back = "approvals"
    noun = "approvers"
    entry = Entry("Approvers", APPROVALS.icon, APPROVALS.section, Role.OPERATOR)

    def row(self, pk: int) -> ApproverRule:
        if rule := next((each for each in approvers.rule_list(self.actor) if each.pk == pk), None):
            return rule
        raise NotFound("There is no such rule.")

    def fields(self) -> dict[str, forms.Field]:
        people = Person.objects.visible_to(self.actor).filter(
            is_active=True, is_bot=False, is_guest=False, is_outsider=False
        )
        return {
            "channel_id": channel_field(self.actor, "The workspace's default", disabled=bool(self.kwargs["pk"])),
            "operators": forms.BooleanField(label="Every operator", required=False),
            "group_ids": several("Groups", Group.objects.visible_to(self.actor).values_list("pk", "name")),
            "person_ids": several("People", people.order_by("name").values_list("pk", "name")),
            "allows_own": forms.BooleanField(label="Approvers may approve their own requests", required=False),
        }

    def stored(self, pk: int) -> dict[str, Any]:
        if not pk:
            return {}
        rule = self.row(pk)
        return vars(rule) | {
            "person_ids": [each.pk for each in rule.people.all()],
            "group_ids": [each.pk for each in rule.groups.all()],
        }

    def save(self, pk: int, values: dict[str, Any]) -> None:
        approvers.rule_set(actor=self.actor, **values)

    def loss_on_save(self, pk: int, values: dict[str, Any]) -> str:
        rules = [] if pk else approvers.rule_list(self.actor)
        if rule := next((each for each in rules if each.channel_id == values["channel_id"]), None):
            named = ["every operator"] if rule.operators else []
            named += map(str, [*rule.groups.all(), *rule.people.all()])
            return f"{rule} has approvers already: {', '.join(named) or 'nobody'}. These replace them."
        return ""

    def remove(self, pk: int) -> None:
        if (channel_id := self.row(pk).channel_id) is None:
            raise InvalidInput("The workspace's default can be changed, and not deleted.")
        approvers.rule_clear(actor=self.actor, channel_id=channel_id)
