"""The audit log. Entries hold ids, so names are looked up as they are shown, through the access filter."""

from collections.abc import Sequence
from itertools import batched
from typing import Any

from auditlog.models import LogEntry
from django import forms
from django.contrib.contenttypes.models import ContentType
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse

from memory.access import Actor, Door
from memory.audit import audit, audit_entries
from memory.console.entries import Entry, Section
from memory.console.lists import DayField, FilterForm, download
from memory.console.names import REFERRING, name_rows, rows_named
from memory.console.pages import Page
from memory.console.site import console
from memory.models import Channel, Document, Fact, Group, Person, Role
from memory.templatetags.console import door as door_name

COLUMNS = ["at", "person", "door", "event", "kind", "id", "details"]
EXPORT_BATCH = 2000


class AuditFilter(FilterForm):
    event = forms.CharField(max_length=100, widget=forms.SearchInput({"placeholder": "such as forgotten"}))
    person = forms.CharField(max_length=200)
    door = forms.ChoiceField(label="Through", choices=[("", "Any"), *((each.value, door_name(each)) for each in Door)])
    since = DayField(label="From")
    until = DayField()
    target = forms.CharField(max_length=100, widget=forms.HiddenInput)

    def entries(self) -> QuerySet[LogEntry]:
        chosen = self.chosen()
        conditions = {
            "changes_text__iregex": ".".join(
                filter(str.isalnum, chosen["event"].replace(".", " ").replace("_", " ").split())
            ),
            "additional_data__door": chosen["door"],
            "timestamp__gte": self.start_of(chosen["since"]),
            "timestamp__lt": self.end_of(chosen["until"]),
            "object_pk": chosen["target"],
        }
        entries = audit_entries(self.actor).filter(**{name: value for name, value in conditions.items() if value})
        if name := chosen["person"].removeprefix("@"):
            people = Person.objects.visible_to(self.actor).filter(Q(name__icontains=name) | Q(handle__iexact=name))
            entries = entries.filter(additional_data__person__in=list(people.values_list("pk", flat=True)))
        return entries


def described(actor: Actor, entries: Sequence[LogEntry]) -> list[dict[str, Any]]:
    people = Person.objects.visible_to(actor).in_bulk({entry.additional_data["person"] for entry in entries} - {None})
    return [
        {
            "at": entry.timestamp.isoformat(),
            "person": who(entry, people),
            "door": entry.additional_data["door"],
            "event": entry.additional_data["event"],
            "kind": ContentType.objects.get_for_id(entry.content_type_id).name,
            "id": entry.object_pk,
            "details": "; ".join(
                f"{name.replace('_', ' ')}: {', '.join(map(str, values))}" for name, _, values in details_of(entry)
            ),
        }
        for entry in entries
    ]


def who(entry: LogEntry, people: dict[int, Person]) -> str:
    if (person := entry.additional_data["person"]) is None:
        return "Command line" if entry.additional_data["door"] == Door.CLI else "Lore"
    return people[person].name if person in people else "Someone"


def readable_facts(actor: Actor) -> QuerySet[Fact]:
    return Fact.objects.within_reach_of(actor).filter(state__in=[Fact.State.ACTIVE, Fact.State.FORGOTTEN]).only("text")


name_rows(Fact, readable_facts)
name_rows(Document, Document.objects.visible_to)
name_rows(Channel, Channel.objects.visible_to)
name_rows(Person, Person.objects.visible_to, ("approvers.set", "people"))
name_rows(Group, Group.objects.visible_to, ("approvers.set", "groups"), ("integration.saved", "groups"))


def details_of(entry: LogEntry) -> list[tuple[str, str | None, list[Any]]]:
    """Each with its name, the kind of row that it refers to if any, and its values."""
    return [
        (name, REFERRING.get((entry.additional_data["event"], name)), value if isinstance(value, list) else [value])
        for name, value in entry.additional_data["details"].items()
        if value not in (None, "", []) and name != "amends"
    ]


def with_names(actor: Actor, entries: Sequence[LogEntry]) -> list[dict[str, Any]]:
    """For the screen: the row that each entry is about, and names for the ids that an export keeps."""
    rows, details = described(actor, entries), [details_of(entry) for entry in entries]
    referred = [(kind, str(pk)) for each in details for _, kind, values in each if kind for pk in values]
    named = rows_named(actor, [*((row["kind"], row["id"]) for row in rows), *referred])

    def shown(kind: str | None, value: Any) -> str:
        if kind:
            return str(named.get((kind, str(value)), "(deleted or hidden)"))
        if isinstance(value, bool):
            return "yes" if value else "no"
        return str(value).removesuffix(".0") if isinstance(value, float) else str(value)

    def line(name: str, kind: str | None, values: list[Any]) -> str:
        label = name.removeprefix("is_").replace("_", " ").capitalize()
        return f"{label}: {', '.join(shown(kind, value) for value in values)}"

    return [
        row | {"target": named.get((row["kind"], row["id"])), "details": " · ".join(line(*one) for one in each)}
        for row, each in zip(rows, details, strict=True)
    ]


@console.page
class AuditPage(Page):
    route, name, template_name = "audit/", "audit", "console/audit.html"
    entry = Entry("Audit", "receipt_long", Section.REVIEW, role=Role.AUDITOR, order=90)

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        form = AuditFilter(self.request.GET, self.actor)
        rows = with_names(self.actor, list(form.entries()[form.window()]))
        return super().get_context_data(**form.page_context(rows))

    def post(self, request: HttpRequest) -> HttpResponse:
        batches = batched(AuditFilter(request.GET, self.actor).entries().iterator(), EXPORT_BATCH)
        rows = (row for batch in batches for row in described(self.actor, batch))
        response = download("audit", request.POST.get("export", ""), COLUMNS, rows)
        audit(actor=self.actor, event="audit.exported", target=self.actor.workspace)
        return response
