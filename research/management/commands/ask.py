from contextlib import suppress
from typing import Any

from django.core.management import CommandParser

from memory.access import Actor
from memory.cli.base import QuestionCommand
from memory.errors import ModelUnavailable
from memory.neural.encoders import PARTS, encoder
from memory.search.embedder import current_embedder
from memory.text.dates import parse_day
from research.glossary.client import warm_up_glossary
from research.respond import respond
from research.terminal.answers import print_answer
from research.terminal.reports import print_phase, print_report


class Command(QuestionCommand):
    help = "Answer a question with the current value, what it replaced, and links to the messages."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--as-of", metavar="DATE", help="answer as things stood at the end of this day")
        parser.add_argument("--deep", action="store_true", help="research it, and print the trace and a cited report")

    def handle(self, *args: Any, **options: Any) -> None:
        if options["deep"]:
            warm_up_glossary()
        super().handle(*args, **options)

    def warm_up(self) -> None:
        with suppress(ModelUnavailable):
            current_embedder()
            for name in PARTS:
                encoder(name)

    def reply(self, actor: Actor, question: str, options: dict[str, Any]) -> dict[str, Any]:
        as_of = parse_day(options["as_of"], "--as-of") if options["as_of"] else None
        listener = None if options["json"] else print_phase
        return respond(actor=actor, question=question, as_of=as_of, deep=options["deep"], listener=listener).as_json()

    def show(self, reply: dict[str, Any]) -> None:
        (print_report if reply["report"] else print_answer)(self.console, reply)
