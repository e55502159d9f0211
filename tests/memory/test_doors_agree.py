"""Seeded property tests: every door gives the same current value, however long its chain, and a correction is next."""

import random
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from memory.capture.linking import add_vectors
from memory.facts.remember import fact_correct
from memory.facts.selectors import change_list, fact_list
from memory.ingest.messages import messages_store
from memory.models import Fact, Link, Message, Relation
from memory.search.facts import search_facts
from memory.search.results import search
from memory.text.terms import index_terms
from memory.text.values import read_value
from research.answering.ask import ask
from slackbot.cards.answers import answer_card
from tests.cast import actor
from tests.slackbot.fake.limits import shown

START = datetime(2026, 1, 5, 10, tzinfo=UTC)
FORMS = ["The Pro plan is ${}", "The Pro plan now costs ${}", "We changed the Pro plan to ${}"]
QUESTION = "How much is the Pro plan?"
MAX_READ = 12


def price_history(cast, chance, length):
    """One author's prices, which arrive in any order. Returns them oldest first.

    The models read the latest few. The rest are stored as the models would store them, to keep the test quick.
    """
    prices = []
    while len(prices) < length:
        prices += [price] if [price := chance.randint(10, 99 + length)] != prices[-1:] else []
    times = [START + timedelta(hours=12 * number) for number in range(length)]
    incoming = [
        cast.incoming(cast.member, chance.choice(FORMS).format(price), at.isoformat())
        for price, at in zip(prices, times, strict=True)
    ]
    messages_store(channel=cast.pricing, messages=chance.sample(incoming, length))
    older = list(Message.objects.order_by("at")[: max(0, length - MAX_READ)])
    facts = Fact.objects.bulk_create(as_read(message, price) for message, price in zip(older, prices, strict=False))
    Message.objects.filter(pk__in=[message.pk for message in older]).update(unread=0)
    Link.objects.bulk_create(
        Link(
            earlier=chance.choice(facts[max(0, number - 50) : number]),
            later=fact,
            score=0.95,
            relation=Relation.SUPERSEDES,
        )
        for number, fact in enumerate(facts)
        if number
    )
    if facts:
        add_vectors(facts[-1:])  # so that the next one can be linked to it
        Fact.objects.update(is_linked=True)
    cast.settle()
    return [f"${price}" for price in prices]


def as_read(message, price):
    value = read_value(f"${price}", message.at.date())
    fact = Fact(workspace=message.channel.workspace, channel=message.channel, message=message, author=message.author)
    fact.anchor, fact.said_at, fact.is_linked = f"{message.channel_id}/{message.ts}#0", message.at, True
    fact.text, fact.passage, fact.terms = message.text, f"Mina: {message.text} #pricing", index_terms(message.text)
    fact.subject, fact.value, fact.value_type, fact.value_key = "The Pro plan", value.shown, value.type, value.key
    return fact


def current_by_door(cast):
    reader = actor(cast.colleague)
    answer = ask(actor=reader, question=QUESTION)
    (listed,) = fact_list(actor=reader)
    found = search(actor=reader, text="Pro plan")["results"]
    assert found
    return {
        "ask": answer.headline.split()[0],
        "card": shown(answer_card(answer, ZoneInfo("UTC")).content()).lstrip("*").split()[0],
        "facts": listed.fact.value,
        "changes": next(change_list(actor=reader, since=START)).fact.value,
        "fact search": search_facts(actor=reader, text="Pro plan price")[0].view.fact.value,
        **{
            f"search {number}": (each.get("superseded_by") or each)["text"].split()[-1]
            for number, each in enumerate(found)
        },
    }, listed


@pytest.mark.parametrize(("seed", "length"), [(0, 1), (1, 2), (2, 7), (3, 12), (4, 60), (5, 500)])
def test_every_door_gives_the_last_value_and_then_its_correction(cast, seed, length):
    prices = price_history(cast, random.Random(seed), length)
    given, view = current_by_door(cast)
    assert given == dict.fromkeys(given, prices[-1])
    assert [step.first.value for step in view.chain.steps] == prices
    assert [step.first.value for step in view.replaces] == prices[-2:-1]

    fact_correct(actor=actor(cast.member), fact_id=view.fact.pk, value="$7", reason="A slip")
    cast.settle()
    given, view = current_by_door(cast)
    assert given == dict.fromkeys(given, "$7")
    assert [step.first.value for step in view.replaces] == prices[-1:]
