"""Seeded property tests over random workspaces."""

import json
import random
import re
from dataclasses import replace

import pytest
from django.db import transaction

from memory.access import Actor
from memory.facts.remember import fact_correct
from memory.facts.selectors import fact_list
from memory.ingest.erasure import messages_erase
from memory.ingest.messages import IncomingMessage, messages_store
from memory.models import Fact, Message
from research.answering.ask import ask
from tests.cast import actor
from tests.helpers import tables_holding
from tests.playing import Cue
from tests.scripted import Says, ScriptedModel

RUNS = [("local", 0), ("local", 1), ("model", 0)]
SUBJECTS = ["The Pro plan", "The Team plan", "The travel budget"]
FORMS = ["{} is ${}", "{} goes up to ${} today", "{} costs ${}", "Should {} be ${}?", "Proposal: {} at ${}. OK?"]
REPLIES = ["Approved, go ahead", "sorry, make that $77", "thanks!", "No, not now"]


def plain_reader(request):
    """Plays a language model that notes each stated price, and links the prices of one subject."""
    text = Cue.of(request).text
    if "\nCompare:" not in text:
        stated = re.findall(r"^\[(\d+)\] .*?((The \w+ \w+) (?:is|goes up to|costs) (\$\d+))", text, re.MULTILINE)
        entry = dict.fromkeys(("owner", "reason", "due", "holds_from", "holds_until"), "")
        entry |= {"context": [], "kind": "decision", "signal": "plain"}
        entries = [
            entry
            | {"source": {"number": int(number), "quote": words}, "text": words, "subject": subject, "value": price}
            for number, words, subject, price in stated
        ]
        return Says(json.dumps({"entries": entries}))
    facts = {number: rest for number, *rest in re.findall(r"^\[(\d+)\] .*(The \w+ \w+) .*(\$\d+)", text, re.MULTILINE)}
    links = [
        {"later": int(later), "earlier": int(earlier)}
        | {"relation": "restates" if facts[later] == facts[earlier] else "supersedes"}
        for later, others in re.findall(r"^(\d+) with (.*)", text, re.MULTILINE)
        for earlier in others.split(", ")
        if facts[later][0] == facts[earlier][0]
    ]
    return Says(json.dumps({"links": links}))


@pytest.fixture
def reader(request, cast, settings):
    cast.by_model = request.param == "model"
    with ScriptedModel(settings) as scripted:
        if cast.by_model:
            scripted.configure(model_provider="openai_compat", model_reads_private=True)
            scripted.will(plain_reader)
        yield
        assert bool(scripted.requests) == cast.by_model


def conversation(cast, chance, channels, people, count, subjects=SUBJECTS):
    """Statements, replies and edits, each with its channel."""
    events = []
    for _ in range(count):
        channel, at = chance.choice(channels), f"2026-0{chance.randint(3, 4)}-0{chance.randint(1, 6)} 10:00"
        text = chance.choice(FORMS).format(chance.choice(subjects), chance.choice([29, 49, 99]))
        events.append((channel, message := cast.incoming(chance.choice(people), text, at)))
        if chance.random() < 0.4:
            events.append((channel, cast.incoming(chance.choice(people), chance.choice(REPLIES), at, message)))
        if chance.random() < 0.2:
            events.append(
                (channel, replace(message, text=text.replace("9", "5"), edited_ts=f"{float(message.ts) + 9:f}"))
            )
    return events


def deliver(cast, events, chance):
    for channel, message in events:
        if isinstance(message, IncomingMessage):
            messages_store(channel=channel, messages=[replace(message, by_model=cast.by_model)])
        else:
            messages_erase(actor=Actor.system(cast.workspace), channel=channel, stamps=[message])
        if chance.random() < 0.5:
            cast.settle()
    cast.settle()


def chains(person):
    """Less earlier wordings: a language model never sees one whose edit arrived before it read the message."""
    return {
        (view.step.status, view.fact.value, view.fact.subject, tuple(view.step.facts), firsts(view.chain.steps))
        for view in fact_list(actor=actor(person), statuses=None)
        if not view.step.is_edited_out
    }


def firsts(steps):
    return tuple(step.first for step in steps if not step.is_edited_out)


@pytest.mark.parametrize(("reader", "seed"), RUNS, indirect=["reader"])
def test_any_order_of_arrival_gives_the_same_chains(cast, reader, seed):
    chance = random.Random(seed)
    events = conversation(cast, chance, [cast.general, cast.pricing, cast.exec], [cast.insider, cast.chief], 14)
    events += [(channel, message.ts) for channel, message in chance.sample(events, 2)]
    outcomes = []
    for order in (events, events[::-1], chance.sample(events * 2, 2 * len(events))):
        with transaction.atomic():
            deliver(cast, order, chance)
            outcomes.append((chains(cast.insider), chains(cast.member)))
            transaction.set_rollback(True)
    assert any(status == "superseded" for status, *_ in outcomes[0][0])
    assert outcomes[0] == outcomes[1] == outcomes[2]


@pytest.mark.parametrize(("reader", "seed"), RUNS, indirect=["reader"])
def test_hidden_messages_change_nothing_for_a_reader(cast, reader, seed):
    def seen():
        return chains(cast.member), [
            ask(actor=actor(cast.member), question=f"How much is {s}?").as_json() for s in SUBJECTS
        ]

    chance = random.Random(seed)
    deliver(cast, conversation(cast, chance, [cast.general, cast.pricing], cast.staff, 10), chance)
    before, insiders_before = seen(), chains(cast.insider)
    deliver(cast, conversation(cast, chance, [cast.exec], [cast.insider, cast.chief], 20), chance)
    assert chains(cast.insider) != insiders_before
    assert seen() == before


@pytest.mark.parametrize(("reader", "seed"), RUNS, indirect=["reader"])
def test_erased_text_is_in_no_table(cast, reader, seed):
    chance, word = random.Random(seed), f"zq{seed}vorn"
    events = conversation(
        cast, chance, [cast.general, cast.exec], [cast.insider], 12, [f"The {word} plan", *SUBJECTS[:1]]
    )
    deliver(cast, events, chance)
    for view in list(fact_list(actor=actor(cast.insider), statuses=["current", "faded"])):
        fact_correct(actor=actor(cast.insider), fact_id=view.fact.pk, value="$11", reason="typo")
    assert Fact.objects.filter(text__contains=word).exists()
    for message in Message.objects.filter(text__contains=word):
        messages_erase(actor=Actor.system(cast.workspace), channel=message.channel, stamps=[message.ts])
    assert tables_holding(word) == []
    deliver(cast, events, chance)
    assert tables_holding(word) == []
