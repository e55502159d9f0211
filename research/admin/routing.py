from typing import Any

from django import forms

from memory.console.editors import Editor, channel_field
from memory.console.entries import Entry, Section
from memory.console.lists import FilterForm
from memory.console.names import name_rows
from memory.console.pages import Page
from memory.console.site import console
from memory.errors import InvalidInput, NotFound
from memory.models import Role
from research.agents import services
from research.models import Routing
from research.preview import destination_of

ROUTING = Entry("Routing", "alt_route", Section.RESEARCH, Role.OPERATOR, order=33)
name_rows(Routing, lambda actor: Routing.objects.visible_to(actor).select_related("channel"))


@console.page
class RoutingPage(Page):
    route = "routing/"
    name = "routing"
    template_name = "console/routing.html"
    entry = ROUTING

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        form = FilterForm(self.request.GET, self.actor)
        form.fields["question"] = forms.CharField(required=False)
        form.fields["channel"] = channel_field(self.actor, "In private")
        chosen = form.chosen()
        destination = destination_of(self.actor, chosen["question"], chosen["channel"]) if chosen["question"] else None
        return super().get_context_data(routings=services.routing_list(self.actor), form=form, destination=destination)


@console.page
class RoutePage(Editor):
    route = "routing/<int:pk>/"
    name = "route"
    entry = ROUTING
    back = "routing"
    noun = "route"

    def row(self, pk: int) -> Routing:
        if routing := services.routing_list(self.actor).filter(pk=pk).first():
            return routing
        raise NotFound("There is no such routing.")

    def fields(self) -> dict[str, forms.Field]:
        choices = [
            ("", "Lore alone, with no agent"),
            ("Teams", [(f"team_id:{each.pk}", each.name) for each in services.team_list(self.actor)]),
            ("Agents", [(f"agent_id:{each.pk}", each.name) for each in services.agent_list(self.actor)]),
        ]
        return {
            "channel_id": channel_field(self.actor, "The workspace's default", disabled=bool(self.kwargs["pk"])),
            "answerer": forms.ChoiceField(label="Answered by", choices=choices, required=False),
            "every_question": forms.BooleanField(required=False, help_text="Otherwise only the complex ones."),
        }

    def stored(self, pk: int) -> dict[str, Any]:
        stored = vars(self.row(pk)) if pk else {}
        return stored | {
            "answerer": next((f"{key}:{stored[key]}" for key in ("team_id", "agent_id") if stored.get(key)), "")
        }

    def save(self, pk: int, values: dict[str, Any]) -> None:
        key, _, answerer = values.pop("answerer").partition(":")
        values |= {key: int(answerer)} if key else {}
        services.routing_set(actor=self.actor, **values)

    def loss_on_save(self, pk: int, values: dict[str, Any]) -> str:
        if pk or not (routing := services.routing_list(self.actor).filter(channel=values["channel_id"]).first()):
            return ""
        return f"{routing} is routed to {routing.team or routing.agent or 'Lore alone'} already. This replaces that."

    def loss_on_delete(self, pk: int) -> str:
        return f"{self.row(pk)} will follow the workspace's default."

    def remove(self, pk: int) -> None:
        if (channel_id := self.row(pk).channel_id) is None:
            raise InvalidInput("The workspace's default can be changed, and not deleted.")
        services.routing_clear(actor=self.actor, channel_id=channel_id)
