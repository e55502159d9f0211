"""Have stored conversations read again by today's best reader, and say how much each reader has covered."""

from dataclasses import dataclass
from datetime import datetime

from django.db import transaction
from django.db.models import Count, F, Q, QuerySet, Sum, Value
from django.db.models.functions import Least, Length
from django.utils import timezone

from memory.access import Actor
from memory.audit import audit
from memory.capture.language_model import model_capture
from memory.capture.windows import CHARACTERS_BESIDE_TEXT, LONGEST_MESSAGE, readable_with
from memory.models import Channel, Message, Role, Workspace
from memory.models.exposure import Exposure


@dataclass(frozen=True)
class Estimate:
    """What a language model would read, and roughly what that would cost."""

    tokens: int = 0
    dollars: float = 0

    def __str__(self) -> str:
        cost = f", or about ${self.dollars:,.2f}" if self.dollars else ""
        return f"The language model would use about {self.tokens:,} tokens{cost}."


def capturable_messages(workspace: Workspace, since: datetime | None, channel: Channel | None) -> QuerySet[Message]:
    messages = Message.objects.live().filter(channel__workspace=workspace, channel__captures=True)
    return messages.filter(**{name: value for name, value in (("at__gte", since), ("channel", channel)) if value})


def estimate_of(workspace: Workspace | None, public: int, private: int) -> Estimate | None:
    """For so many characters of public and of private channels. None where no model is set."""
    if (clearance := model_capture().clearance(workspace)) is None:
        return None
    return Estimate(*model_capture().estimate(workspace, public + private * (clearance >= Exposure.PRIVATE)))


def estimate_for(workspace: Workspace, messages: QuerySet[Message]) -> Estimate | None:
    size = Least(Length("text"), Value(LONGEST_MESSAGE)) + CHARACTERS_BESIDE_TEXT
    rows = messages.filter(readable_with(Exposure.PRIVATE)).values_list("channel__is_private")
    sizes = dict(rows.annotate(total=Sum(size)))
    return estimate_of(workspace, sizes.get(False, 0), sizes.get(True, 0))


@transaction.atomic
def messages_recapture(*, actor: Actor, messages: QuerySet[Message]) -> int:
    """Mark them, and return how many there are. The caller then runs, or schedules, `memory.pipeline`."""
    actor.require_role(Role.OPERATOR)
    Channel.objects.filter(pk__in=messages.values("channel")).update(recaptured_at=timezone.now())
    count = messages.update(awaits_model=True, unread=F("unread") + 1)
    audit(actor=actor, event="workspace.recaptured", target=actor.workspace, messages=count)
    return count


def coverage(workspace: Workspace) -> dict[str, int]:
    """How many messages each reader last read. These are counts, which an operator may see of every channel."""
    is_local = Q(reading=None, unread=0)
    return capturable_messages(workspace, None, None).aggregate(
        by_model=Count("pk", filter=Q(reading__isnull=False)),
        locally=Count("pk", filter=is_local),
        until_model=Count("pk", filter=is_local & Q(awaits_model=True)),
        unread=Count("pk", filter=Q(reading=None, unread__gt=0)),
    )
