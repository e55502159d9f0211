"""Lay a question's graph out in columns, for `console/graph.html`: people, values, subjects, then dates and links."""

from dataclasses import dataclass
from statistics import mean
from typing import Any

COLUMNS = {"person": 0, "value": 1, "subject": 2, "deadline": 3, "link": 3}
WIDTH = 180
HEIGHT = 34
ACROSS = 280
DOWN = 68
MAX_VALUES = 16


@dataclass
class Node:
    kind: str
    label: str
    column: int
    x: int = 0
    y: int = 0
    is_replaced: bool = False


@dataclass(frozen=True)
class Arrow:
    kind: str
    path: str
    label_x: int
    label_y: int


@dataclass(frozen=True)
class Drawing:
    nodes: list[Node]
    arrows: list[Arrow]
    sentences: list[str]
    """The whole graph in words, for a screen reader and for what was left out."""
    left_out: int
    width: int
    height: int


def drawing_of(graph: dict[str, Any]) -> Drawing | None:
    """`graph` is `Graph.as_json()`, as a run keeps it."""
    every = {each["id"]: Node(each["kind"], each["label"], COLUMNS[each["kind"]]) for each in graph["entities"]}
    edges = [(each["source"], each["kind"], each["target"]) for each in graph["edges"]]
    values = [key for key, node in every.items() if node.kind == "value"]
    if not values:
        return None
    placed = {key: every[key] for key in values[:MAX_VALUES]}
    for row, node in enumerate(placed.values()):
        node.y = row * DOWN
    for column in (2, 0, 3):
        position_beside(placed, {key: node for key, node in every.items() if node.column == column}, edges)
    for node in placed.values():
        node.x = node.column * ACROSS
    for _, kind, target in edges:
        every[target].is_replaced |= kind == "supersedes"
    return Drawing(
        nodes=list(placed.values()),
        arrows=[arrow(placed[a], kind, placed[b]) for a, kind, b in edges if a in placed and b in placed],
        sentences=[f"{every[a].label} → {kind} → {every[b].label}" for a, kind, b in edges],
        left_out=len(values[MAX_VALUES:]),
        width=max(node.x for node in placed.values()) + WIDTH,
        height=max(node.y for node in placed.values()) + HEIGHT,
    )


def position_beside(placed: dict[str, Node], column: dict[str, Node], edges: list[tuple[str, str, str]]) -> None:
    """Each node goes level with its neighbours, or as near below as there is room."""
    pairs = [pair for a, _, b in edges for pair in ((a, b), (b, a))]
    heights = {key: [placed[other].y for own, other in pairs if own == key and other in placed] for key in column}
    free = 0
    for wanted, key in sorted((round(mean(each)), key) for key, each in heights.items() if each):
        placed[key] = column[key]
        placed[key].y = max(wanted, free)
        free = placed[key].y + HEIGHT + 10


def arrow(source: Node, kind: str, target: Node) -> Arrow:
    if source.column == target.column:
        x, is_up = source.x + WIDTH // 4, target.y < source.y
        start, end = (source.y, target.y + HEIGHT) if is_up else (source.y + HEIGHT, target.y)
        return Arrow(kind, f"M{x} {start}V{end}", x + 44, start + (-12 if is_up else 20))
    x1, x2 = (source.x + WIDTH, target.x) if source.column < target.column else (source.x, target.x + WIDTH)
    y1 = source.y + HEIGHT // 2
    y2 = target.y + HEIGHT // 2
    middle = (x1 + x2) // 2
    if abs(source.column - target.column) > 1:  # it passes under the row of values that it would cross
        dip = max(y1, y2) + DOWN // 2 + 4
        return Arrow(kind, f"M{x1} {y1}C{x1 + 60} {dip} {x2 - 60} {dip} {x2} {y2}", x2 - 50, y2 + 24)
    gap = (ACROSS - WIDTH) // 2
    return Arrow(
        kind, f"M{x1} {y1}C{middle} {y1} {middle} {y2} {x2} {y2}", x2 + (-gap if x1 < x2 else gap), (y1 + y2) // 2 - 5
    )
