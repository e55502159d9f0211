"""A trace and a report on a terminal."""

from datetime import datetime
from typing import Any

from rich.console import Console
from rich.padding import Padding
from rich.text import Text

from memory.citations.sources import is_dated
from memory.cli.sources import INDENT, print_link
from memory.text.dates import spelled
from memory.work.progress import notice
from research.runs.trace import Phase
from research.terminal.answers import STYLES

MAX_DETAILS = 6
PHASES = ("Plan", "Glossary", "Search", "Graph", "Report", "Learn")


def print_phase(phase: Phase) -> None:
    if phase.name in PHASES:
        console = Console(stderr=True, markup=False, highlight=False, emoji=False)
        console.print(Text.assemble((f"{phase.name:<10}", "bold"), phase.summary, (f" {phase.ms:.0f} ms", "dim")))
        for detail in phase.details[:MAX_DETAILS]:
            console.print(" " * 10 + detail, style="dim", no_wrap=True, overflow="ellipsis")


def print_report(console: Console, reply: dict[str, Any]) -> None:
    for text in reply["notices"]:
        notice(text)
    console.print(f"\n{reply['headline']}", style=STYLES[reply["status"]])
    for section in reply["report"]["sections"]:
        console.print(f"\n{section['title']}", style="bold")
        for line in section["lines"]:
            cites = "".join(f"[{number}]" for number in line["cites"])
            console.print(Padding(Text.assemble("• ", line["text"], " ", (cites, "cyan")), (0, 0, 0, 2), expand=False))
    if sources := reply["report"]["sources"]:
        console.print("\nSources", style="bold")
    for number, source in enumerate(sources, 1):
        where = f" in #{source['channel']}" if source["channel"] else ""
        day = spelled(datetime.fromisoformat(source["at"]).date()) if is_dated(source) else "no date"
        console.print(Text.assemble((f"{number}.".ljust(INDENT), "dim"), f"{source['author']}{where}, {day}"))
        print_link(console, source["permalink"])
    console.print()
