"""Cards that list: search results, and rows of facts."""

from collections.abc import Sequence
from typing import Any

from django.db.models import Q

from memory.access import NOTHING, Actor
from memory.citations.sources import Source
from memory.models import Fact, Message
from memory.timeline.selectors import FactView
from research.answering.from_timeline import day_of
from research.summaries.lines import fact_lines
from slackbot.cards.answers import byline, source_line
from slackbot.outgoing.blocks import Card, context, escape, link, notice, section


def search_card(actor: Actor, found: dict[str, Any]) -> Card:
    results = found["results"]
    notices = " ".join(found["notices"])
    if not results:
        return notice(f"Nothing matches. {notices}".strip())
    blocks = []
    for result in results:
        blocks.append(section(source_line(result, actor.zone)))
        if result.get("superseded_by"):
            blocks.append(context(f":warning: Superseded by {byline(result['superseded_by'], actor.zone)}"))
    blocks += [context(escape(notices))] if notices else []
    shown = [*results, *(each["superseded_by"] for each in results if each.get("superseded_by"))]
    return citing_sources(Card(f"Search results: {len(results)}", blocks), actor, shown)


def citing_sources(card: Card, actor: Actor, sources: Sequence[Source]) -> Card:
    named = NOTHING
    for channel, ts in (source["message"].split("/") for source in sources if "message" in source):
        named |= Q(channel__slack_id=channel, ts=ts)
    named |= Q(pk__in=[source["passage_id"] for source in sources if "passage_id" in source])
    facts = Fact.objects.filter(pk__in=[source["fact"] for source in sources if "fact" in source])
    return card.citing(facts, Message.objects.filter(named, channel__workspace=actor.workspace))


def fact_line(card: Card, view: FactView, actor: Actor) -> str:
    """A row of a list, as a summary words it. The card then cites what the row holds."""
    (line,) = fact_lines(actor, [view])
    card.citing(line.facts, line.messages)
    source = line.sources[0]
    day = day_of(line.at, actor.zone)
    where = source.get("document") or (source["channel"] and f"#{source['channel']}")
    return f"• {escape(line.text, 700)} ({link(source['permalink'], f'{where}, {day}' if where else day)})"
