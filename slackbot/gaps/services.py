"""Questions that Lore could not answer: who might know, asking them, and keeping what they say."""

import re
from collections import Counter

from django.db import transaction
from django.db.models import QuerySet

from memory.access import Actor, Door
from memory.audit import audit
from memory.errors import InvalidInput, NotAllowed, NotFound
from memory.facts.remember import checked, fact_remember
from memory.models import Channel, Fact, Message, Person
from memory.models.scoped import Scope
from memory.screening.redact import screen
from memory.search.messages import search_messages
from memory.text.terms import query_terms
from memory.timeline.selectors import FactView
from slackbot.models import Gap, Lead, Post, Question
from slackbot.outgoing.posts import Place, post_add, posts_refresh

MAX_LEADS = 3
MESSAGES_WEIGHED = 20
MIN_SHARED_WORDS = 0.3
LONGEST_BARE_VALUE = 6
WHAT_IS = re.compile(
    r"(?:who|what|when|where|how much)(?:['’]s| (?P<verb>is|are|was|were)) (?P<thing>(?:the|our) .+)", re.IGNORECASE
)


def gap_list(*, actor: Actor) -> QuerySet[Gap]:
    return Gap.objects.visible_to(actor).filter(answer=None).select_related("author", "channel").order_by("-pk")


def can_read(person: Person, channel: Channel) -> bool:
    return Channel.objects.visible_to(Actor.of(person, Door.SLACK)).filter(pk=channel.pk).exists()


@transaction.atomic
def gap_note(*, actor: Actor, question: Question, text: str, link: str) -> Gap:
    """Store an unanswered question for its audience, with the people whom that audience can see talking about it."""
    scope = Scope(channel=actor.audience) if actor.audience else Scope(private_to=question.asker)
    fields = {"text": screen(text), "link": link, "thread_ts": question.thread_ts} | scope.columns()
    gap, is_new = Gap.objects.get_or_create(
        workspace=actor.workspace, author=question.asker, asked_in=question.key, defaults=fields
    )
    if is_new:
        Lead.objects.bulk_create(
            Lead(gap=gap, person=person, message=message, channel=gap.channel or message.channel)
            for person, message in people_who_talked(actor, text).items()
        )
    return gap


def people_who_talked(actor: Actor, text: str) -> dict[Person, Message]:
    """Each with their most relevant message. Nobody is asked a question from a channel that they cannot read."""
    terms = set(query_terms(text))
    weights = Counter[Person]()
    best: dict[Person, Message] = {}
    for hit in search_messages(actor=actor, text=text, limit=MESSAGES_WEIGHED).hits:
        message, person = hit.message, hit.message.author
        shared = len(terms & set(query_terms(message.text)))
        if not person or person == actor.person or person.is_bot or person.is_opted_out or message.document_id:
            continue
        if shared and shared >= MIN_SHARED_WORDS * len(terms) and can_read(person, actor.audience or message.channel):
            weights[person] += shared
            best.setdefault(person, message)
    return {person: best[person] for person, _ in weights.most_common(MAX_LEADS)}


@transaction.atomic
def gap_pass_on(*, actor: Actor, gap_id: int) -> list[Person]:
    """Put the question to the people who might know, once each."""
    if (gap := Gap.objects.visible_to(actor).filter(pk=gap_id).first()) is None:
        raise NotFound("That question is gone.")
    if gap.author != actor.person:
        raise NotAllowed("Only the person who asked can pass their question on.")
    if gap.answer_id:
        raise InvalidInput("That has been answered since. Ask me again.")
    leads = [lead for lead in gap.leads.order_by("pk") if is_open_to(lead)]
    if not leads:
        raise InvalidInput("There is nobody left whom I could ask.")
    for lead in leads:
        arguments = {"gap": gap.pk, "lead": lead.pk}
        post_add(key=f"lead:{lead.pk}", place=Place.direct(lead.person), builder="gap_question", arguments=arguments)
    audit(actor=actor, event="gap.passed_on", target=gap)
    return [lead.person for lead in leads]


def is_open_to(lead: Lead) -> bool:
    return can_read(lead.person, lead.channel) and can_read(lead.gap.author, lead.channel)


def lead_for(actor: Actor, gap_id: int) -> Lead | None:
    """The record that this person was asked. It is what lets them read a question that was put in private."""
    lead = Lead.objects.filter(gap=gap_id, person=actor.require_person()).first()
    was_sent = lead and Post.objects.filter(workspace=actor.workspace, key=f"lead:{lead.pk}").exists()
    return lead if lead and was_sent and is_open_to(lead) else None


def gap_to_answer(actor: Actor, gap_id: int) -> tuple[Gap, Lead | None]:
    """A gap that the actor may see, or that was passed on to them."""
    if lead := lead_for(actor, gap_id):
        return lead.gap, lead
    if gap := Gap.objects.visible_to(actor).filter(pk=gap_id).first():
        return gap, None
    raise NotFound("That question is gone.")


@transaction.atomic
def gap_answer(*, actor: Actor, gap_id: int, text: str) -> FactView:
    """Keep an answer as a fact, in the name of whoever gave it, and tell the asker."""
    text = checked(text, "The answer")
    gap, lead = gap_to_answer(actor, gap_id)
    scope = Scope(channel=lead.channel) if lead else gap.scope
    view = fact_remember(actor=actor, text=statement_of(gap.text, text), scope=scope)
    own = next(fact for fact in reversed(view.step.facts) if fact.author == actor.person)
    gap_fill(actor=actor, gap=gap, fact=own)
    return view


def statement_of(question: str, answer: str) -> str:
    """An answer that can be found, and understood, without its question."""
    terms = set(query_terms(question))
    question = question.rstrip("? ")
    if 2 * len(terms & set(query_terms(answer))) >= len(terms):
        return answer
    if (asked := WHAT_IS.fullmatch(question)) and len(answer.split()) <= LONGEST_BARE_VALUE:
        return f"{asked['thing'][0].upper()}{asked['thing'][1:]} {asked['verb'] or 'is'} {answer}"
    return f"{question}: {answer}"


def gap_fill(*, actor: Actor, gap: Gap, fact: Fact) -> None:
    Gap.objects.filter(pk=gap.pk).update(answer=fact)
    audit(actor=actor, event="gap.answered", target=gap)
    posts_refresh(Post.objects.filter(workspace=actor.workspace, builder="gap_question", arguments__gap=gap.pk))
    if gap.author != actor.person:
        key = f"gap:{gap.pk}:{fact.pk}"
        arguments = {"gap": gap.pk, "fact": str(fact.pk)}
        post_add(key=key, place=Place.direct(gap.author), builder="gap_answer", arguments=arguments)
