import hashlib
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

from lore_project.benchmark.corpus import Corpus
from lore_project.benchmark.doors import door_figures
from lore_project.benchmark.figures import Figure, seconds_for
from lore_project.benchmark.growth import growth_figures
from lore_project.benchmark.import_stages import import_figures
from lore_project.benchmark.queries import ask_figures, research_figures, search_figures
from lore_project.benchmark.questions import questions_from
from lore_project.benchmark.server import LORE
from lore_project.benchmark.soak import soak_figures
from lore_project.demo.sample import write_export
from lore_project.startup.servers import migrate, running_servers
from memory.cli.base import LoreCommand
from memory.errors import InvalidInput, LoreError
from memory.models import Workspace
from memory.work.progress import notice, progress

MEASURES = ("search", "ask", "research", "doors", "growth", "soak", "cold")
MIN_MESSAGES = 500
SHORTEST_SOAK = 4
COLD_STARTS = 3
BUILT = "Benchmark, fully built"


class Command(LoreCommand):
    """Without `--here`, `lore_project.cli` has given this command a temporary home, as it does the demo."""

    help = "Repeat Slack exports into a workspace of any size, in a temporary home, and time Lore on it."
    manages_servers = True

    def add_arguments(self, parser: CommandParser) -> None:
        parser.allow_abbrev = False  # `--here` is looked for before this parser runs
        parser.add_argument(
            "exports", metavar="EXPORT", nargs="*", type=Path, help="the text to repeat (default: the demo's sample)"
        )
        parser.add_argument("--messages", type=int, default=5000, help="default 5000")
        parser.add_argument("--seed", type=int, default=1, help="chooses the questions")
        parser.add_argument("--synthetic", action="store_true", help="run the models on one copy only, to save hours")
        parser.add_argument("--queries", type=int, default=200, help="how many searches to time (default 200)")
        parser.add_argument("--only", action="append", choices=MEASURES, help="may be repeated; default all but soak")
        parser.add_argument("--soak-seconds", type=int, default=300, help="default 300")
        parser.add_argument(
            "--here", action="store_true", help="use your empty home or servers, and keep the workspace"
        )
        parser.add_argument("--json", action="store_true", help="print JSON Lines")

    def handle(self, *args: Any, **options: Any) -> None:
        for name, least in (("messages", MIN_MESSAGES), ("queries", 1), ("soak_seconds", SHORTEST_SOAK)):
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
        count, wanted = options["queries"], options["only"] or set(MEASURES) - {"soak"}
        with running_servers():
            migrate()
            yield from build(options["exports"], options["messages"], synthetic=options["synthetic"])
            workspace = Workspace.objects.get()
            questions = questions_from(workspace, 2 + count, options["seed"])
            measures = {
                "search": search_figures(workspace, questions[: 1 + count]),
                "ask": ask_figures(workspace, questions[: 2 + count // 4]),
                "research": research_figures(workspace, questions[: 2 + count // 20]),
                "doors": door_figures(workspace, questions, repeats=max(1, count // 40)),
                "growth": growth_figures(workspace),
                "soak": soak_figures(workspace, questions, options["soak_seconds"]),
            }
            for name, figures in measures.items():
                yield from figures if name in wanted else ()
        if "cold" in wanted:
            yield cold_start(questions[0])


def build(exports: list[Path], messages: int, *, synthetic: bool) -> Iterator[Figure]:
    """Import the workspace, unless an earlier run with `--here` has built the same one."""
    source = hashlib.sha256(ascii([path.name for path in exports]).encode()).hexdigest()[:8]
    slug = f"benchmark-{messages}-{source}{'-synthetic' * synthetic}"
    if other := Workspace.objects.exclude(slug=slug).first():
        raise InvalidInput(f"--here needs an empty home or database, and this one holds {other.slug}.")
    yield Figure("messages", messages, "", f"{slug}, on {os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}")
    if Workspace.objects.filter(name=BUILT).exists():
        notice("Using the workspace that an earlier run built.")
        return
    if Workspace.objects.exists():
        raise InvalidInput("An earlier run was cut short here. Use a new home or database.")
    with tempfile.TemporaryDirectory() as folder:
        today, export = timezone.localdate(), Path(folder, "export.zip")
        if not exports:
            notice("The demo's sample is short and invented, so these times will flatter Lore. Name a real export.")
            write_export(sample := Path(folder, "sample.zip"), today)
            exports = [sample]
        corpus = Corpus.read(exports, today)
        yield Figure("messages before repeating", min(messages, len(corpus.said)), "")
        with progress("Writing the export", messages) as advance:
            corpus.write_export(export, messages, advance)
        del corpus  # it would count towards the import's peak memory
        yield from import_figures(export, slug, messages, synthetic=synthetic)
    Workspace.objects.update(name=BUILT)


def cold_start(question: str) -> Figure:
    def ask() -> None:
        if subprocess.run([*LORE, "ask", question], stdout=subprocess.DEVNULL).returncode:
            raise LoreError("`lore ask` failed. The line above says why.")

    servers = "on your running database" if settings.CONFIG.database_url else "with the servers stopped"
    return Figure("ask from cold", median(seconds_for(ask) for _ in range(COLD_STARTS)), "s", servers)
