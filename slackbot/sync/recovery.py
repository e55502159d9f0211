"""Give back the replies of long threads that the first release took for deleted. In doubt, one stays erased."""

from collections.abc import Collection
from datetime import datetime

from auditlog.models import LogEntry
from django.db import transaction
from django.db.models import Model, QuerySet

from memory.access import Actor, Door
from memory.audit import audit
from memory.models import Channel, Fact, Message, Person
from memory.work.locks import lock_channel


@transaction.atomic
def unmark_lost_replies(actor: Actor, channel: Channel, shown: Collection[str], *, erased_before: datetime) -> None:
    """Drop the markers of replies that Slack still shows, so that they can be stored again."""
    lock_channel(channel)
    for marker in channel.messages.filter(ts__in=shown, state=Message.State.ERASED).exclude(thread_ts=""):
        if was_erased_by_sync(marker, erased_before) and not is_unwanted(marker):
            audit(actor=actor, event="message.recovered", target=marker)
            marker.delete()


def entries(model: type[Model], pk: int, event: str) -> QuerySet[LogEntry]:
    about = {"content_type__app_label": model._meta.app_label, "content_type__model": model._meta.model_name}
    found: QuerySet[LogEntry] = LogEntry.objects.filter(**about, object_pk=str(pk), changes_text=event)
    return found


def was_erased_by_sync(marker: Message, before: datetime) -> bool:
    erasures = list(entries(Message, marker.pk, "message.erased"))
    return bool(erasures) and all(
        (each.additional_data["door"], each.additional_data["person"]) == (Door.SLACK, None) and each.timestamp < before
        for each in erasures
    )


def is_unwanted(marker: Message) -> bool:
    """A person may have wanted it gone too: before the sync erased it, or after, when there was nothing to erase."""
    if marker.author and (marker.author.is_opted_out or entries(Person, marker.author.pk, "person.erased").exists()):
        return True
    if entries(Channel, marker.channel_id, "slack.channel_purged").exists():
        return True
    forgettings = LogEntry.objects.filter(changes_text="fact.forgotten", additional_data__channel=marker.channel_id)
    forgotten = set(forgettings.filter(timestamp__gte=marker.at).values_list("object_pk", flat=True))
    # A fact that approved the message was deleted with it, so any forgotten fact that is gone may have been one.
    return Fact.objects.filter(pk__in=forgotten).exclude(message=marker).count() < len(forgotten)
