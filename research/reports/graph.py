"""One question's graph: its subjects, people, deadlines and links, and what each did to which."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from memory.models import Fact
from memory.timeline.chain import Chain, Step
from research.answering.answer import shortened
from research.answering.from_timeline import speaker, value_of

EntityKind = Literal["subject", "value", "person", "deadline", "link"]
EdgeKind = Literal["decided", "changed", "supersedes", "disputes", "owns", "has", "due", "links"]


@dataclass(frozen=True)
class Entity:
    id: str
    kind: EntityKind
    label: str


@dataclass(frozen=True)
class Edge:
    source: str
    kind: EdgeKind
    target: str


@dataclass
class Graph:
    entities: dict[str, Entity] = field(default_factory=dict)
    edges: list[Edge] = field(default_factory=list)

    def entity(self, kind: EntityKind, key: object, label: str) -> str:
        """Numbered as they come, so that a graph carries no id of the database's."""
        number = sum(each.kind == kind for each in self.entities.values()) + 1
        return self.entities.setdefault(f"{kind}:{key}", Entity(f"{kind}-{number}", kind, label)).id

    def join(self, source: str, kind: EdgeKind, target: str) -> None:
        if (edge := Edge(source, kind, target)) not in self.edges:
            self.edges.append(edge)

    def sentences(self) -> list[str]:
        labels = {each.id: each.label for each in self.entities.values()}
        return [f"{labels[edge.source]} → {edge.kind} → {labels[edge.target]}" for edge in self.edges]

    def as_json(self) -> dict[str, Any]:
        return {"entities": [*map(asdict, self.entities.values())], "edges": [*map(asdict, self.edges)]}


def subject_of(chain: Chain) -> str:
    return shortened(next((fact.subject for fact in chain.facts if fact.subject), chain.facts[0].text), 80)


def graph_of(chains: Iterable[Chain]) -> Graph:
    """The chains are resolved already: the graph shows their verdicts and makes none of its own."""
    graph = Graph()

    def value(step: Step) -> str:
        return graph.entity("value", step.first.pk, value_of(step.first))

    for chain in chains:
        subject = graph.entity("subject", chain.facts[0].pk, subject_of(chain))
        held = {earlier for step in chain.steps for earlier in step.was}
        for step in (each for each in chain.steps if each in held or not each.successor):  # not a claim that lost
            fact, replaced = step.first, step.was
            author = graph.entity("person", fact.author_id, speaker(fact))
            graph.join(author, "changed" if replaced else "decided", value(step))
            for earlier in replaced:
                graph.join(value(step), "supersedes", value(earlier))
            if step.successor is None:
                graph.join(subject, "has", value(step))
                for rival in (each for each in step.rivals if not each.successor and each.first.said_at < fact.said_at):
                    graph.join(value(step), "disputes", value(rival))
                add_standing(graph, subject, fact)
    return graph


def add_standing(graph: Graph, subject: str, fact: Fact) -> None:
    if fact.owner:
        graph.join(graph.entity("person", fact.owner.pk, fact.owner.name), "owns", subject)
    if fact.due_on:
        graph.join(subject, "due", graph.entity("deadline", fact.due_on, fact.due_on.isoformat()))
    for url in fact.links:
        graph.join(subject, "links", graph.entity("link", url, url))
