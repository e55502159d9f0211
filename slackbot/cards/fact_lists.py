"""Lists of facts under headings, as digests, briefings and Home show them."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from itertools import islice

from memory.access import Actor
from memory.citations.sources import statement_source
from memory.facts.selectors import Conflict
from memory.models import Fact
from memory.timeline.selectors import FactView
from research.answering.from_timeline import value_of
from research.summaries.lines import worth_listing
from slackbot.cards.answers import byline, dismissable
from slackbot.cards.lists import fact_line
from slackbot.outgoing.blocks import Card, escape, sections

MAX_LINES = 8


def add_lines(card: Card, title: str, lines: Sequence[str]) -> None:
    if lines:
        card.blocks += sections([f"*{title}*", *lines[:MAX_LINES], *(["…and more."] if lines[MAX_LINES:] else [])])


def not_yet_listed(card: Card, views: Iterable[FactView]) -> Iterator[FactView]:
    """The facts worth listing that the card does not show yet."""
    return (view for view in worth_listing(views) if view.fact.pk not in card.fact_ids)


def add_facts(card: Card, title: str, views: Iterable[FactView], actor: Actor) -> None:
    """A row for each, with its button. The heading shares the first row, since a card has 50 at most."""
    found = list(islice(not_yet_listed(card, views), MAX_LINES + 1))
    if lines := [fact_line(card, view, actor) for view in found[:MAX_LINES]]:
        lines[0] = f"*{title}*\n{lines[0]}"
        lines[-1] += "\n…and more." if found[MAX_LINES:] else ""
        card.blocks += [dismissable(line, view.fact) for line, view in zip(lines, found, strict=False)]


def soonest_first(views: Iterable[FactView]) -> list[FactView]:
    return sorted(views, key=lambda view: view.fact.due_on or date.max)


def sides_of(conflict: Conflict) -> tuple[Fact, Fact]:
    return conflict.earlier.first, conflict.later.first


def conflict_line(conflict: Conflict, actor: Actor) -> str:
    sides = (f"{escape(value_of(each))} ({byline(statement_source(each), actor.zone)})" for each in sides_of(conflict))
    return f"• {escape(conflict.earlier.first.subject or 'Two values', 80)}: {' or '.join(sides)}"
