"""A briefing: what someone new to a channel or a topic needs to know."""

import re
from datetime import timedelta
from itertools import islice

from django.utils import timezone

from memory.access import Actor
from memory.facts.completion import still_open
from memory.facts.selectors import fact_list
from memory.models import Channel, Fact
from memory.search.facts import search_facts
from memory.timeline.selectors import FactView, views_of
from slackbot.asking.replying import ReplyCard, reply
from slackbot.asking.request import Request, command
from slackbot.cards.fact_lists import MAX_LINES, add_facts, add_lines, soonest_first
from slackbot.cards.lists import fact_line
from slackbot.cards.terms import term_lines
from slackbot.commands.general import CHANNEL, channel_meant
from slackbot.outgoing.blocks import Card, escape, notice, section

Kind = Fact.Kind
FACTS_OF_A_KIND = 60
TOPIC_RESULTS = 40
RECENT_REVERSAL = timedelta(days=90)


@command(
    rf"brief(?:ing)?(?: me)?(?: on| about)?(?: {CHANNEL}| (?P<topic>.+))?",
    "brief [#channel or TOPIC]",
    "the decisions, owners, reversals, commitments and terms that a newcomer needs",
)
def brief(request: Request, match: re.Match[str]) -> None:
    topic = request.readable(match["topic"] or "")
    channel = None if topic else channel_meant(request, match) or request.channel_asked_in

    def card_for(actor: Actor) -> ReplyCard:
        card = brief_card(actor, channel, topic)
        return ReplyCard(card or notice("I know of nothing to brief you on there."), is_empty=card is None)

    reply(request, card_for)


def brief_card(actor: Actor, channel: Channel | None, topic: str) -> Card | None:
    views = about_topic(actor, topic) if topic else said_in(actor, channel)

    def of_kind(*kinds: str) -> list[FactView]:
        standing = (each for each in views if each.fact.signal != Fact.Signal.CANCELLATION and not each.step.is_done)
        return [each for each in standing if kind_of(each) in kinds]

    card = Card("Briefing", [])
    lately = timezone.now() - RECENT_REVERSAL
    add_facts(card, "Recent reversals", [each for each in views if each.replaces and each.fact.said_at > lately], actor)
    add_facts(card, "Standing decisions", of_kind(Kind.DECISION, Kind.DEADLINE), actor)
    add_facts(card, "Owners", of_kind(Kind.OWNER), actor)
    add_facts(card, "Open commitments", soonest_first(still_open(actor, of_kind(Kind.COMMITMENT))), actor)
    add_facts(card, "Worth knowing", of_kind(Kind.FACT), actor)
    used_in = "\n".join(each.fact.text for each in views if each.fact.pk in card.fact_ids)
    governed = of_kind(Kind.GLOSSARY)[:MAX_LINES]
    terms = [fact_line(card, each, actor) for each in governed] + term_lines(card, actor, channel, topic, used_in)
    add_lines(card, "Local terms", terms)
    if not card.blocks:
        return None
    is_named = channel and Channel.objects.visible_to(actor).filter(pk=channel.pk).exists()
    subject = topic or (str(channel) if is_named else actor.workspace.name)
    card.blocks.insert(0, section(f":compass: *Briefing: {escape(subject, 120)}*"))
    return card


def kind_of(view: FactView) -> str:
    """That of the statement which began its chain. A plain fact that someone changed has been decided."""
    kind = view.chain.facts[0].kind
    return Kind.DECISION if kind == Kind.FACT and view.replaces else kind


def said_in(actor: Actor, channel: Channel | None) -> list[FactView]:
    """Latest first. What was replaced elsewhere is left out, as is what replaced it."""
    here = Fact.objects.filter(channel=channel) if channel else Fact.objects.all()
    lists = (fact_list(actor=actor, among=here.filter(kind=kind), statuses=("current", "disputed")) for kind in Kind)
    views = (view for each in lists for view in islice(each, FACTS_OF_A_KIND) if channel in (None, view.fact.channel))
    return sorted(views, key=lambda view: view.fact.said_at, reverse=True)


def about_topic(actor: Actor, topic: str) -> list[FactView]:
    return standing([hit.view for hit in search_facts(actor=actor, text=topic, limit=TOPIC_RESULTS)])


def standing(views: list[FactView]) -> list[FactView]:
    chains = list(dict.fromkeys(view.chain for view in views))
    current = views_of(chains)
    return [current[pk] for pk in dict.fromkeys(step.first.pk for chain in chains for step in chain.standing)]
