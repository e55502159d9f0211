"""Print sources in a terminal."""

from datetime import datetime

from rich.console import Console
from rich.padding import Padding
from rich.text import Text

from memory.citations.sources import Source, is_dated
from memory.conversations.excerpts import shown_text
from memory.text.dates import spelled

MAX_CHARACTERS = 420
INDENT = 4


def print_source(console: Console, source: Source, label: str) -> None:
    place = f" in #{source['channel']}" if source["channel"] else ""
    day = spelled(datetime.fromisoformat(source["at"]).date()) if is_dated(source) else "no date"
    console.print(Text.assemble((label.ljust(INDENT), "dim"), (source["author"], "bold"), f"{place}, {day}"))
    if "url" not in source:
        text = " ".join(shown_text(source, MAX_CHARACTERS).split())
        shown = text if len(text) <= MAX_CHARACTERS else text[:MAX_CHARACTERS] + "…"
        console.print(Padding(Text(shown), (0, 0, 0, INDENT), expand=False))
    print_link(console, source["permalink"])
    if successor := source.get("superseded_by"):
        print_link(console, f"Superseded by {successor['permalink']}", "yellow")


def print_link(console: Console, link: str, style: str = "cyan") -> None:
    console.print(" " * INDENT + link, style=style, soft_wrap=True)  # a wrapped link could not be clicked
