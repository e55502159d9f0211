"""Channels, people and groups. What comes from Slack is read-only here."""

from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import Count, OuterRef, Prefetch, QuerySet, Subquery
from django.http import HttpRequest
from django.urls import reverse
from django.utils.html import format_html
from unfold.widgets import UnfoldAdminCheckboxSelectMultipleWidget

from memory.access import Actor
from memory.console.entries import Entry, Section
from memory.console.models import ConsoleAdmin
from memory.console.session import actor_of
from memory.console.site import console
from memory.models import Channel, Group, Person, Role, TermCount
from memory.models.documents import LIBRARY
from memory.text.numbers import count_with_noun
from memory.workspaces.channels import channel_configure
from memory.workspaces.groups import facts_of, group_delete, group_save
from memory.workspaces.people import person_set_roles

MAX_NAMES = 200
ROLE_POWERS = {
    Role.REVIEWER: "corrects, forgets, restores and settles",
    Role.AUDITOR: "reads the audit log and forgotten facts",
    Role.OPERATOR: "changes roles, groups and settings",
    Role.SUPERUSER: "also imports exports, and sets model endpoints and commands",
}


def name_list(names: list[str]) -> str:
    more = f" and {len(names) - MAX_NAMES:,} more" if names[MAX_NAMES:] else ""
    return ", ".join(sorted(names)[:MAX_NAMES]) + more or "None"


@admin.register(Channel, site=console)
class ChannelAdmin(ConsoleAdmin):
    entry = Entry("Channels", "tag", Section.WORKSPACE, order=10)
    editor_role = Role.OPERATOR
    empty_text = "The channels that you may read appear here, once an export is imported or Slack is connected."
    list_display = ["title", "audience", "member_count", "message_count", "facts", "capture", "reach"]
    list_filter = ["is_private", "is_archived", "captures", "slack_only"]
    search_fields = ["name"]
    ordering = ["name"]
    fields = ["title", "audience", "member_names", "captures", "slack_only"]
    readonly_fields = ["title", "audience", "member_names"]

    def rows(self, actor: Actor) -> QuerySet[Channel]:
        stored = TermCount.objects.filter(channel=OuterRef("pk"), term="").values("count")
        return Channel.objects.visible_to(actor).annotate(people=Count("members"), stored=Subquery(stored))

    @admin.display(description="Channel", ordering="name")
    def title(self, channel: Channel) -> str:
        return str(channel)

    @admin.display(description="Audience", ordering="is_private")
    def audience(self, channel: Channel) -> str:
        notes = {
            "shared": channel.is_shared,
            "archived": channel.is_archived,
            "uploaded documents": channel.slack_id == LIBRARY,
        }
        return ", ".join(["Private" if channel.is_private else "Public", *filter(notes.get, notes)])

    @admin.display(description="Members", ordering="people")
    def member_count(self, channel: Any) -> str:
        return f"{channel.people:,}"

    @admin.display(description="Messages", ordering="stored")
    def message_count(self, channel: Any) -> str:
        return f"{channel.stored or 0:,}"

    @admin.display(description="Capture", ordering="captures")
    def capture(self, channel: Channel) -> str:
        return "On" if channel.captures else "Off"

    @admin.display(description="Slack only", ordering="slack_only")
    def reach(self, channel: Channel) -> str:
        return "Yes" if channel.slack_only else "No"

    def facts(self, channel: Channel) -> str:
        url = reverse("admin:memory_fact_changelist", query={"channel": channel.pk})
        return format_html('<a class="text-primary-600 dark:text-primary-500" href="{}">Show</a>', url)

    @admin.display(description="Members")
    def member_names(self, channel: Channel) -> str:
        return name_list(list(channel.members.values_list("name", flat=True)))

    def save_model(self, request: HttpRequest, obj: Channel, form: Any, change: bool) -> None:
        channel_configure(actor=actor_of(request), channel_id=obj.pk, slack_only=obj.slack_only, captures=obj.captures)


