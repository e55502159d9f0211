"""Tell open consoles, in whatever process serves them, that something changed. `websocket.py` listens."""

import logging
from typing import TYPE_CHECKING, Any

from asgiref.sync import async_to_sync
from auditlog.models import LogEntry
from django.db import transaction
from django.db.models.signals import post_save
from django.dispatch import receiver

from memory.access import Actor
from memory.models import Workspace
from memory.signals import captured, changed
from memory.work.jobs import has_broker

if TYPE_CHECKING:
    from research.runs.trace import Phase

logger = logging.getLogger(__name__)


def workspace_group(workspace_id: int) -> str:
    return f"console.workspace.{workspace_id}"


def person_group(actor: Actor) -> str:
    return f"console.person.{actor.require_person().pk}"


def announce_change(workspace_id: int) -> None:
    """It says nothing of what changed: each socket works out whether its own person can tell."""
    transaction.on_commit(lambda: send(workspace_group(workspace_id), {"type": "changed"}))


def tell_step(actor: Actor, tab: str, phase: "Phase") -> None:
    send(person_group(actor), {"type": "step", "tab": tab, "name": phase.name, "summary": phase.summary})


def send(group: str, event: dict[str, Any]) -> None:
    if not has_broker():
        return
    from channels.layers import get_channel_layer
    from redis import RedisError

    try:
        async_to_sync(get_channel_layer().group_send)(group, event)
    except (RedisError, OSError):
        logger.debug("No broker for live updates.")


@receiver([captured, changed])
def on_facts(*, workspace: Workspace, **_: Any) -> None:
    announce_change(workspace.pk)


@receiver(post_save, sender=LogEntry)
def on_write(*, instance: LogEntry, **_: Any) -> None:
    """Every write is audited, so no app has to announce its own."""
    if workspace_id := (instance.additional_data or {}).get("workspace"):
        announce_change(workspace_id)
