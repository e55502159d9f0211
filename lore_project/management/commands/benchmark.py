import os
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from statistics import median
from typing import Any

from django.conf import settings
from django.core.management import CommandParser
from django.utils import timezone

from lore_project.benchmark.company import Company
from lore_project.benchmark.figures import Figure, seconds_for
from lore_project.benchmark.growth import growth_figures
from lore_project.benchmark.import_stages import import_figures
from lore_project.benchmark.queries import ask_figures, research_figures, search_figures
from lore_project.benchmark.soak import LORE, soak_figures
from lore_project.startup.servers import migrate, running_servers
from memory.cli.base import LoreCommand
from memory.errors import InvalidInput, LoreError
from memory.models import Workspace
from memory.work.progress import notice, progress

MEASURES = ("search", "ask", "research", "growth", "soak", "cold")
FEWEST_MESSAGES = 500
SHORTEST_SOAK = 4
SUBJECTS = 50
COLD_STARTS = 3
BUILT = "Benchmark, fully built"


class Command(LoreCommand):
    """Without `--here`, `lore_project.cli` has given this command a temporary home, as it does the demo."""

    help = "Build a workspace of any size in a temporary home, and measure Lore on it."
    manages_servers = True

    def add_arguments(self, parser: CommandParser) -> None:
        parser.allow_abbrev = False  # `--here` is looked for before this parser runs
        parser.add_argument("--messages", type=int, default=5000, help="default 5000")
        parser.add_argument("--seed", type=int, default=1)
        parser.add_argument("--synthetic", action="store_true", help="synthesise most vectors and facts, to save hours")
        parser.add_argument("--queries", type=int, default=200, help="how many searches to time (default 200)")
        parser.add_argument("--only", action="append", choices=MEASURES, help="may be repeated; default all but soak")
        parser.add_argument("--soak-seconds", type=int, default=300, help="default 300")
        parser.add_argument(
            "--here", action="store_true", help="use your empty home or servers, and keep the workspace"
        )
        parser.add_argument("--json", action="store_true", help="print JSON Lines")

    def handle(self, *args: Any, **options: Any) -> None:
        for name, least in (("messages", FEWEST_MESSAGES), ("queries", 1), ("soak_seconds", SHORTEST_SOAK)):
            if options[name] < least:
                raise InvalidInput(f"--{name.replace('_', '-')} must be at least {least}.")
        size = {name: options[name] for name in ("messages", "seed", "synthetic")}
        for figure in self.figures(options):
            if options["json"]:
                self.write_json(asdict(figure) | {"value": round(figure.value, 3)} | size)
            else:
                value = f"{figure.value:,.{0 if figure.value >= 100 or not figure.unit else 1}f}"
                self.stdout.write(f"{figure.measure:<34}{value:>10} {figure.unit:<11}{figure.note}".rstrip())
                self.stdout.flush()

    def figures(self, options: dict[str, Any]) -> Iterator[Figure]:
        company = Company(options["messages"], options["seed"])
        count = options["queries"]
        slug = f"benchmark-{company.messages}-{options['seed']}{'-synthetic' * options['synthetic']}"
        wanted = options["only"] or set(MEASURES) - {"soak"}
        with running_servers(), tempfile.TemporaryDirectory() as folder:
            migrate()
            if other := Workspace.objects.exclude(slug=slug).first():
                raise InvalidInput(f"--here needs an empty home or database, and this one holds {other.slug}.")
            load = f"load {os.getloadavg()[0]:.1f} at the start"
            yield Figure("messages", company.messages, "", f"{slug}, on {os.cpu_count()} cores, {load}")
            with progress("Writing the export", company.messages) as advance:
                company.write_export(export := Path(folder, "export.zip"), timezone.localdate(), advance)
            subjects = company.some_subjects(SUBJECTS)
            if Workspace.objects.filter(slug=slug, name=BUILT).exists():
                notice("Using the workspace that an earlier run built.")
            elif Workspace.objects.exists():
                raise InvalidInput("An earlier run was cut short here. Use a new home or database.")
            else:
                yield from import_figures(company, export, slug, subjects if options["synthetic"] else None)
                Workspace.objects.update(name=BUILT)
            workspace = Workspace.objects.get()
            answers = {f"What is the {subject}?": company.latest[subject] for subject in subjects[: 1 + count // 4]}
            measures = {
                "search": search_figures(workspace, company, count),
                "ask": ask_figures(workspace, answers),
                "research": research_figures(workspace, company, max(1, count // 20)),
                "growth": growth_figures(company),
                "soak": soak_figures(workspace, company, list(answers), options["soak_seconds"]),
            }
            for name, figures in measures.items():
                company.chance.seed(f"{options['seed']} {name}")  # so that `--only` changes no query
                yield from figures if name in wanted else ()
        if "cold" in wanted:
            yield cold_start(next(iter(answers)))


def cold_start(question: str) -> Figure:
    def ask() -> None:
        if subprocess.run([*LORE, "ask", question], stdout=subprocess.DEVNULL).returncode:
            raise LoreError("`lore ask` failed. The line above says why.")

    servers = "on your running database" if settings.CONFIG.database_url else "with the servers stopped"
    return Figure("ask from cold", median(seconds_for(ask) for _ in range(COLD_STARTS)), "s", servers)
