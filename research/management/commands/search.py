from contextlib import suppress
from typing import Any

from django.core.management import CommandParser

from memory.access import Actor
from memory.cli.base import QuestionCommand
from memory.cli.sources import print_source
from memory.errors import ModelUnavailable
from memory.search.embedder import current_embedder
from memory.search.messages import search_messages
from memory.search.results import search
from memory.work.progress import notice
from research.deep.search import search_deeply
from research.glossary.client import warm_up_glossary


class Command(QuestionCommand):
    help = "Find messages by words and meaning. Narrow with in:#channel, from:@person, before:DATE, after:DATE."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--limit", type=int, default=10, help="how many results (default 10, at most 200)")
        parser.add_argument("--deep", action="store_true", help="weigh whole discussions, and follow further hops")

    def handle(self, *args: Any, **options: Any) -> None:
        if options["deep"]:
            warm_up_glossary()
        super().handle(*args, **options)

    def warm_up(self) -> None:
        with suppress(ModelUnavailable):
            current_embedder()

    def reply(self, actor: Actor, question: str, options: dict[str, Any]) -> dict[str, Any]:
        find = search_deeply if options["deep"] else search_messages
        return search(actor=actor, text=question, limit=options["limit"], find=find)

    def show(self, reply: dict[str, Any]) -> None:
        for text in reply["notices"]:
            notice(text)
        for number, source in enumerate(reply["results"], 1):
            print_source(self.console, source, f"{number}.")
            self.console.print()
        if not reply["results"]:
            self.console.print("Nothing found.")
