"""The workspace's limit on questions."""

from datetime import timedelta

from django.db.models import QuerySet, TextField, Value
from django.db.models.functions import Cast, Coalesce, NullIf
from django.utils import timezone

from memory.access import Door
from memory.errors import OverLimit
from memory.models import Workspace
from research.models import Run

# Lore's own work, and whoever has a shell on its machine.
UNCOUNTED = (Door.SYSTEM, Door.CLI)


def questions_today(workspace: Workspace) -> QuerySet[Run, str]:
    """One for each question of the last 24 hours. One asked in a channel may have a second, private run."""
    runs = Run.objects.filter(workspace=workspace, asked_at__gt=timezone.now() - timedelta(days=1))
    name = Coalesce(NullIf("asked_in", Value("")), Cast("pk", TextField()), output_field=TextField())
    return runs.exclude(door__in=UNCOUNTED).annotate(name=name).values_list("name", flat=True).distinct()


def require_within_limit(run: Run) -> None:
    if not (most := run.workspace.policy.questions_per_day) or run.door in UNCOUNTED:
        return
    others = questions_today(run.workspace)
    if (others.exclude(asked_in=run.asked_in) if run.asked_in else others).count() >= most:
        raise OverLimit(f"This workspace has had its {most:,} questions of the last 24 hours. Search still works.")
