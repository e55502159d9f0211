from typing import Any

from django import forms
from django.contrib import messages
from django.db import transaction
from django.db.models import Avg, Count, F, Q, Sum
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils import timezone

from integrations.llm import endpoints
from integrations.llm.limits import BUDGET_WINDOW, cooldown_seconds, spent_today
from integrations.llm.models import Call, Endpoint
from integrations.llm.probe import probe
from integrations.secrets import MASK
from memory.access import Actor
from memory.capture.recapture import capturable_messages, coverage, estimate_for, messages_recapture
from memory.console.editors import Editor, name_field
from memory.console.entries import Entry, Section, Vital
from memory.console.forms import confirm
from memory.console.names import name_rows
from memory.console.pages import Page
from memory.console.site import console
from memory.errors import NotFound
from memory.models import Role
from memory.pipeline import schedule_catch_up
from memory.text.numbers import count_with_noun
from research.models.agents import Agent, operated_by

LATEST_FAILURES = 5


def model_in_use(actor: Actor) -> Vital:
    if (endpoint := endpoints.default_endpoint(actor.workspace)) is None:
        return Vital("unused", "None in use")
    return Vital("bad", f"{endpoint.label} is failing") if cooldown_seconds(endpoint) else Vital("good", endpoint.label)


MODELS = Entry("Models", "memory", Section.RESEARCH, Role.OPERATOR, order=30, health=model_in_use)
name_rows(Endpoint, lambda actor: Endpoint.objects.filter(operated_by(actor)), ("agent.saved", "endpoint"))


@transaction.atomic
def read_stored_messages(request: HttpRequest, actor: Actor) -> None:
    """Have the model read those that it has not, once the person has seen what that costs."""
    actor.require_role(Role.SUPERUSER)
    unseen = capturable_messages(actor.workspace, None, None).filter(reading=None)
    if (estimate := estimate_for(actor.workspace, unseen)) and estimate.tokens:
        confirm(
            request,
            f"Have the model read the {count_with_noun(unseen.count(), 'stored message')} for facts? {estimate}",
        )
        messages_recapture(actor=actor, messages=unseen)
        schedule_catch_up(actor.workspace)
        messages.success(request, "The model is reading the stored messages, within its daily budget.")


@console.page
class ModelsPage(Page):
    route = "models/"
    name = "models"
    template_name = "console/models.html"
    entry = MODELS

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        calls = Call.objects.filter(workspace=self.actor.workspace, at__gt=timezone.now() - BUDGET_WINDOW)
        usage = calls.values("model", "purpose").annotate(
            calls=Count("pk"),
            failed=Count("pk", filter=~Q(outcome=Call.Outcome.ANSWERED)),
            tokens=Sum(F("input_tokens") + F("output_tokens")),
            dollars=Sum("cost"),
            mean_ms=Avg("ms"),
        )
        limits = self.actor.workspace.policy
        return super().get_context_data(
            rows=[(each, cooldown_seconds(each)) for each in endpoints.known_endpoints(self.actor)],
            in_use=getattr(endpoints.default_endpoint(self.actor.workspace), "name", None),
            usage=usage.order_by("model", "purpose"),
            failures=calls.exclude(error="").order_by("-at")[:LATEST_FAILURES],
            spent=spent_today(self.actor.workspace),
            budget=(limits.tokens_per_day, limits.dollars_per_day),
            coverage=coverage(self.actor.workspace),
            may_edit=self.actor.has_role(Role.SUPERUSER),
        )

    def post(self, request: HttpRequest) -> HttpResponse:
        if "recapture" in request.POST:
            read_stored_messages(request, self.actor)
            return redirect("admin:models")
        endpoint = next(
            (each for each in endpoints.known_endpoints(self.actor) if each.name == request.POST.get("test")), None
        )
        if endpoint is None:
            raise NotFound("There is no such model endpoint.")
        found = probe(endpoint)
        (messages.success if found.ok else messages.warning if found.is_usable else messages.error)(
            request, found.output
        )
        return redirect("admin:models")


def with_key(values: dict[str, Any]) -> dict[str, Any]:
    key = values.pop("key")
    clears = values.pop("clears_key", False)
    return values | {"api_key": key or ("" if clears else MASK)}


@console.page
class EndpointPage(Editor):
    route = "models/<int:pk>/"
    name = "model"
    back = "models"
    noun = "endpoint"
    entry = Entry("Model endpoint", MODELS.icon, MODELS.section, Role.SUPERUSER)
    test_hint = "Tries a schema, a tool and a full-sized prompt, with none of the workspace's text. Nothing is saved."
    test_asks = False

    def fields(self) -> dict[str, forms.Field]:
        own = forms.fields_for_model(Endpoint, endpoints.FIELDS, labels={"reads_private": "May read private text"})
        key = forms.CharField(
            label="API key",
            required=False,
            max_length=1000,
            widget=forms.PasswordInput({"autocomplete": "off"}),
            help_text="Stored encrypted, and never shown. Leave it empty to keep the stored one.",
        )
        address = {name: own.pop(name) for name in ("name", "provider", "base_url", "model")}
        clearing = {"clears_key": forms.BooleanField(label="Clear the stored key", required=False)}
        has_key = self.stored(self.kwargs["pk"]).get("api_key")
        return address | {"name": name_field(), "key": key} | (clearing if has_key else {}) | own

    def stored(self, pk: int) -> dict[str, Any]:
        return vars(endpoints.endpoint_get(self.actor, pk)) if pk else {}

    def save(self, pk: int, values: dict[str, Any]) -> None:
        endpoints.endpoint_save(actor=self.actor, endpoint_id=pk, **with_key(values))

    def loss_on_delete(self, pk: int) -> str:
        agents = ", ".join(Agent.objects.visible_to(self.actor).filter(endpoint=pk).values_list("name", flat=True))
        losses = {
            f"These agents run on it, and will move to the default model: {agents}.": agents,
            "It is the default, so answers will come without it.": self.stored(pk)["is_default"],
            "Its stored key goes with it.": self.stored(pk)["api_key"],
        }
        return " ".join(filter(losses.get, losses))

    def remove(self, pk: int) -> None:
        endpoints.endpoint_delete(actor=self.actor, endpoint_id=pk)

    def test(self, pk: int, values: dict[str, Any], question: str) -> dict[str, Any]:
        found = probe(endpoints.endpoint_draft(actor=self.actor, endpoint_id=pk, **with_key(values)))
        return {"probe": {"ok": found.ok, "output": "\n".join(found.passed), "notices": found.faults}}
