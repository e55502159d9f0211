"""An answer on a terminal."""

from typing import Any

from rich.console import Console

from memory.cli.sources import print_source
from memory.work.progress import notice

STYLES = {"answered": "bold green", "disputed": "bold yellow", "unknown": "bold"}
SECTIONS = {"citations": "Sources", "history": "Replaced", "nearest": "Nearest messages"}


def print_answer(console: Console, reply: dict[str, Any]) -> None:
    for text in reply["notices"]:
        notice(text)
    first, *details = (claim["text"] for claim in reply["claims"])
    console.print(first, style=STYLES[reply["status"]])
    for line in details:
        console.print(f"• {line}")
    for section, title in SECTIONS.items():
        if reply[section]:
            console.print(f"\n{title}", style="dim")
        for number, source in enumerate(reply[section], 1):
            print_source(console, source, f"{number}.")
    console.print()
