from django.db.models import Count, Q

from memory.access import Actor
from memory.models import Role
from research.models import Run


def retrievals_saved(actor: Actor) -> dict[str, int]:
    """How many simple questions were answered with no search. These are only counts, so private runs are included."""
    actor.require_role(Role.OPERATOR)
    simple = Run.objects.filter(workspace=actor.workspace).exclude(rung="")
    return simple.aggregate(asked=Count("pk"), saved=Count("pk", filter=~Q(rung=Run.Stage.RETRIEVAL)))
