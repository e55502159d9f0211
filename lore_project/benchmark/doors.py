"""Time each feature through each door that offers it.

REST, MCP and the console are called over HTTP. The command line is timed without its start-up, which `cold` measures.
Slack is timed from the moment that a worker takes a question until the reply is queued, so nothing is sent.
"""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import redirect_stderr
from functools import partial
from importlib import import_module
from io import StringIO
from itertools import count, cycle
from pathlib import Path
from statistics import median
from typing import Any
from urllib.parse import urlsplit
from uuid import uuid4

from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command
from django.db import transaction

from integrations.credentials.keys import key_create
from lore_project.benchmark.corpus import MEMBER
from lore_project.benchmark.figures import Figure, seconds_for
from lore_project.benchmark.server import CallFailed, Client, Server, running_lore
from memory.access import Actor, Door
from memory.auth.signin import sign_in_link
from memory.errors import LoreError
from memory.facts.selectors import fact_list
from memory.models import Fact, Message, Person, Role, Workspace
from memory.workspaces.people import person_set_roles
from slackbot.answers.job import handle_text
from slackbot.asking.request import Request
from slackbot.client import Slack
from slackbot.models import Installation, Question

CATCH_UP, LOG = "catch me up on the last 30 days", "decision log"
CONSOLE_LISTS = {"overview": "", "list of facts": "memory/fact/", "list of runs": "runs/", "audit log": "audit/"}
UPLOADED_MESSAGES = 20
Calls = dict[str, Callable[[], object]]
"""By the name of the feature."""


class Inputs:
    """Every door asks the same questions. A write takes a row that no earlier write has changed."""

    def __init__(self, member: Person, questions: list[str]) -> None:
        self.questions, actor = questions, Actor.of(member, Door.CLI)
        latest = Message.objects.visible_to(actor).filter(document=None).select_related("channel").order_by("-at")
        recent = list(latest[:1000])
        self.text = "\n\n".join(message.text for message in recent[:UPLOADED_MESSAGES])
        self.to_read = cycle([message.ref for message in recent[:100:10]])
        self.to_erase = (message.ref for message in recent[::-1])
        captured = Fact.objects.filter(origin=Fact.Origin.CAPTURED)
        self.to_correct = (view.fact.pk for view in fact_list(actor=actor, among=captured, statuses=["current"]))
        self.values = map(str, count(1000))
        self.start_again()

    def start_again(self) -> None:
        self.to_ask = cycle(self.questions)

    def question(self) -> str:
        return next(self.to_ask)

    def file(self) -> SimpleUploadedFile:
        name = f"{uuid4().hex}.txt"
        return SimpleUploadedFile(name, f"{name}\n\n{self.text}".encode())

    def fact_id(self) -> str:
        if (pk := next(self.to_correct, None)) is None:
            raise CallFailed("no fact left to correct")
        return str(pk)


def command_line_calls(inputs: Inputs) -> Calls:
    def lore(*arguments: str) -> None:
        with redirect_stderr(StringIO()):
            call_command(*arguments, stdout=StringIO())

    def import_file() -> None:
        with tempfile.TemporaryDirectory() as folder, inputs.file() as file:
            (path := Path(folder, file.name or "")).write_bytes(file.read())
            lore("importfile", str(path))

    return {
        "search": lambda: lore("search", inputs.question()),
        "ask": lambda: lore("ask", inputs.question()),
        "research": lambda: lore("ask", "--deep", inputs.question()),
        "catch-up": lambda: lore("ask", CATCH_UP),
        "decision log": lambda: lore("ask", LOG),
        "list of facts": lambda: lore("facts", "--json"),
        "erasure": lambda: lore("erase", next(inputs.to_erase)),
        "upload": import_file,
    }


class OfflineSlack(Slack):
    def call(self, method: str, **arguments: Any) -> dict[str, Any]:
        raise CallFailed(f"it would call Slack's {method}")


def slack_calls(inputs: Inputs, member: Person) -> Calls:
    for module in ("general", "catch_up"):  # which registers their commands
        import_module(f"slackbot.commands.{module}")
    slack = OfflineSlack(Installation(workspace=member.workspace))

    @transaction.atomic
    def say(text: str) -> None:
        where = {"surface": Question.Surface.DIRECT, "channel_slack_id": "D0", "text": text}
        question = Question.objects.create(workspace=member.workspace, asker=member, key=uuid4().hex, **where)
        handle_text(Request(slack, question, None), text)
        transaction.set_rollback(True)

    return {
        "search": lambda: say(f"search {inputs.question()}"),
        "ask": lambda: say(inputs.question()),
        "research": lambda: say(f"research {inputs.question()}"),
        "catch-up": lambda: say(CATCH_UP),
        "decision log": lambda: say(LOG),
    }


