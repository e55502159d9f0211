"""An export has no record of most deletions: the message is just not there. Of two exports, the later one is right."""

from django.db import transaction
from django.db.models import QuerySet

from memory.access import Actor
from memory.ingest.missing import messages_hide, messages_unhide
from memory.models import Channel, Message
from slackbot.models import Export


def covering(export: Export, channel: Channel) -> QuerySet[Export]:
    """The later exports that hold this channel."""
    return Export.objects.filter(
        workspace=export.workspace, as_of__gt=export.as_of, listed__contains=[channel.slack_id]
    )


def hide_outdated(actor: Actor, export: Export, channel: Channel, new_stamps: set[str]) -> int:
    """Of the messages that this export has just brought, hide those that a later one was without."""
    hidden = 0
    for later in covering(export, channel).filter(whole__contains=[channel.slack_id]).exclude(begins=None):
        rows = channel.messages.filter(ts__in=new_stamps, at__range=(later.begins, later.ends))
        later.lacks.add(*(ids := list(rows.values_list("pk", flat=True))))
        hidden += messages_hide(actor=actor, channel=channel, ids=ids)
    return hidden


@transaction.atomic
def hide_absent(actor: Actor, export: Export, channel: Channel, stamps: set[str]) -> int:
    """`stamps` are all that it holds of the channel. Where Lore reads a channel live, Slack says what is gone."""
    export.whole = list({*export.whole, channel.slack_id})
    export.save(update_fields=["whole"])
    if export.begins is None or hasattr(channel, "presence"):
        return 0
    rows = channel.messages.filter(document=None, at__range=(export.begins, export.ends))
    for later in covering(export, channel).exclude(begins=None):
        rows = rows.exclude(at__range=(later.begins, later.ends))
    ids = [pk for pk, ts in rows.exclude(state=Message.State.ERASED).values_list("pk", "ts") if ts not in stamps]
    export.lacks.add(*ids)
    return messages_hide(actor=actor, channel=channel, ids=ids)


@transaction.atomic
def unhide_present(actor: Actor, export: Export, channel: Channel, stamps: set[str]) -> int:
    missing = channel.messages.filter(state=Message.State.MISSING).values_list("pk", "ts")
    return unhide(actor, export, channel, [pk for pk, ts in missing if ts in stamps])


@transaction.atomic
def undo_hiding(actor: Actor, export: Export) -> int:
    """The same export was first imported without `--partial`."""
    export.whole = []
    export.save(update_fields=["whole"])
    channels = list(Channel.objects.filter(pk__in=export.lacks.values("channel")))
    lacked = export.lacks.values_list("pk", flat=True)
    return sum(unhide(actor, export, channel, list(lacked.filter(channel=channel))) for channel in channels)


def unhide(actor: Actor, export: Export, channel: Channel, ids: list[int]) -> int:
    export.lacks.remove(*ids)
    still_lacked = Export.objects.filter(as_of__gte=export.as_of, lacks__in=ids).values_list("lacks", flat=True)
    return messages_unhide(actor=actor, channel=channel, ids=set(ids) - set(still_lacked))
