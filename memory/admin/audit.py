"""The audit log's screen, its filters and its export."""

import re
from itertools import batched
from typing import Any

from auditlog.models import LogEntry
from django import forms
from django.contrib.contenttypes.models import ContentType
from django.db.models import Q, QuerySet, TextField, Value
from django.db.models.fields.json import KT
from django.db.models.functions import Concat
from django.http import HttpRequest, HttpResponse

from memory.access import Actor, Door, any_of
from memory.audit import audit, audit_entries
from memory.console.audit_rows import COLUMNS, audit_rows
from memory.console.entries import Entry, Section
from memory.console.lists import DayField, FilterForm, download
from memory.console.names import name_rows
from memory.console.pages import Page
from memory.console.site import console
from memory.errors import InvalidInput
from memory.models import Channel, Document, Fact, Group, Person, Role
from memory.templatetags.console import door as door_name

EXPORT_BATCH = 2000


class AuditFilter(FilterForm):
    event = forms.CharField(
        label="What", max_length=100, widget=forms.SearchInput({"placeholder": "such as retention"})
    )
    person = forms.CharField(label="By or to a person", max_length=200)
    door = forms.ChoiceField(label="Through", choices=[("", "Any"), *((each.value, door_name(each)) for each in Door)])
    since = DayField(label="From")
    until = DayField()
    target = forms.CharField(max_length=100, widget=forms.HiddenInput)

    def entries(self) -> QuerySet[LogEntry]:
        if unknown := sorted(self.data.keys() - self.fields.keys()):
            raise InvalidInput(f"The audit log has no filter called “{unknown[0][:50]}”.")
        chosen = self.chosen()
        conditions = {
            "additional_data__door": chosen["door"],
            "timestamp__gte": self.start_of(chosen["since"]),
            "timestamp__lt": self.end_of(chosen["until"]),
            "object_pk": chosen["target"],
        }
        entries = audit_entries(self.actor).filter(**{name: value for name, value in conditions.items() if value})
        if chosen["event"]:
            entries = mentioning(entries, chosen["event"])
        return entries.filter(self.by_or_to(chosen["person"])) if chosen["person"] else entries

    def by_or_to(self, name: str) -> Q:
        named = Q(name__icontains=name) | Q(handle__iexact=name.removeprefix("@"))
        ids = list(Person.objects.visible_to(self.actor).filter(named).values_list("pk", flat=True))
        is_target = Q(content_type=ContentType.objects.get_for_model(Person), object_pk__in=[*map(str, ids)])
        is_named = any_of(Q(additional_data__about__contains=[pk]) for pk in ids)
        return Q(additional_data__person__in=ids) | is_target | is_named


def mentioning(entries: QuerySet[LogEntry], text: str) -> QuerySet[LogEntry]:
    """Every word must occur, whatever signs stand within it: "Slack-only" finds `slack_only`."""
    parts = (part for name in ("name", "details", "before") for part in (Value(" "), KT(f"additional_data__{name}")))
    patterns = [pattern for word in text.split() if (pattern := ".".join(re.findall(r"[^\W_]+", word)))]
    said = entries.alias(said=Concat("changes_text", *parts, output_field=TextField()))
    return said.filter(*(Q(said__iregex=pattern) for pattern in patterns)) if patterns else entries.none()


def readable_facts(actor: Actor) -> QuerySet[Fact]:
    states = [Fact.State.ACTIVE, Fact.State.FORGOTTEN, Fact.State.DISMISSED]
    return Fact.objects.within_reach_of(actor).filter(state__in=states).only("text")


name_rows(Fact, readable_facts)
name_rows(Document, Document.objects.visible_to)
name_rows(Channel, Channel.objects.visible_to)
name_rows(Person, Person.objects.visible_to, ("approvers.set", "people"))
name_rows(Group, Group.objects.visible_to, ("approvers.set", "groups"), ("integration.saved", "groups"))


@console.page
class AuditPage(Page):
    route = "audit/"
    name = "audit"
    template_name = "console/audit.html"
    entry = Entry("Audit", "receipt_long", Section.REVIEW, role=Role.AUDITOR, order=90)

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        form = AuditFilter(self.request.GET, self.actor)
        rows = audit_rows(self.actor, list(form.entries()[form.window()]))
        return super().get_context_data(**form.page_context(rows))

    def post(self, request: HttpRequest) -> HttpResponse:
        batches = batched(AuditFilter(request.GET, self.actor).entries().iterator(), EXPORT_BATCH)
        rows = ({name: row[name] for name in COLUMNS} for batch in batches for row in audit_rows(self.actor, batch))
        response = download("audit", request.POST.get("export", ""), COLUMNS, rows)
        audit(actor=self.actor, event="audit.exported", target=self.actor.workspace)
        return response
