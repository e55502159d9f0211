"""Lists of facts under headings, as digests, briefings and Home show them."""

from collections.abc import Iterable, Sequence
from datetime import date

from memory.access import Actor
from memory.dates import spelled
from memory.facts.selectors import Conflict
from memory.models import Fact
from memory.sources import statement_source
from memory.timeline.reading import FactView
from research.answering.wording import value_of
from slackbot.cards.answers import credit, dismissable
from slackbot.cards.lists import fact_line
from slackbot.outgoing.blocks import Card, escape, sections

MOST_LINES = 8


def add_lines(card: Card, title: str, lines: Sequence[str]) -> None:
    if lines:
        card.blocks += sections([f"*{title}*", *lines[:MOST_LINES], *(["…and more."] if lines[MOST_LINES:] else [])])


def add_rows(card: Card, title: str, views: Sequence[FactView], lines: list[str]) -> None:
    """A row for each line, with its fact's button. The heading shares the first row, since a card has 50 at most."""
    if lines:
        lines[0] = f"*{title}*\n{lines[0]}"
        lines[-1] += "\n…and more." if len(views) > len(lines) else ""
        card.blocks += [dismissable(line, view.fact) for line, view in zip(lines, views, strict=False)]


def facts_shown(views: Iterable[FactView]) -> list[Fact]:
    return [step.first for view in views for step in (view.step, *view.replaces)]


def add_facts(card: Card, title: str, views: Sequence[FactView], actor: Actor) -> None:
    add_rows(card, title, views, [fact_line(view, actor) for view in views[:MOST_LINES]])
    card.citing(facts_shown(views[:MOST_LINES]))


def owner_name(view: FactView) -> str:
    return next((fact.owner.name for fact in reversed(view.chain.facts) if fact.owner), "Someone")


def commitment_line(view: FactView, actor: Actor) -> str:
    fact = view.fact
    due = f", due {spelled(fact.due_on)}" if fact.due_on else ""
    words = escape(f"{owner_name(view)}{due}: {view.sentence}", 300)
    return f"• {words} ({credit(statement_source(fact), actor.zone)})"


def soonest_first(views: Iterable[FactView]) -> list[FactView]:
    return sorted(views, key=lambda view: view.fact.due_on or date.max)


def add_commitments(card: Card, title: str, views: Sequence[FactView], actor: Actor) -> None:
    add_rows(card, title, views, [commitment_line(view, actor) for view in views[:MOST_LINES]])
    card.citing(view.fact for view in views[:MOST_LINES])


def sides_of(conflict: Conflict) -> tuple[Fact, Fact]:
    return conflict.earlier.first, conflict.later.first


def conflict_line(conflict: Conflict, actor: Actor) -> str:
    sides = (f"{escape(value_of(each))} ({credit(statement_source(each), actor.zone)})" for each in sides_of(conflict))
    return f"• {escape(conflict.earlier.first.subject or 'Two values', 80)}: {' or '.join(sides)}"
