"""Beat's schedules. An app lists its own in its `tasks` module: `SCHEDULES = {"task.name": timedelta(...)}`."""

from datetime import timedelta

from django.db import transaction
from django.db.models import QuerySet
from django_celery_beat.models import IntervalSchedule, PeriodicTask

from lore_project.apps import declared
from memory.access import Actor
from memory.audit import audit_change
from memory.errors import InvalidInput, NotFound
from memory.models import Role, Workspace
from memory.work.locks import lock_until_commit

LONGEST_PERIOD = timedelta(days=366)


@transaction.atomic
def create_missing_schedules() -> None:
    """One that exists stays as it is, so that an operator's pause or new interval outlives a restart."""
    lock_until_commit("schedules")
    known = set(PeriodicTask.objects.values_list("name", flat=True))
    for schedules in declared("tasks", "SCHEDULES"):
        for task, period in schedules.items():
            if task not in known:
                # A wake-up that waited a whole period has been overtaken by the next.
                expiry = max(60, int(period.total_seconds()))
                PeriodicTask.objects.create(name=task, task=task, interval=interval_of(period), expire_seconds=expiry)


def interval_of(period: timedelta) -> IntervalSchedule:
    wanted = {"every": int(period.total_seconds()), "period": IntervalSchedule.SECONDS}
    return IntervalSchedule.objects.filter(**wanted).first() or IntervalSchedule.objects.create(**wanted)


def keeper_role() -> Role:
    """What several workspaces share is beyond the operator of one."""
    return Role.SUPERUSER if Workspace.objects.count() > 1 else Role.OPERATOR


def schedule_list(actor: Actor) -> QuerySet[PeriodicTask]:
    actor.require_role(Role.OPERATOR)
    tasks: QuerySet[PeriodicTask] = PeriodicTask.objects.exclude(interval=None).select_related("interval")
    return tasks.order_by("name")


@transaction.atomic
def schedule_change(*, actor: Actor, name: str, period: timedelta, enabled: bool) -> PeriodicTask:
    actor.require_role(keeper_role())
    if not timedelta(seconds=1) <= period <= LONGEST_PERIOD:
        raise InvalidInput("A schedule runs from once a second to once a year.")
    if (task := PeriodicTask.objects.select_for_update().exclude(interval=None).filter(name=name).first()) is None:
        raise NotFound("There is no such schedule.")
    before = {"seconds": int(task.schedule.seconds), "enabled": task.enabled}
    task.interval = interval_of(period)
    task.enabled = enabled
    task.save()
    after = {"seconds": task.interval.every, "enabled": enabled}
    audit_change(actor=actor, event="schedule.changed", target=task, before=before, after=after, name=name)
    return task
