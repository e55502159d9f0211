from typing import Any

from django import forms

from integrations.mcp import services
from integrations.mcp.models import Integration
from integrations.mcp.probe import probe
from memory.access import Actor
from memory.console.editors import Editor, several
from memory.console.entries import Entry, Section, Vital
from memory.console.names import name_rows
from memory.console.pages import Page
from memory.console.site import console
from memory.errors import InvalidInput
from memory.models import Group, Role

KEPT = "Stored encrypted. *** keeps a stored value, unless the destination has changed."
SEPARATORS = {"headers": ": ", "environment": "="}


def integrations_in_use(actor: Actor) -> Vital:
    failures = list(
        Integration.objects.filter(workspace=actor.workspace, is_enabled=True).values_list("name", "failure")
    )
    if broken := [name for name, failure in failures if failure]:
        return Vital("bad", f"Failing: {', '.join(broken)}")
    return Vital("good", f"{len(failures)} in use") if failures else Vital("unused", "None in use")


INTEGRATIONS = Entry("Integrations", "cable", Section.RESEARCH, Role.OPERATOR, order=34, health=integrations_in_use)
name_rows(Integration, Integration.objects.visible_to)


@console.page
class IntegrationsPage(Page):
    route = "integrations/"
    name = "integrations"
    template_name = "console/integrations.html"
    entry = INTEGRATIONS

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(integrations=services.integration_list(self.actor))


def lines(hint: str) -> forms.Field:
    widget = forms.Textarea({"rows": 2, "spellcheck": "false", "autocomplete": "off"})
    return forms.CharField(required=False, widget=widget, help_text=hint)


def pairs_in(text: str, kind: str) -> dict[str, str]:
    separator = SEPARATORS[kind].strip()
    pairs = [line.partition(separator) for line in text.splitlines() if line.strip()]
    if not all(found for _, found, _ in pairs):
        raise InvalidInput(f"{kind.capitalize()}: write each line as NAME{SEPARATORS[kind]}value.")
    return {name.strip(): value.strip() for name, _, value in pairs}


@console.page
class IntegrationPage(Editor):
    route = "integrations/<int:pk>/"
    name = "integration"
    entry = INTEGRATIONS
    back = "integrations"
    noun = "integration"
    test_hint = "Lists the server's tools and, if this one is marked read-only, calls it. Nothing is saved."

    def fields(self) -> dict[str, forms.Field]:
        own = forms.fields_for_model(
            Integration, services.FIELDS, widgets={"fixed_arguments": forms.Textarea({"rows": 2})}
        )
        groups = Group.objects.visible_to(self.actor).values_list("pk", "name")
        connection = {name: own.pop(name) for name in ("name", "description", "transport", "url", "command")}
        return connection | {
            "headers": lines(f"A line each, as Authorization: Bearer TOKEN. {KEPT}"),
            "arguments": lines("A line each."),
            "environment": lines(f"A line each, as NAME=value. The program gets nothing else. {KEPT}"),
            **{name: field for name, field in own.items() if name != "arguments"},
            "group_ids": several("Groups that may use it", groups, hint="With none, every full member may."),
        }

    def stored(self, pk: int) -> dict[str, Any]:
        if not pk:
            return {"fixed_arguments": {}}
        row = services.integration_get(self.actor, pk)
        kind = "environment" if row.is_stdio else "headers"
        return vars(row) | {
            kind: "\n".join(map(SEPARATORS[kind].join, services.masked_secrets(row).items())),
            "arguments": "\n".join(row.arguments),
            "group_ids": [each.pk for each in row.groups.all()],
        }

    def parsed(self, values: dict[str, Any]) -> dict[str, Any]:
        secrets = {kind: pairs_in(values[kind], kind) for kind in SEPARATORS}
        return (
            values
            | secrets
            | {"arguments": values["arguments"].splitlines(), "fixed_arguments": values["fixed_arguments"] or {}}
        )

    def save(self, pk: int, values: dict[str, Any]) -> None:
        services.integration_save(actor=self.actor, integration_id=pk, **self.parsed(values))

    def loss_on_save(self, pk: int, values: dict[str, Any]) -> str:
        stored = services.masked_secrets(services.integration_get(self.actor, pk)) if pk else {}
        kept = self.parsed(values)["environment" if values["transport"] == "stdio" else "headers"]
        lost = ", ".join(sorted(stored.keys() - kept.keys()))
        return lost and f"This deletes the stored secret of {lost}."

    def loss_on_delete(self, pk: int) -> str:
        return "Its stored secrets go with it, and agents can no longer call it."

    def remove(self, pk: int) -> None:
        services.integration_delete(actor=self.actor, integration_id=pk)

    def test(self, pk: int, values: dict[str, Any], question: str) -> dict[str, Any]:
        return {"probe": probe(self.actor, services.integration_draft(self.actor, pk, **self.parsed(values)), question)}
