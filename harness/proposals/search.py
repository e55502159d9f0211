"""Choose a change on one half of the cases, and test it on the other.

Every replay is a row, so the search starts from the top in each time slice and passes over what is done.
"""

from dataclasses import asdict

from django.db import transaction

from harness.models import Evaluation, Finding, Proposal
from harness.proposals.candidates import Change, in_force
from harness.setups import current_setup
from harness.statistics import Difference
from harness.suites.evaluations import difference_of
from harness.suites.replay import replay
from harness.throttle import TimeSlice
from memory.access import Actor
from memory.audit import audit

MIN_HELD_OUT = 5  # with fewer, even a gain on every case could be luck


def search(finding: Finding) -> None:
    time_slice = TimeSlice(finding.workspace)
    tried = len(finding.changes)
    if current_setup(finding.workspace) != finding.setup:
        return conclude(finding, "The set-up changed before the search ended.")
    if len(finding.held_out_ids) < MIN_HELD_OUT or not finding.choosing_ids:
        return conclude(finding, f"Testing a change takes at least {2 * MIN_HELD_OUT} cases on different sources.")
    if (change := best_change(finding, time_slice)) is None:
        return conclude(finding, f"None of {tried} possible changes did better on {len(finding.choosing_ids)} cases.")
    before = evaluation_of(finding, time_slice, "Before", None, finding.held_out_ids)
    after = evaluation_of(finding, time_slice, "After", change, finding.held_out_ids)
    difference = difference_of(before, after)
    scores = f"{difference.passed_after} of {difference.count} held-out cases, against {difference.passed_before}"
    if not (difference.gain > 0 and difference.is_clear):
        return conclude(finding, f"The best of {tried} possible changes passed {scores}: no clear gain.")
    with transaction.atomic():
        propose(finding, change, before, after, difference)
        return conclude(finding, f"The best of {tried} possible changes passed {scores}.", keep=[before, after])


def best_change(finding: Finding, time_slice: TimeSlice) -> Change | None:
    """An earlier candidate wins a tie, so going back is preferred to anything new."""
    base = evaluation_of(finding, time_slice, "Base", None, finding.choosing_ids)
    outcomes = base.outcomes()
    failures_first = sorted(outcomes, key=lambda case: (outcomes[case], case))
    best, gain = None, 0
    for index, (key, value) in enumerate(finding.changes):
        if gain == base.failed:
            break
        trial = evaluation_of(
            finding, time_slice, f"Candidate {index}", (key, value), failures_first, base.failed - gain
        )
        if trial.finished_at and (its_gain := difference_of(base, trial).gain) > gain:
            best, gain = (key, value), its_gain
    return best


def evaluation_of(
    finding: Finding,
    time_slice: TimeSlice,
    label: str,
    change: Change | None,
    case_ids: list[int],
    most_failures: int | None = None,
) -> Evaluation:
    """It is left unfinished at `most_failures` failures, when it can no longer be the best."""
    values = {"setup": finding.setup | dict([change] if change else []), "case_ids": case_ids}
    evaluation, _ = finding.evaluations.get_or_create(
        workspace=finding.workspace, purpose=Evaluation.Purpose.SEARCH, label=label, defaults=values
    )
    if evaluation.failed != most_failures:
        for _result in time_slice.through(replay(evaluation)):
            if evaluation.failed == most_failures:
                break
    return evaluation


def propose(finding: Finding, change: Change, before: Evaluation, after: Evaluation, replay: Difference) -> None:
    (key, value), workspace = change, finding.workspace
    undone = next((each for each in in_force(workspace, finding.setup) if (each.key, each.old_value) == change), None)
    Evaluation.objects.filter(pk=after.pk).update(baseline=before)
    Proposal.objects.create(
        workspace=workspace,
        finding=finding,
        key=key,
        value=value,
        undoes=undone,
        before=before,
        after=after,
        replay=asdict(replay),
    )


@transaction.atomic
def conclude(finding: Finding, conclusion: str, keep: list[Evaluation] | None = None) -> None:
    finding.evaluations.exclude(pk__in=[each.pk for each in keep or []]).delete()
    finding.conclusion = conclusion
    finding.save(update_fields=["conclusion"])
    audit(actor=Actor.system(finding.workspace), event="finding.concluded", target=finding, proposed=bool(keep))
