"""Follows, nudges, reminders and Home keep up with memory. Each receiver runs in the change's transaction."""

from collections.abc import Collection
from typing import Any
from uuid import UUID

from django.dispatch import receiver

from memory.models import Fact, Person, Workspace
from memory.signals import changed, erasing, retiring
from memory.work.jobs import job_add
from slackbot.models import Follow, Gap, Home, Lead, Nudge, Reminder
from slackbot.outreach.nudges import note_commitments
from slackbot.outreach.replacements import schedule_replacements


def schedule_home(person: Person) -> None:
    job_add(workspace=person.workspace, kind="slack.home", key=str(person.pk), urgent=True, again=True)


def schedule_updates(workspace: Workspace, fact_ids: Collection[UUID]) -> None:
    for home in Home.objects.filter(facts__in=fact_ids).select_related("person__workspace").distinct().order_by("pk"):
        schedule_home(home.person)
    job_add(workspace=workspace, kind="slack.follow_up", again=True)


@receiver(changed)
def follow_changes(*, workspace: Workspace, fact_ids: Collection[UUID], **_: Any) -> None:
    if workspace.is_connected:
        note_commitments(fact_ids)
        schedule_replacements(workspace, fact_ids)
        schedule_updates(workspace, fact_ids)


@receiver(erasing)
def follow_erasure(
    *, message_ids: Collection[int], fact_ids: Collection[UUID], is_reworded: bool = False, **_: Any
) -> None:
    Lead.objects.filter(message__in=message_ids).delete()
    if fact := Fact.objects.filter(pk__in=fact_ids, workspace__is_connected=True).first():
        if not is_reworded:
            Nudge.objects.filter(fact__in=fact_ids).delete()
            Gap.objects.filter(answer__in=fact_ids).update(answer=None)
        schedule_updates(fact.workspace, fact_ids)


@receiver(retiring)
def relied_on(*, fact_ids: Collection[UUID], **_: Any) -> list[UUID]:
    """The facts that someone follows, or has tied a reminder to."""
    rows = (model.facts.through.objects.filter(fact__in=fact_ids) for model in (Follow, Reminder))
    return [pk for each in rows for pk in each.values_list("fact", flat=True)]
