"""The write that changes a channel's settings."""

from django.db import transaction

from memory.access import Actor
from memory.audit import audit_change, state_of
from memory.errors import NotFound
from memory.models import Channel, Role


@transaction.atomic
def channel_configure(*, actor: Actor, channel_id: int, slack_only: bool, captures: bool) -> Channel:
    actor.require_role(Role.OPERATOR)
    channel = Channel.objects.visible_to(actor).select_for_update().filter(pk=channel_id).first()
    if channel is None:
        raise NotFound("There is no such channel.")
    before = state_of(channel, "slack_only", "captures")
    after = {"slack_only": slack_only, "captures": captures}
    channel.slack_only, channel.captures = slack_only, captures
    channel.save(update_fields=["slack_only", "captures"])
    audit_change(actor=actor, event="channel.configured", target=channel, before=before, after=after)
    return channel
