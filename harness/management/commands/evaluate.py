import re
from pathlib import Path
from typing import Any

from django.core.management import CommandParser
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from harness.models import Case, Evaluation, Result, Suite
from harness.proposals.findings import notice_evaluation
from harness.suites.cases import suite_named, suite_save
from harness.suites.compositions import CURRENT, FORM
from harness.suites.evaluations import comparison_of, evaluation_start, notices_in
from harness.suites.files import MAX_BYTES, cases_import
from harness.suites.replay import replay
from harness.suites.schemas import EvaluationOut, ResultOut
from harness.suites.terminal import print_failures, print_totals
from memory.access import NOTHING, Actor, Door
from memory.cli.base import LoreCommand, add_reader_options, command_actor
from memory.errors import InvalidInput, LoreError
from memory.work.progress import notice, progress
from memory.workspaces.lookups import workspace_find


class Command(LoreCommand):
    help = "Replay a suite of questions on a set-up, or compare two."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("suite", help="a suite's name, or a JSON Lines file, which becomes the suite of its name")
        parser.add_argument("--composition", default=CURRENT, metavar="SETUP", help=f"what answers. {FORM}")
        parser.add_argument("--against", default="", metavar="COMPOSITION", help="compare it with this one")
        parser.add_argument("--threshold", type=float, default=0, metavar="SHARE", help="fail if a lower share passes")
        add_reader_options(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        if not 0 <= options["threshold"] <= 1:
            raise InvalidInput("--threshold is a share from 0 to 1, such as 0.8.")
        workspace = workspace_find(options["workspace"])
        file = Path(options["suite"])
        host = Actor.system(workspace, Door.CLI)
        self.reader = command_actor(workspace, options["reader"])
        self.is_from_file = file.is_file()
        with transaction.atomic():
            suite = suite_from(host, file) if self.is_from_file else suite_named(host, options["suite"])
            chosen = {"composition": options["composition"], "against": options["against"]}
            evaluation = evaluation_start(actor=host, suite_id=suite.pk, queued=False, **chosen)
        evaluations = [*filter(None, [evaluation.baseline]), evaluation]
        run_here(evaluations)
        notice_evaluation(evaluation)
        self.report(evaluations, options["json"])
        require_share(evaluation, options["threshold"])

    def shown(self, evaluation: Evaluation) -> QuerySet[Result]:
        """What the reader may see, and a file's own cases: reading the file was audited as acting for their askers."""
        own = Q(case__origin=Case.Origin.FILE) if self.is_from_file else NOTHING
        results = evaluation.results.filter(own | Q(pk__in=Result.objects.readable_by(self.reader)))
        return results.select_related("case").order_by("pk")

    def report(self, evaluations: list[Evaluation], as_json: bool) -> None:
        for each in evaluations:
            for text in notices_in(self.shown(each)):
                notice(f"{each}: {text}")
        evaluation = evaluations[-1]
        if as_json:
            for result in (result for each in evaluations for result in self.shown(each)):
                self.write_json(ResultOut.of(result).model_dump(mode="json"))
            self.write_json(EvaluationOut.of(evaluation).model_dump(mode="json"))
        else:
            print_failures(self.console, evaluation, list(self.shown(evaluation).filter(outcome=Result.Outcome.FAILED)))
            print_totals(self.console, evaluations, comparison_of(evaluation))


def suite_from(host: Actor, file: Path) -> Suite:
    suite = suite_save(actor=host, name=re.sub(r"\W+", "-", file.stem).strip("-")[:60] or "cases")
    with file.open("rb") as stream:
        notice(str(cases_import(actor=host, suite_id=suite.pk, content=stream.read(MAX_BYTES + 1), mirror=True)))
    return suite


def run_here(evaluations: list[Evaluation]) -> None:
    try:
        for evaluation in evaluations:
            with progress(evaluation.label, evaluation.cases) as advance:
                for _result in replay(evaluation):
                    advance(1)
            if evaluation.error:
                raise LoreError(evaluation.error)
    finally:  # no worker will take it up
        unfinished = Evaluation.objects.filter(pk__in=[each.pk for each in evaluations], finished_at=None)
        unfinished.update(finished_at=timezone.now(), error="It was stopped before it ended.")


def require_share(evaluation: Evaluation, least: float) -> None:
    if (score := evaluation.score) is None:
        raise LoreError("Every case was skipped, so there is no score.")
    if score.mean < least:
        raise LoreError(f"{evaluation.passed} of {evaluation.counted} cases passed, below the threshold of {least:g}.")
