"""Notice a drop in scores, or a set-up that does better, and start the search for a change."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from harness.models import Case, Evaluation, Finding, Proposal, Suite
from harness.proposals.candidates import candidates_for
from harness.setups import current_setup, has_model
from harness.statistics import Scores
from harness.suites.evaluations import RESULTS_ALWAYS_KEPT, difference_of, history_of
from harness.track_record import lines_of, scored_runs
from memory.access import Actor
from memory.audit import audit
from memory.models import Role, Workspace
from memory.work.jobs import job_add
from memory.work.locks import lock_until_commit
from research.models import Route

SEARCH = "harness.search"
# These tests are made again and again, so each must seldom be passed by luck.
BY_CHANCE = 0.01
STANDARD_ERRORS = 3
MIN_POINTS = 0.5
MIN_RUNS = 20
RECENT_RUNS = (30, 200)
EARLIER_RUNS = 1000
QUIET_FOR = timedelta(days=7)
MAX_CASES = 200


def finding_list(actor: Actor) -> QuerySet[Finding]:
    actor.require_role(Role.OPERATOR)
    return Finding.objects.visible_to(actor).select_related("proposal").order_by("-pk")


def notice_evaluation(evaluation: Evaluation) -> None:
    if (suite := evaluation.suite) is None or evaluation.error:
        return
    if evaluation.purpose == Evaluation.Purpose.HISTORY:
        earlier = list(history_of(suite).filter(pk__lt=evaluation.pk)[: RESULTS_ALWAYS_KEPT - 1])
        # The oldest shows a slide that was too slow to tell from one evaluation to the next.
        for before in dict.fromkeys(earlier[:1] + earlier[-1:]):
            change = difference_of(before, evaluation)
            if change.gain < 0 and change.chance <= BY_CHANCE:
                evidence = (
                    f"The suite {suite} fell from {change.passed_before} to {change.passed_after} of {change.count}."
                )
                finding_open(evaluation.workspace, Finding.Cause.DROP, evidence, suite)
                break
    elif (baseline := evaluation.baseline) and baseline.purpose == Evaluation.Purpose.HISTORY:
        change = difference_of(baseline, evaluation)
        if change.gain > 0 and change.chance <= BY_CHANCE:
            scores = f"{change.passed_after} of {change.count}, against {change.passed_before}"
            finding_open(evaluation.workspace, Finding.Cause.RIVAL, f"On {suite}, {evaluation} passed {scores}.", suite)


def is_clearly_above(high: Scores, low: Scores) -> bool:
    has_enough = min(high.count, low.count) >= MIN_RUNS
    return has_enough and high.mean - low.mean >= MIN_POINTS and high.errors_above(low) > STANDARD_ERRORS


def drop_in(scores: Sequence[float]) -> tuple[Scores, Scores] | None:
    """Given scores from the latest back, return the earlier and the recent ones if the recent are clearly lower."""
    for count in RECENT_RUNS:
        if len(scores) >= count + MIN_RUNS:
            earlier = Scores.of(scores[count : count + EARLIER_RUNS])
            recent = Scores.of(scores[:count])
            if is_clearly_above(earlier, recent):
                return earlier, recent
    return None


def notice_runs(workspace: Workspace) -> None:
    """Each kind of question is looked at alone, so that a change in what people ask does not look like a drop."""
    setup = current_setup(workspace)
    runs = scored_runs(workspace).order_by("-asked_at")
    for kind in (Route.SIMPLE, Route.RESEARCH, Route.COMPLEX):
        latest = runs.filter(kind=kind).first()
        if latest is None or was_reviewed(workspace, latest.asked_at):
            continue
        scores = runs.filter(kind=kind).values_list("judgement__score", flat=True)
        if drop := drop_in(list(scores[: max(RECENT_RUNS) + EARLIER_RUNS])):
            earlier, recent = drop
            fell = f"scored {recent.mean:.1f}, against {earlier.mean:.1f} for the {earlier.count} before them"
            finding_open(workspace, Finding.Cause.DROP, f"The last {recent.count} {kind} questions {fell}.")
        elif has_model(setup):  # without one there is nothing else to route to
            lines = lines_of(runs.filter(kind=kind).order_by())
            used = next(line for line in lines if line.composition == latest.composition)
            if best := next((line for line in lines if is_clearly_above(line.scores, used.scores)), None):
                rivals = " against ".join(f"{line.scores.mean:.1f} for “{line.composition}”" for line in (best, used))
                finding_open(workspace, Finding.Cause.RIVAL, f"On {kind} questions the record is {rivals}.")


def was_reviewed(workspace: Workspace, since: datetime) -> bool:
    """Whether nothing has been asked since the last finding or decision."""
    decided = Proposal.objects.filter(workspace=workspace, decided_at__gt=since)
    return decided.exists() or Finding.objects.filter(workspace=workspace, noticed_at__gt=since).exists()


@transaction.atomic
def improvement_seek(*, actor: Actor) -> Finding:
    """Search now, with no drop to prompt it."""
    actor.require_role(Role.OPERATOR)
    finding = finding_open(actor.workspace, Finding.Cause.REQUEST, "")
    audit(actor=actor, event="finding.requested", target=finding)
    return finding


@transaction.atomic
def finding_open(workspace: Workspace, cause: Finding.Cause, evidence: str, suite: Suite | None = None) -> Finding:
    """Under one set-up, the same cause is searched once a week, and never while a search or a proposal is open."""
    lock_until_commit(f"findings:{workspace.pk}")
    setup = current_setup(workspace)
    same = Finding.objects.filter(workspace=workspace, setup=setup).order_by("-pk")
    known = same.filter(conclusion="") | same.filter(proposal__status=Proposal.Status.OPEN)
    if cause != Finding.Cause.REQUEST:
        recent = same.filter(cause=cause, noticed_at__gt=timezone.now() - QUIET_FOR)
        known |= recent.filter(proposal=None) | recent.filter(proposal__status=Proposal.Status.REJECTED)
    if finding := known.first():
        return finding
    choosing, held_out = split_in_half(cases_for(workspace, suite))
    finding = Finding.objects.create(
        workspace=workspace,
        cause=cause,
        evidence=evidence,
        setup=setup,
        changes=candidates_for(workspace, setup, choosing),
        choosing_ids=[case.pk for case in choosing],
        held_out_ids=[case.pk for case in held_out],
    )
    audit(actor=Actor.system(workspace), event="finding.opened", target=finding, cause=cause)
    job_add(workspace=workspace, kind=SEARCH, key=str(finding.pk))
    return finding


def cases_for(workspace: Workspace, suite: Suite | None) -> list[Case]:
    """That suite's first and then the latest, with each question once."""
    cases = Case.objects.filter(workspace=workspace).prefetch_related("messages", "facts").order_by("-at", "pk")
    found: dict[str, Case] = {}
    for case in [*cases.filter(suite=suite)[:MAX_CASES], *cases[:MAX_CASES]]:
        found.setdefault(wording_of(case), case)
    return list(found.values())[:MAX_CASES]


def wording_of(case: Case) -> str:
    return " ".join(case.question.casefold().split()).strip("?!. ")


def split_in_half(cases: list[Case]) -> tuple[list[Case], list[Case]]:
    """Split the same way every time. Cases that share a source stay together, since one gives the other away."""
    groups: dict[int, list[Case]] = defaultdict(list)
    group_of_source: dict[object, int] = {}
    shuffled = sorted(cases, key=lambda each: hashlib.sha256(wording_of(each).encode()).digest())
    for group, case in enumerate(shuffled):
        sources = case.sources
        for other in {group_of_source[source] for source in sources if source in group_of_source}:
            groups[group] += groups.pop(other)
            group_of_source |= {source: group for source, known in group_of_source.items() if known == other}
        groups[group].append(case)
        group_of_source |= dict.fromkeys(sources, group)
    choosing: list[Case] = []
    held_out: list[Case] = []
    for related in groups.values():
        smaller_half = held_out if len(held_out) <= len(choosing) else choosing
        smaller_half += related
    return choosing, held_out
