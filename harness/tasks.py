from datetime import datetime, timedelta
from uuid import UUID

from celery import shared_task
from django.db import transaction

from harness.judge.feedback import feedback_keep
from harness.judge.score import run_judge
from harness.models import Case, Evaluation, Feedback, Finding
from harness.proposals.findings import SEARCH, notice_evaluation, notice_runs
from harness.proposals.search import search
from harness.proposals.services import withdraw_outdated
from harness.receivers import JUDGE, KEEP_VERDICT
from harness.suites.cases import case_from_run
from harness.suites.evaluations import EVALUATE, drop_old_results, start_due_suites
from harness.suites.replay import replay
from harness.throttle import TimeSlice
from memory.errors import ModelUnavailable
from memory.models import Job, Person, Workspace
from memory.neural.hub import SECONDS_BETWEEN_TRIES
from memory.neural.runtime import in_bulk
from memory.work.jobs import Lane, RetryLater, handles, job_add
from memory.work.locks import take_turn_with_erasure
from research.models import Run

SCHEDULES = {"harness.run_suites_and_watch_scores": timedelta(minutes=10)}
WATCH = "harness.watch"
# These wait for language models, and must not hold up capture or an erasure meanwhile.
SCORING = Lane("scoring", threads=2)


@shared_task(name="harness.run_suites_and_watch_scores")  # type: ignore[untyped-decorator]
def run_suites_and_watch_scores() -> None:
    for workspace in Workspace.objects.all():
        job_add(workspace=workspace, kind=WATCH, again=True)


@handles(WATCH)
def run_watch(job: Job) -> None:
    start_due_suites(job.workspace)
    withdraw_outdated(job.workspace)
    notice_runs(job.workspace)
    drop_old_results(job.workspace)
    Job.objects.filter(workspace=job.workspace, kind__in=[JUDGE, KEEP_VERDICT], status=Job.Status.DONE).delete()


@handles(JUDGE, SCORING)
def run_judging(job: Job) -> None:
    if run := Run.objects.filter(pk=UUID(job.key), judgement__judge_score=None).first():
        try:
            with in_bulk():
                run_judge(run)
        except ModelUnavailable:
            raise RetryLater(SECONDS_BETWEEN_TRIES) from None


@handles(KEEP_VERDICT)
@transaction.atomic
def keep_verdict(job: Job) -> None:
    take_turn_with_erasure()
    said = job.payload
    verdict = Feedback.Verdict(job.payload["verdict"])
    if (run := Run.objects.filter(pk=said["run"]).first()) is None:
        return
    feedback_keep(run, Person.objects.get(pk=said["person"]), verdict)
    if verdict != Feedback.Verdict.DISPUTED:  # nobody knows yet which side is right
        case_from_run(run, said["facts"], Case.Origin(verdict), datetime.fromisoformat(said["at"]))


@handles(EVALUATE, SCORING)
def run_evaluation(job: Job) -> None:
    if evaluation := Evaluation.objects.filter(pk=int(job.key)).first():
        time_slice = TimeSlice(job.workspace)
        for each in filter(None, (evaluation.baseline, evaluation)):
            for _result in time_slice.through(replay(each)):
                pass
        notice_evaluation(evaluation)


@handles(SEARCH, SCORING)
def run_search(job: Job) -> None:
    if finding := Finding.objects.filter(pk=int(job.key), conclusion="").first():
        search(finding)
