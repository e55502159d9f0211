"""REST routes for the settings that span apps."""

from datetime import timedelta
from typing import Any, Self

from django.http import HttpRequest
from django_celery_beat.models import PeriodicTask
from ninja import Query, Router
from pydantic import BaseModel, Field, create_model

from lore_project.monitoring.usage import usage_of
from lore_project.serving.schedules import LONGEST_PERIOD, schedule_change, schedule_list
from memory.models import Role
from memory.models.policy import Policy
from memory.rest.actors import reader, writer
from memory.rest.fields import Body
from memory.rest.pagination import Page, Paging
from memory.screening.redact import clean
from memory.workspaces.settings import policy_change

router = Router(tags=["Workspace"])
ROUTERS = [router]

optional: dict[str, Any] = {name: (kind | None, None) for name, kind in Policy.__annotations__.items()}
PolicyChange = create_model("PolicyChange", __base__=Body, **optional)


class ScheduleIn(Body):
    seconds: int = Field(ge=1, le=int(LONGEST_PERIOD.total_seconds()))
    enabled: bool


class ScheduleOut(BaseModel):
    name: str
    seconds: int
    enabled: bool

    @classmethod
    def of(cls, task: PeriodicTask) -> Self:
        return cls(name=task.name, seconds=int(task.schedule.seconds), enabled=task.enabled)


@router.get("/settings", response=Policy)
def get_settings(request: HttpRequest) -> Policy:
    """The workspace's retention, decay, features and plan. For an operator, as is everything under `/settings`."""
    actor = reader(request)
    actor.require_role(Role.OPERATOR)
    return actor.workspace.policy


@router.patch("/settings", response=Policy)
def change_settings(request: HttpRequest, body: PolicyChange) -> Policy:  # type: ignore[valid-type]
    """Send only what changes. Null goes back to the server's value. The plan's limits take a superuser."""
    return policy_change(actor=writer(request), values=BaseModel.model_dump(body, exclude_unset=True))


@router.get("/settings/usage", response=dict[str, float])
def get_usage(request: HttpRequest) -> dict[str, float]:
    """The last 24 hours' use, under the name of each limit."""
    return usage_of(reader(request))


@router.get("/settings/schedules", response=Page[ScheduleOut])
def list_schedules(request: HttpRequest, paging: Query[Paging]) -> Page[ScheduleOut]:
    """The recurring work of the whole installation."""
    return paging.page(schedule_list(reader(request)), ScheduleOut.of)


@router.put("/settings/schedules/{name}", response=ScheduleOut)
def change_schedule(request: HttpRequest, name: str, body: ScheduleIn) -> ScheduleOut:
    """Retime or pause one. With several workspaces, it takes a superuser."""
    period = timedelta(seconds=body.seconds)
    return ScheduleOut.of(schedule_change(actor=writer(request), name=clean(name), period=period, enabled=body.enabled))
