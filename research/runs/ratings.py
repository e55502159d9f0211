"""Rate an answer as helpful or not."""

from uuid import UUID

from django.db import transaction
from django.dispatch import Signal

from memory.access import Actor
from memory.audit import audit
from memory.errors import NotFound
from memory.work.locks import take_turn_with_erasure
from research.models import Run

# With `actor`, `run` and `is_helpful`, inside the transaction. The harness keeps the rating.
rated = Signal()


@transaction.atomic
def run_rate(*, actor: Actor, run_id: UUID, is_helpful: bool) -> None:
    """Anyone who may see an answer may rate it. Their later rating replaces their earlier one."""
    actor.require_person()
    take_turn_with_erasure()
    if (run := Run.objects.visible_to(actor).filter(pk=run_id).first()) is None:
        raise NotFound("There is no such run.")
    rated.send(sender=Run, actor=actor, run=run, is_helpful=is_helpful)
    audit(actor=actor, event="run.rated", target=run, is_helpful=is_helpful)
