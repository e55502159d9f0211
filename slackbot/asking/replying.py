"""Reply to what was said to Lore, under the audience rule."""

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
from research.respond import respond
from research.runs.follow_ups import leans_back
from research.runs.reply import Reply
from slackbot.asking.request import Request
from slackbot.cards.answers import answer_card
from slackbot.cards.approvals import APPROVAL, show_approval
from slackbot.models import Post
from slackbot.outgoing.blocks import Card, context, link, notice
from slackbot.outgoing.posts import Place, post_add, post_replace

HERE = re.compile(r"\bin this channel\b", re.IGNORECASE)


@dataclass
class Draft:
    """A card, and how to make it afresh when a source changes. With no builder it is withdrawn instead."""

    card: Card | None
    builder: str = ""
    arguments: dict[str, Any] = field(default_factory=dict)
    is_empty: bool = False


def question_text(request: Request, markup: str) -> str:
    text = request.readable(markup)
    return HERE.sub(f"in:{request.channel.slack_id} ", text) if request.channel else text


def respond_to(request: Request, actor: Actor, text: str, **options: Any) -> Reply:
    question = request.question
    found = respond(
        actor=actor,
        question=text,
        may_write=bool(actor.audience) or not request.is_public,  # not again for the fuller answer
        trial=actor.asks_from_slack_only,  # a private run would show the question to REST and to a model judge
        conversation=request.conversation,
        here=request.channel,
        asked_in=question.key if question.ts else "",
        **options,
    )
    if found.approval and not is_the_reply(request, found):
        show_approval(found.approval, request.place if is_lasting(request) else Place.direct(question.asker))
    return found


def is_lasting(request: Request) -> bool:
    return not request.place.is_ephemeral


def is_the_reply(request: Request, found: Reply) -> bool:
    """A request to act is answered by its approval's card, wherever that can be kept up to date."""
    return found.route == Route.HIGH_CONSEQUENCE and is_lasting(request)


def draft_for_action(request: Request, found: Reply, actor: Actor) -> Draft:
    if found.approval and is_the_reply(request, found):
        return Draft(None, APPROVAL, {APPROVAL: str(found.approval.pk)})
    if found.approval:
        return Draft(notice(f"{found.headline} Its card is in our direct message."))
    return Draft(answer_card(found, actor.zone), is_empty=True)


def reply(request: Request, draft_for: Callable[[Actor], Draft], *, question: str = "") -> None:
    """Reply with what everyone there may see. An asker who may see more gets that in a direct message."""
    if not (request.is_public and request.channel):
        publish(request, request.place, draft_for(request.actor))
        return
    shared = request.actor.speaking_in(request.channel)
    if not Post.objects.filter(workspace=shared.workspace, key=request.reply_key).exists():
        publish(request, request.place, draft_for(shared))
    alone = replace(request.actor, asks_from_slack_only=request.channel.slack_only)
    is_worth_asking = sees_more(alone, shared) and not finds_nothing_more(alone, shared, question)
    draft = draft_for(alone) if is_worth_asking else Draft(None)
    if draft.card and not draft.is_empty and draws_beyond(draft.card, shared):
        lead = f":lock: A fuller answer to {link(request.permalink, 'your question')}, from what only some can see."
        draft.card.blocks.insert(0, context(lead))
        post_add(
            key=f"fuller:{request.question.key}",
            place=Place.direct(request.question.asker),
            card=draft.card,
            builder=draft.builder,
            arguments=draft.arguments,
        )


def reply_privately(request: Request, card: Card) -> None:
    publish(request, request.private_place, Draft(card))


def publish(request: Request, place: Place, draft: Draft) -> None:
    """The reply takes the place of any note that Lore is at work."""
    arguments = draft.arguments | {"is_awaited": True}
    post = post_add(key=request.reply_key, place=place, card=draft.card, builder=draft.builder, arguments=arguments)
    if post.arguments.get("is_placeholder"):
        post_replace(post, draft.card, builder=draft.builder, arguments=arguments)


def sees_more(actor: Actor, shared: Actor) -> bool:
    channels = Channel.objects.visible_to(actor).exclude(pk__in=Channel.objects.visible_to(shared))
    own = Fact.objects.visible_to(actor).filter(Q(private_to__isnull=False) | Q(group__isnull=False))
    has_more = channels.exists() or own.exists() or integrations_beyond(shared).usable_by(actor).exists()
    return has_more or actor.reads_public != shared.reads_public


def finds_nothing_more(alone: Actor, shared: Actor, question: str) -> bool:
    """Most people are in some private channel. A search is cheaper than asking a language model everything twice."""
    has_model = default_endpoint(alone.workspace) is not None
    if not (question and has_model) or leans_back(question) or integrations_beyond(shared).usable_by(alone).exists():
        return False
    evidence = searched(alone, question).build()
    return not draws_beyond(Card("", []).citing(evidence.facts, evidence.messages), shared)


def integrations_beyond(shared: Actor) -> IntegrationQuerySet:
    readers = Integration.objects.filter(workspace=shared.workspace, is_read_only=True)
    return readers.exclude(pk__in=Integration.objects.visible_to(shared))


def draws_beyond(card: Card, shared: Actor) -> bool:
    messages = Message.objects.filter(pk__in=card.message_ids).exclude(channel__in=Channel.objects.visible_to(shared))
    facts = Fact.objects.filter(pk__in=card.fact_ids).exclude(pk__in=Fact.objects.visible_to(shared))
    return messages.exists() or facts.exists() or integrations_beyond(shared).filter(name__in=card.live_from).exists()
