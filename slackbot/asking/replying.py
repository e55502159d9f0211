"""Reply to what was said to Lore, using only what everyone who will read the reply may see."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from django.db.models import Q

from integrations.llm.endpoints import default_endpoint
from integrations.mcp.models import Integration, IntegrationQuerySet
from memory.access import Actor
from memory.models import Channel, Fact, Message
from research.answering.evidence import searched
from research.models import Route
from research.questions.follow_ups import needs_earlier_question
from research.respond import answer_routed
from research.routing import AskedQuestion, RoutedQuestion, route
from research.runs.live_search import LiveSearch
from research.runs.reply import Reply
from research.runs.trace import Listener
from slackbot.asking.request import Request
from slackbot.cards.answers import answer_card
from slackbot.cards.approvals import APPROVAL, show_approval
from slackbot.models import Post
from slackbot.outgoing.blocks import Card, context, link, notice
from slackbot.outgoing.posts import Place, post_add, post_replace

HERE = re.compile(r"\bin this channel\b", re.IGNORECASE)


@dataclass
class ReplyCard:
    """A card, and the builder that remakes it when a source changes. With no builder, it is then withdrawn."""

    card: Card | None
    builder: str = ""
    arguments: dict[str, Any] = field(default_factory=dict)
    is_empty: bool = False


def route_question(request: Request, markup: str, *, deep: bool = False) -> RoutedQuestion:
    text = request.readable(markup)
    if request.channel:
        text = HERE.sub(f"in:{request.channel.slack_id} ", text)
    asked_in = request.question.key if request.question.ts else ""
    question = AskedQuestion(
        text, deep=deep, conversation=request.conversation, asked_in=asked_in, channel=request.channel
    )
    return route(request.reader, question)


def answer_for(
    reader: Actor,
    request: Request,
    routed: RoutedQuestion,
    *,
    listener: Listener | None = None,
    live: LiveSearch | None = None,
) -> Reply:
    if reader == routed.actor:
        found = answer_routed(routed, listener=listener, live=live)
    else:
        # The asker's fuller answer is a private question of its own. The first answer has made any writes.
        found = answer_routed(route(reader, routed.question), live=live, may_write=False)
    if found.approval and not is_answered_by_approval_card(request, found):
        place = Place.direct(request.question.asker) if request.place.is_ephemeral else request.place
        show_approval(found.approval, place)
    return found


def is_answered_by_approval_card(request: Request, found: Reply) -> bool:
    """The approval's card is the reply to a request to act, except where Lore could not keep it up to date."""
    return found.route == Route.HIGH_CONSEQUENCE and not request.place.is_ephemeral


def card_for_action(request: Request, found: Reply, actor: Actor) -> ReplyCard:
    if found.approval and is_answered_by_approval_card(request, found):
        return ReplyCard(None, APPROVAL, {APPROVAL: str(found.approval.pk)})
    if found.approval:
        return ReplyCard(notice(f"{found.headline} Its card is in our direct message."))
    return ReplyCard(answer_card(found, actor.zone), is_empty=True)


def reply(request: Request, card_for: Callable[[Actor], ReplyCard], *, question: str = "") -> None:
    """Reply with what everyone there may see. An asker who may see more gets that in a direct message."""
    if not (request.is_public and request.channel):
        publish(request, request.place, card_for(request.reader))
        return
    shared = request.reader
    if not Post.objects.filter(workspace=shared.workspace, key=request.reply_key).exists():
        publish(request, request.place, card_for(shared))
    alone = replace(request.actor, asks_from_slack_only=request.channel.slack_only)
    if not sees_more(alone, shared) or finds_nothing_more(alone, shared, question):
        return
    fuller = card_for(alone)
    if fuller.card and not fuller.is_empty and uses_hidden_sources(fuller.card, shared):
        heading = f":lock: A fuller answer to {link(request.permalink, 'your question')}, from what only some can see."
        fuller.card.blocks.insert(0, context(heading))
        post_add(
            key=f"fuller:{request.question.key}",
            place=Place.direct(request.question.asker),
            card=fuller.card,
            builder=fuller.builder,
            arguments=fuller.arguments,
        )


def reply_privately(request: Request, card: Card) -> None:
    publish(request, request.private_place, ReplyCard(card))


def publish(request: Request, place: Place, made: ReplyCard) -> None:
    """Post the reply, in place of any note that says that Lore is at work."""
    arguments = made.arguments | {"is_awaited": True}
    post = post_add(key=request.reply_key, place=place, card=made.card, builder=made.builder, arguments=arguments)
    if post.arguments.get("is_placeholder"):
        post_replace(post, made.card, builder=made.builder, arguments=arguments)


def sees_more(actor: Actor, shared: Actor) -> bool:
    channels = Channel.objects.visible_to(actor).exclude(pk__in=Channel.objects.visible_to(shared))
    own = Fact.objects.visible_to(actor).filter(Q(private_to__isnull=False) | Q(group__isnull=False))
    has_more = channels.exists() or own.exists() or integrations_hidden_from(shared).usable_by(actor).exists()
    return has_more or actor.reads_public != shared.reads_public


def finds_nothing_more(alone: Actor, shared: Actor, question: str) -> bool:
    """Whether a search as the asker finds only what everyone may see.

    Most people are in some private channel, and a search is cheaper than asking a language model everything twice.
    """
    has_model = default_endpoint(alone.workspace) is not None
    if (
        not (question and has_model)
        or needs_earlier_question(question)
        or integrations_hidden_from(shared).usable_by(alone).exists()
    ):
        return False
    evidence = searched(alone, question).build()
    return not uses_hidden_sources(Card("", []).citing(evidence.facts, evidence.messages), shared)


def integrations_hidden_from(shared: Actor) -> IntegrationQuerySet:
    readers = Integration.objects.filter(workspace=shared.workspace, is_read_only=True)
    return readers.exclude(pk__in=Integration.objects.visible_to(shared))


def uses_hidden_sources(card: Card, shared: Actor) -> bool:
    messages = Message.objects.filter(pk__in=card.message_ids).exclude(channel__in=Channel.objects.visible_to(shared))
    facts = Fact.objects.filter(pk__in=card.fact_ids).exclude(pk__in=Fact.objects.visible_to(shared))
    return (
        messages.exists() or facts.exists() or integrations_hidden_from(shared).filter(name__in=card.live_from).exists()
    )