class RolesForm(forms.ModelForm):  # type: ignore[type-arg]
    roles = forms.MultipleChoiceField(
        choices=[(role.value, f"{role.label}: {powers}") for role, powers in ROLE_POWERS.items()],
        required=False,
        widget=UnfoldAdminCheckboxSelectMultipleWidget,
        help_text="No role opens a private channel.",
    )


class RoleFilter(admin.SimpleListFilter):
    title = parameter_name = "role"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, Any]]:
        return Role.choices

    def queryset(self, request: HttpRequest, queryset: QuerySet[Person]) -> QuerySet[Person]:
        return queryset.filter(roles__contains=[self.value()]) if self.value() else queryset


@admin.register(Person, site=console)
class PersonAdmin(ConsoleAdmin):
    entry = Entry("People", "person", Section.WORKSPACE, order=20)
    editor_role = Role.OPERATOR
    form = RolesForm
    list_display = ["name", "handle", "title", "standing", "role_names"]
    list_filter = [RoleFilter, "is_active", "is_guest", "is_bot"]
    search_fields = ["name", "handle", "display_name"]
    ordering = ["name"]
    readonly_fields = ["name", "handle", "title", "standing", "time_zone", "channel_names", "group_names"]
    fields = [*readonly_fields, "roles"]

    def get_object(self, request: HttpRequest, object_id: str, from_field: str | None = None) -> Any:
        person = super().get_object(request, object_id, from_field)
        person.shown_channels = Channel.objects.visible_to(actor_of(request)).filter(members=person)
        person.shown_groups = Group.objects.visible_to(actor_of(request)).filter(members=person)
        return person

    @admin.display(description="Status")
    def standing(self, person: Person) -> str:
        kinds = {"Deactivated": not person.is_active, "Bot": person.is_bot, "Guest": person.is_guest}
        return next(filter(kinds.get, kinds), "Outside the workspace" if person.is_outsider else "Member")

    @admin.display(description="Roles")
    def role_names(self, person: Person) -> str:
        return ", ".join(person.roles)

    @admin.display(description="Channels")
    def channel_names(self, person: Any) -> str:
        return name_list([str(channel) for channel in person.shown_channels])

    @admin.display(description="Groups")
    def group_names(self, person: Any) -> str:
        return name_list([group.name for group in person.shown_groups])

    def save_model(self, request: HttpRequest, obj: Person, form: Any, change: bool) -> None:
        person_set_roles(actor=actor_of(request), person_id=obj.pk, roles=obj.roles)


@admin.register(Group, site=console)
class GroupAdmin(ConsoleAdmin):
    entry = Entry("Groups", "group", Section.WORKSPACE, order=21)
    editor_role = Role.OPERATOR
    can_add = True
    can_delete = True
    empty_text = "A group is people who share facts that nobody else sees. An operator can add one."
    list_display = ["name", "member_names"]
    search_fields = ["name"]
    ordering = ["name"]
    fields = ["name", "members"]
    autocomplete_fields = ["members"]

    def rows(self, actor: Actor) -> QuerySet[Group]:
        return Group.objects.visible_to(actor).prefetch_related(Prefetch("members", Person.objects.visible_to(actor)))

    @admin.display(description="Members")
    def member_names(self, group: Group) -> str:
        return name_list([person.name for person in group.members.all()])

    def save_model(self, request: HttpRequest, obj: Group, form: Any, change: bool) -> None:
        members = [person.pk for person in form.cleaned_data["members"]]
        obj.pk = group_save(actor=actor_of(request), name=obj.name, member_ids=members, group_id=obj.pk).pk

    def loss_on_delete(self, obj: Group) -> str:
        held = count_with_noun(facts_of(obj).count(), "fact")
        return (
            f"What only its members can read is erased with it: {held}, guidance included. Its members lose any "
            "integration, and any right to approve, that they had through it."
        )

    def delete_model(self, request: HttpRequest, obj: Group) -> None:
        group_delete(actor=actor_of(request), group_id=obj.pk, erase=True)
