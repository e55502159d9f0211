"""Cards that list: search results, and recent changes."""

from collections.abc import Sequence
from typing import Any

from django.db.models import Q

from memory.access import NOTHING, Actor
from memory.models import Fact, Message
from memory.sources import Source, statement_source
from memory.timeline.reading import FactView
from research.answering.lists import summary
from slackbot.cards.answers import credit, dismissable, source_line
from slackbot.outgoing.blocks import Card, context, escape, notice, section

MOST_CHANGES = 20


def search_card(actor: Actor, found: dict[str, Any]) -> Card:
    results, notices = found["results"], " ".join(found["notices"])
    if not results:
        return notice(f"Nothing matches. {notices}".strip())
    blocks = []
    for result in results:
        blocks.append(section(source_line(result, actor.zone)))
        if result.get("superseded_by"):
            blocks.append(context(f":warning: Superseded by {credit(result['superseded_by'], actor.zone)}"))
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


def fact_line(view: FactView, actor: Actor) -> str:
    return f"• {escape(summary(view), 300)} ({credit(statement_source(view.fact), actor.zone)})"


def changes_card(actor: Actor, views: Sequence[FactView], stretch: str) -> Card:
    if not views:
        return notice(f"Nothing is new or changed{stretch}.")
    title, shown = f"New or changed{stretch}", views[:MOST_CHANGES]
    blocks = [section(f"*{title}*"), *(dismissable(fact_line(view, actor), view.fact) for view in shown)]
    if len(views) > MOST_CHANGES:
        blocks.append(context("There is more. Name a channel or fewer days, or open `/lore console`."))
    return Card(title, blocks).citing(step.first for view in shown for step in (view.step, *view.replaces))
