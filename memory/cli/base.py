"""What Lore's commands share: their options, their actor, and JSON Lines in and out."""

import json
import sys
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any

from django.core.management import BaseCommand, CommandParser
from rich.console import Console

from memory.access import Actor, Door
from memory.audit import audit
from memory.errors import InvalidInput, LoreError
from memory.models import Workspace
from memory.workspaces.lookups import person_find, workspace_find


class LoreCommand(BaseCommand):
    requires_system_checks = []
    suppressed_base_arguments = {
        "--version",
        "--verbosity",
        "--settings",
        "--pythonpath",
        "--no-color",
        "--force-color",
    }
    long_running = False
    """Whether the command needs Valkey as well as Postgres."""
    manages_servers = False
    """Whether the command starts the servers and migrates the database itself."""

    def execute(self, *args: Any, **options: Any) -> Any:
        # People's text is printed as it is, never as markup.
        self.console = Console(file=options.get("stdout"), markup=False, highlight=False, emoji=False)
        return super().execute(*args, **options)

    def write_json(self, row: dict[str, Any]) -> None:
        self.stdout.write(json.dumps(row, ensure_ascii=False))
        self.stdout.flush()


def add_workspace_option(parser: CommandParser) -> None:
    parser.add_argument("--workspace", help="which workspace; needed only when there are several")


def add_reader_options(parser: CommandParser) -> None:
    add_workspace_option(parser)
    parser.add_argument(
        "--as",
        dest="reader",
        metavar="USER",
        help="read as this id or handle (default: a member in no private channel)",
    )
    parser.add_argument("--json", action="store_true", help="print JSON Lines")


def command_actor(workspace: Workspace, reader: str | None) -> Actor:
    if not reader:
        return Actor(workspace, None, Door.CLI)
    person = person_find(workspace, reader)
    audit(actor=Actor.system(workspace, Door.CLI), event="cli.acted_as", target=person)
    return Actor.of(person, Door.CLI)


class QuestionCommand(LoreCommand, ABC):
    """Answers one question or, given `-`, one for each line of standard input."""

    @abstractmethod
    def reply(self, actor: Actor, question: str, options: dict[str, Any]) -> dict[str, Any]: ...

    @abstractmethod
    def show(self, reply: dict[str, Any]) -> None: ...

    @abstractmethod
    def warm_up(self) -> None:
        """Load the models, so that `ms` leaves start-up out."""

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("question", nargs="+", help='or - to read {"question", "as"} lines from standard input')
        add_reader_options(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        self.workspace = workspace_find(options["workspace"])
        self.actors: dict[str | None, Actor] = {}
        self.warm_up()
        if options["question"] != ["-"]:
            self.answer(" ".join(options["question"]), options["reader"], options)
            return
        failures = []
        for number, line in input_lines():
            try:
                question, reader = parse_line(line)
                self.answer(question, reader or options["reader"], options)
            except LoreError as error:  # the other lines are still answered, in order
                failures.append(f"line {number}: {error}")
                if options["json"]:
                    self.write_json({"error": str(error)})
        if failures:
            raise InvalidInput(failures[0] + (f" ({len(failures) - 1} more lines failed)" if failures[1:] else ""))

    def answer(self, question: str, reader: str | None, options: dict[str, Any]) -> None:
        if reader not in self.actors:
            self.actors[reader] = command_actor(self.workspace, reader)
        started = time.perf_counter()
        reply = self.reply(self.actors[reader], question, options)
        reply["ms"] = round((time.perf_counter() - started) * 1000, 1)
        if options["json"]:
            self.write_json(reply)
        else:
            self.show(reply)


def input_lines() -> Iterator[tuple[int, str]]:
    for number, raw in enumerate(sys.stdin.buffer, 1):
        if line := raw.decode("utf-8-sig", errors="replace").strip():
            yield number, line


def parse_line(line: str) -> tuple[str, str | None]:
    try:
        row = json.loads(line)
    except (ValueError, RecursionError):
        row = None
    if (
        not isinstance(row, dict)
        or not isinstance(row.get("question"), str)
        or not isinstance(row.get("as") or "", str)
    ):
        raise InvalidInput('Expected a JSON object such as {"question": "...", "as": "U123"}.')
    return row["question"], row.get("as")
