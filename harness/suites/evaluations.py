"""Start, schedule, read and compare evaluations."""

from datetime import timedelta

from django.db import transaction
from django.db.models import Max, Q, QuerySet
from django.utils import timezone

from harness.models import Evaluation, Result, Suite
from harness.statistics import Difference
from harness.suites.cases import suite_get
from harness.suites.compositions import CURRENT, setup_written_as
from memory.access import Actor
from memory.audit import audit
from memory.errors import InvalidInput, NotFound
from memory.models import Job, Role, Workspace
from memory.work.jobs import job_add
from memory.work.locks import lock_until_commit

EVALUATE = "harness.evaluate"
RESULTS_LAST = timedelta(days=30)
RESULTS_ALWAYS_KEPT = 10
MAX_NOTICES = 5
# Beat looks every few minutes, and a daily suite should not creep later by that much each day.
EARLY_BY = timedelta(minutes=5)


def evaluation_list(actor: Actor) -> QuerySet[Evaluation]:
    actor.require_role(Role.OPERATOR)
    return Evaluation.objects.visible_to(actor).select_related("suite", "baseline").order_by("-pk")


def evaluation_get(actor: Actor, evaluation_id: int) -> Evaluation:
    if evaluation := evaluation_list(actor).filter(pk=evaluation_id).first():
        return evaluation
    raise NotFound("There is no such evaluation.")


def result_list(actor: Actor, evaluation: Evaluation) -> QuerySet[Result]:
    results = Result.objects.visible_to(actor).filter(evaluation=evaluation).select_related("case__asker")
    return results.prefetch_related("case__messages__channel__workspace", "case__facts").order_by("outcome", "pk")


def history_of(suite: Suite) -> QuerySet[Evaluation]:
    """Its finished evaluations of Lore as it was set up, latest first."""
    evaluations = suite.evaluations.filter(purpose=Evaluation.Purpose.HISTORY, error="", finished_at__isnull=False)
    return evaluations.exclude(passed=0, failed=0).order_by("-pk")


def difference_of(before: Evaluation, after: Evaluation) -> Difference:
    return Difference.between(before.outcomes(), after.outcomes())


def comparison_of(evaluation: Evaluation) -> Difference | None:
    """Against its baseline, once both have finished, and for as long as their results are kept."""
    if not (evaluation.baseline and evaluation.finished_at):
        return None
    difference = difference_of(evaluation.baseline, evaluation)
    return difference if difference.count else None


def notices_in(results: QuerySet[Result]) -> list[str]:
    """A model that was down scores as no model does, and only these tell."""
    noted = results.order_by().values_list("answer__notices", flat=True).distinct()
    return sorted({notice for notices in noted for notice in notices or []})[:MAX_NOTICES]


@transaction.atomic
def evaluation_start(
    *, actor: Actor, suite_id: int, composition: str = CURRENT, against: str = "", queued: bool = True
) -> Evaluation:
    """With `against`, its `baseline` evaluates that composition. Unless it is `queued`, the caller runs it."""
    suite = suite_get(actor, suite_id)
    if not (case_ids := list(suite.cases.order_by("pk").values_list("pk", flat=True))):
        raise InvalidInput(f"The suite {suite.name} has no cases yet.")
    evaluation = None
    for label, setup in [setup_written_as(actor.workspace, text) for text in [*filter(None, [against]), composition]]:
        evaluation = suite.evaluations.create(
            workspace=actor.workspace,
            purpose=Evaluation.Purpose.HISTORY if label == CURRENT else Evaluation.Purpose.TRIAL,
            label=label,
            setup=setup,
            baseline=evaluation,
            case_ids=case_ids,
        )
    assert evaluation
    audit(actor=actor, event="evaluation.started", target=evaluation)
    if queued:
        job_add(workspace=actor.workspace, kind=EVALUATE, key=str(evaluation.pk))
    return evaluation


@transaction.atomic
def start_due_suites(workspace: Workspace) -> None:
    lock_until_commit(f"suites:{workspace.pk}")  # a second Beat doubles nothing
    latest = Max("evaluations__started_at", filter=Q(evaluations__purpose=Evaluation.Purpose.HISTORY))
    for suite in Suite.objects.filter(workspace=workspace, every_hours__gt=0).annotate(latest=latest):
        is_due = not suite.latest or timezone.now() - suite.latest > timedelta(hours=suite.every_hours) - EARLY_BY
        if is_due and suite.cases.exists() and not is_running(suite):
            evaluation_start(actor=Actor.system(workspace), suite_id=suite.pk)


def is_running(suite: Suite) -> bool:
    unfinished = [str(pk) for pk in suite.evaluations.filter(finished_at=None).values_list("pk", flat=True)]
    return Job.objects.filter(kind=EVALUATE, key__in=unfinished, status=Job.Status.PENDING).exists()


def drop_old_results(workspace: Workspace) -> None:
    """Totals stay. So do the results of each suite's latest evaluations, against which a drop is told."""
    for suite in Suite.objects.filter(workspace=workspace):
        old = suite.evaluations.filter(started_at__lt=timezone.now() - RESULTS_LAST)
        Result.objects.filter(evaluation__in=old.exclude(pk__in=history_of(suite)[:RESULTS_ALWAYS_KEPT])).delete()