def rest_calls(inputs: Inputs, client: Client) -> Calls:
    ask = partial(client.post_json, "/api/v1/ask")
    return {
        "search": lambda: client.get("/api/v1/search", q=inputs.question()),
        "ask": lambda: ask(question=inputs.question()),
        "research": lambda: ask(question=inputs.question(), deep=True),
        "catch-up": lambda: ask(question=CATCH_UP),
        "decision log": lambda: client.get("/api/v1/decisions"),
        "conversation": lambda: client.get("/api/v1/conversation", ref=next(inputs.to_read)),
        "pack": lambda: client.get("/api/v1/pack"),
        "list of facts": lambda: client.get("/api/v1/facts"),
        "correction": lambda: client.post_json(
            f"/api/v1/facts/{inputs.fact_id()}/correct", value=next(inputs.values), reason="Timing"
        ),
        "erasure": lambda: client.send("DELETE", f"/api/v1/messages/{next(inputs.to_erase)}"),
        "upload": lambda: client.post_form("/api/v1/documents", file=inputs.file()),
    }


def mcp_calls(inputs: Inputs, client: Client) -> Calls:
    ask = partial(client.call_tool, "lore_ask")
    return {
        "search": lambda: client.call_tool("org_memory_search", query=inputs.question()),
        "ask": lambda: ask(question=inputs.question()),
        "research": lambda: ask(question=inputs.question(), deep=True),
        "catch-up": lambda: ask(question=CATCH_UP),
        "decision log": lambda: ask(question=LOG),
        "conversation": lambda: client.call_tool("lore_read", ref=next(inputs.to_read)),
        "pack": lambda: client.call_tool("lore_bootstrap"),
    }


def console_calls(inputs: Inputs, client: Client) -> Calls:
    ask = partial(client.post_form, "/console/ask/")
    return {
        "search": lambda: client.get("/console/search/", q=inputs.question()),
        "ask": lambda: ask(question=inputs.question()),
        "research": lambda: ask(question=inputs.question(), deep="on"),
        "catch-up": lambda: ask(question=CATCH_UP),
        "decision log": lambda: client.get("/console/decisions/"),
        "conversation": lambda: client.get("/console/conversation/", message=next(inputs.to_read)),
        **{name: partial(client.get, f"/console/{path}") for name, path in CONSOLE_LISTS.items()},
        "correction": lambda: client.post_form(
            f"/console/memory/fact/{inputs.fact_id()}/change/",
            action="correct",
            value=next(inputs.values),
            reason="Timing",
        ),
        "erasure": lambda: client.post_form("/console/search/", erase=next(inputs.to_erase)),
        "upload": lambda: client.post_form("/console/documents/", files=inputs.file()),
    }


def signed_in(server: Server, member: Person) -> Client:
    client = Client(server)
    path = urlsplit(sign_in_link(actor=Actor.of(member, Door.CLI), person=member)).path
    client.get(path)
    client.post_form(path)
    return client


def door_figures(workspace: Workspace, questions: list[str], repeats: int) -> Iterator[Figure]:
    host = Actor.system(workspace, Door.CLI)
    roles = [Role.REVIEWER, Role.AUDITOR, Role.OPERATOR]
    member = person_set_roles(actor=host, person_id=workspace.people.get(slack_id=MEMBER).pk, roles=roles)
    key = key_create(actor=host, person=member, name="Benchmark", scopes=["write"], days=1)
    inputs = Inputs(member, questions)
    with running_lore("web") as server:
        doors = {
            "command line": command_line_calls(inputs),
            "Slack": slack_calls(inputs, member),
            "REST": rest_calls(inputs, Client(server, key)),
            "MCP": mcp_calls(inputs, Client(server, key)),
            "console": console_calls(inputs, signed_in(server, member)),
        }
        for feature in dict.fromkeys(feature for calls in doors.values() for feature in calls):
            for door, calls in doors.items():
                if feature in calls:
                    inputs.start_again()
                    yield timed(f"{feature}: {door}", calls[feature], repeats)


def timed(measure: str, call: Callable[[], object], repeats: int) -> Figure:
    """The first call only loads what the others need."""
    try:
        _, *seconds = (seconds_for(call) for _ in range(1 + repeats))
    except CallFailed as error:
        raise LoreError(f"The benchmark could not time “{measure}”: {error}.") from None
    return Figure(measure, 1000 * median(seconds), "ms", f"median of {repeats}; slowest {1000 * max(seconds):,.0f}")
