"""Evaluations on a terminal."""

from rich.console import Console
from rich.table import Table
from rich.text import Text

from harness.models import Evaluation, Result
from harness.statistics import Difference

MAX_FAILURES = 20


def print_failures(console: Console, evaluation: Evaluation, failures: list[Result]) -> None:
    for result in failures[:MAX_FAILURES]:
        console.print(Text.assemble(("Failed  ", "red"), (result.case.question, "bold")))
        lines = {
            "expected": " or ".join(result.case.expected),
            "got": result.answer.get("headline"),
            "why": result.reason,
        }
        grid = Table.grid(padding=(0, 2))
        for label, text in lines.items():
            if text:
                grid.add_row(Text(label.rjust(10), "dim"), Text(text))
        console.print(grid, "")
    if hidden := evaluation.failed - len(failures):
        console.print(f"{hidden} failed in private. Their askers can see them, as with --as.")
    if more := len(failures[MAX_FAILURES:]):
        console.print(f"{more} more failed. --json lists them, and so does Evals in the console.")


def print_totals(console: Console, evaluations: list[Evaluation], difference: Difference | None) -> None:
    table = Table("Set-up", "Passed", "95% range", "Wrong", "Skipped", "Time", "Cost", box=None, pad_edge=False)
    table.columns[0].overflow = "fold"
    for each in evaluations:
        score = each.score
        passed = f"{each.passed}/{each.counted}" + (f" {score.mean:.0%}" if score else "")
        interval = f"{score.low:.0%}–{score.high:.0%}" if score else ""
        spent = f"{each.ms_each:,.0f} ms", f"${each.cost_each:.4f}"
        table.add_row(Text(each.label), passed, interval, str(each.wrong), str(each.skipped), *spent)
    console.print(table)
    console.print("Time and cost are for one question.", style="dim")
    if difference:
        console.print(f"{evaluations[1]} against {evaluations[0]}: {difference}.", soft_wrap=True)
