"""Build the sources that answers and facts cite. Each comes from a stored row, and never from a model."""

from collections.abc import Iterable
from typing import Any

from django.conf import settings

from memory.citations.forwards import Forward, forward_holding
from memory.models import Fact, Message
from memory.models.documents import LIBRARY

Source = dict[str, Any]


def message_source(message: Message) -> Source:
    """For a passage of a file, `author` names the document, section and page, so that every citation shows them."""
    document = message.document
    reference: Source = {"message": message.ref}
    if document:
        reference = {"document": document.name, "section": message.section, "page": message.page}
        reference |= {"is_dated": document.is_dated, "passage_id": message.pk}
    return reference | {
        "text": message.text,
        "author": message.author_name,
        "channel": None if message.channel.slack_id == LIBRARY else message.channel.name,
        "at": message.at.isoformat(),
        "permalink": message.permalink,
    }


def ref_of(source: Source) -> str:
    """The shortest name that finds it again."""
    return str(next(source[key] for key in ("message", "passage_id", "fact", "permalink") if key in source))


def is_dated(source: Source) -> bool:
    """The `at` of a file with no date is only when it was added."""
    return bool(source.get("is_dated", source.get("at")))


def byline_of(fact: Fact) -> str:
    sender = fact.author.byline if fact.author else "Someone"
    forward = forward_of(fact)
    return f"{forward.author}, forwarded by {sender}" if forward and forward.author else sender


def forward_of(fact: Fact) -> Forward | None:
    return forward_holding(fact.message.text, fact.quote or fact.text) if fact.message else None


def fact_url(fact: Fact) -> str:
    return f"{settings.LORE_PUBLIC_URL}/console/memory/fact/{fact.pk}/change/"


def statement_source(fact: Fact) -> Source:
    """Where one statement was made."""
    if message := fact.message:
        # The rest of the message may have been forgotten, or the wording edited since.
        is_whole = message.state == Message.State.LIVE and fact.edited_at == message.edited_at
        source = message_source(message)
        if forward_of(fact):
            source |= {"author": byline_of(fact), "at": fact.said_at.isoformat()}
        if not (is_whole or fact.proposal_id):
            source["text"] = fact.quote or fact.text
        return source
    return {
        "fact": str(fact.pk),
        "text": fact.text,
        "author": byline_of(fact),
        "channel": fact.channel.name if fact.channel else None,
        "at": fact.said_at.isoformat(),
        "permalink": fact_url(fact),
    }


def sources_of(facts: Iterable[Fact]) -> list[Source]:
    """The statements, each followed by the proposal that it approved."""
    sources: list[Source] = []
    for fact in facts:
        sources += [statement_source(fact), *([message_source(fact.proposal)] if fact.proposal else [])]
    return list({(each["permalink"], each["text"]): each for each in sources}.values())


def link_sources(facts: Iterable[Fact]) -> list[Source]:
    """The pull requests, tickets and pages that the statements link to."""
    links = {url: statement_source(fact) for fact in facts for url in fact.links}
    return [
        {"url": url, "text": url, "permalink": url} | {key: source[key] for key in ("author", "channel", "at")}
        for url, source in links.items()
    ]


def all_stand(messages: Iterable[Message], facts: Iterable[Fact]) -> bool:
    """Whether none has been erased or forgotten since it was read. A fact that was never stored cannot have been."""
    message_ids = {each.pk for each in messages}
    fact_ids = {each.pk for each in stored(facts)}
    live = Message.objects.live().filter(pk__in=message_ids)
    in_force = Fact.objects.in_force().filter(pk__in=fact_ids)
    return (live.count(), in_force.count()) == (len(message_ids), len(fact_ids))


def stored(facts: Iterable[Fact]) -> list[Fact]:
    """The facts that are in the database. Answering also makes facts that it never saves."""
    return [each for each in facts if each.is_saved]
