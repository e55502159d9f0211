"""The local terms of a briefing: those that people wrote down, and those that they explained in chat."""

from collections.abc import Iterator

from django.conf import settings
from django.db.models import Q
from django.urls import reverse

from memory.access import Actor
from memory.citations.sources import message_source
from memory.models import Channel, Message
from research.glossary.definitions import CUES, definitions_in
from research.glossary.lookup import define
from research.models import GlossaryEntry
from slackbot.cards.answers import byline
from slackbot.cards.fact_lists import MAX_LINES
from slackbot.outgoing.blocks import Card, escape, link

MESSAGES_SCANNED = 20_000
MESSAGES_READ = 100
ACRONYM_IN_BRACKETS = r"\([A-Z]{2,7}s?\)|[A-Z]{2,7} \("

Term = tuple[str, str, GlossaryEntry | Message]


def term_lines(card: Card, actor: Actor, channel: Channel | None, topic: str, used_in: str) -> list[str]:
    """First the terms that `used_in` needs explained. With no topic, the channel's other terms follow."""
    terms: dict[str, Term] = {}
    for term in [*terms_of_text(actor, f"{topic}\n{used_in}"), *([] if topic else terms_of_channel(actor, channel))]:
        if term[0].casefold() not in terms and term[1].casefold() not in terms:
            terms[term[0].casefold()] = term
    shown = list(terms.values())[: MAX_LINES + 1]
    card.citing(messages=[source for *_, source in shown[:MAX_LINES] if isinstance(source, Message)])
    return [f"• {escape(f'{term}: {meaning}', 300)} ({cited(source, actor)})" for term, meaning, source in shown]


def terms_of_text(actor: Actor, text: str) -> Iterator[Term]:
    for each in define(actor, text):
        entry = GlossaryEntry.objects.filter(pk=each.entry_id or 0).first()
        if source := entry or Message.objects.filter(pk=each.message_id or 0).first():
            yield each.term, each.meaning, source


def terms_of_channel(actor: Actor, channel: Channel | None) -> Iterator[Term]:
    here = Q(channel=channel) if channel else Q()
    for entry in GlossaryEntry.objects.visible_to(actor).filter(here).order_by("-written_at")[: MAX_LINES + 1]:
        yield entry.term, entry.meaning, entry
    recent = Message.objects.visible_to(actor).filter(here, bot_name="", document=None).order_by("-at")
    defining = Q(text__iregex=CUES) | Q(text__regex=ACRONYM_IN_BRACKETS)
    messages = Message.objects.filter(defining, pk__in=recent.values("pk")[:MESSAGES_SCANNED])
    for message in messages.order_by("-at")[:MESSAGES_READ]:
        for term, meaning in definitions_in(message.text):
            yield term, meaning, message


def cited(source: GlossaryEntry | Message, actor: Actor) -> str:
    if isinstance(source, Message):
        return byline(message_source(source), actor.zone)
    return link(settings.LORE_PUBLIC_URL + reverse("admin:glossary"), f"{source.author.name}, in the glossary")
