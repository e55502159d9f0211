"""Search, ask and research, as a member and as a guest who sees about one message in a hundred."""

from collections.abc import Iterator
from statistics import mean

from lore_project.benchmark.corpus import GUEST, MEMBER
from lore_project.benchmark.figures import Figure, latency, peak_memory
from memory.access import Actor, Door
from memory.models import Message, Workspace
from memory.search.messages import finder_for
from memory.search.query import read_query
from memory.search.results import search
from memory.work.progress import progress
from memory.workspaces.lookups import person_find
from research.respond import respond

TOP = 10
COMPARED = 30


def reader(workspace: Workspace, name: str) -> Actor:
    return Actor.of(person_find(workspace, name), Door.CLI)


def search_figures(workspace: Workspace, queries: list[str]) -> Iterator[Figure]:
    messages = Message.objects.live().filter(channel__workspace=workspace).count()
    for measure, name in (("search", MEMBER), ("guest's search", GUEST)):
        yield from reader_figures(measure, reader(workspace, name), queries, messages)


def reader_figures(measure: str, actor: Actor, queries: list[str], messages: int) -> Iterator[Figure]:
    yield from latency(measure, lambda text: search(actor=actor, text=text), queries)
    shares, seen = [], Message.objects.visible_to(actor).count() / messages
    with progress("Scanning exactly", len(queries[:COMPARED])) as advance:
        for text in queries[:COMPARED]:
            shares.append(share_of_exact(actor, text))
            advance(1)
    yield Figure(f"{measure} recall", 100 * mean(shares), "%", f"of an exact scan's top ten; sees {seen:.1%}")


def share_of_exact(actor: Actor, text: str) -> float:
    """By similarity rather than by id, since equal texts tie."""
    finder = finder_for(read_query(actor, text))
    found, exact = (
        sorted((each.similarity for each in finder.describe(ids, [])), reverse=True)[:TOP]
        for ids in (finder.by_meaning(), finder.by_exact_scan(TOP))
    )
    return sum(similarity >= exact[-1] for similarity in found) / len(exact) if exact else 1


def ask_figures(workspace: Workspace, questions: list[str]) -> Iterator[Figure]:
    actor = reader(workspace, MEMBER)
    yield from latency("ask", lambda question: respond(actor=actor, question=question), questions)


def research_figures(workspace: Workspace, questions: list[str]) -> Iterator[Figure]:
    actor = reader(workspace, MEMBER)
    yield from latency("research", lambda question: respond(actor=actor, question=question, deep=True), questions)
    yield peak_memory("after answering")
