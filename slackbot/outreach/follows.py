"""Follow a fact: a direct message when it changes."""

from collections.abc import Iterable
from uuid import UUID

from django.db import transaction

from memory.access import Actor, Door
from memory.audit import audit
from memory.errors import NotFound
from memory.facts.selectors import fact_get, fact_views, parse_id
from memory.models import Workspace
from memory.timeline.chain import when_said
from memory.timeline.selectors import chains_of
from memory.work.locks import lock_until_commit
from research.answering.from_timeline import answer_from
from slackbot.cards.actions import fact_clicked
from slackbot.cards.answers import answer_card
from slackbot.delivery.limits import unprompted, was_said_live
from slackbot.intake.handlers import Interaction, on_interaction
from slackbot.models import Follow, Post
from slackbot.outgoing.blocks import Card, actions, button, context, escape, notice
from slackbot.outgoing.posts import Place, builds, post_add


@transaction.atomic
def fact_follow(*, actor: Actor, fact_id: UUID | str) -> Follow:
    view = fact_get(actor=actor, fact_id=fact_id)
    person = actor.require_person()
    lock_until_commit(f"follows:{person.pk}")
    if follow := Follow.objects.filter(person=person, facts__in=view.chain.facts).first():
        return follow
    follow = Follow.objects.create(person=person)
    follow.facts.set(view.chain.facts)
    audit(actor=actor, event="fact.followed", target=view.fact)
    return follow


@transaction.atomic
def follow_end(*, actor: Actor, follow_id: int) -> None:
    if (follow := Follow.objects.filter(person=actor.require_person(), pk=follow_id).first()) is None:
        raise NotFound("You are not following that.")
    audit(actor=actor, event="fact.unfollowed", target=follow)
    follow.delete()


def with_unfollow(card: Card, follow_id: int) -> Card:
    card.blocks.append(actions(button("Unfollow", "fact_unfollow", str(follow_id))))
    return card


@on_interaction("fact_follow")
def follow_clicked(click: Interaction) -> Card:
    follow = fact_follow(actor=click.actor, fact_id=fact_clicked(click).fact.pk)
    return with_unfollow(notice("Following. I will message you when this changes."), follow.pk)


@on_interaction("fact_unfollow")
def unfollow_clicked(click: Interaction) -> Card:
    follow_end(actor=click.actor, follow_id=int(click.value))
    return notice("You no longer follow that.")


def tell_followers(workspace: Workspace) -> None:
    follows = Follow.objects.filter(person__workspace=workspace).select_related("person__workspace")
    for follow in follows:
        known: Iterable[UUID] = follow.facts.values_list("pk", flat=True)
        # Read as the follower, so a change that they cannot see has not happened.
        for chain in chains_of(Actor.of(follow.person, Door.SLACK), known):
            for fact in (step.first for step in [*chain.standing, *chain.upcoming]):
                if fact.pk not in known and when_said(fact)[1] > follow.since and was_said_live(fact):
                    key = f"follow:{follow.person_id}:{fact.pk}"
                    arguments = {"fact": str(fact.pk), "follow": follow.pk}
                    post_add(key=key, place=Place.direct(follow.person), builder="follow", arguments=arguments)
            follow.facts.add(*(fact for fact in chain.facts if fact.pk not in known))


@builds("follow")
@unprompted
def change_card(post: Post) -> Card | None:
    reader = post.reader
    fact_id = parse_id(post.arguments["fact"])
    follow_id = post.arguments["follow"]
    view = fact_views(actor=reader, fact_ids=[fact_id]).get(fact_id)
    if view is None or not (post.sent_at or Follow.objects.filter(pk=follow_id).exists()):
        return None
    answer = answer_from("", view.chain, view.chain.standing, reader.zone, None)
    card = answer_card(answer, reader.zone)
    title = "A fact that you follow has changed"
    subject = next((fact.subject for fact in view.chain.facts if fact.subject), "")
    card.blocks.insert(0, context(f":bell: {title}{escape(f': {subject}', 120) if subject else ''}"))
    card.text = f"{title}. {card.text}"
    return with_unfollow(card, follow_id)
