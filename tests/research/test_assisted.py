"""Capture with a model that helps, lies, obeys what it reads, or is down."""

import pytest

from memory.jobs import run_due_jobs
from memory.models import Fact, Job, Link
from memory.signals import changed, doubted
from memory.timeline.reading import chains_of
from tests.cast import actor
from tests.scripted import ScriptedModel


@pytest.fixture
def model(settings):
    with ScriptedModel(settings) as scripted:
        yield scripted


@pytest.fixture
def priced(cast, model):
    cast.say(cast.pricing, cast.member, "The Pro plan is $29 a month.")
    cast.say(cast.pricing, cast.member, "We changed the Pro plan to $49 a month.", "2026-03-24 10:00")
    return cast


def test_a_second_opinion_keeps_a_doubted_message_and_a_failure_is_tried_again(cast, model):
    kept = cast.say(cast.pricing, cast.member, "The Pro plan is $29 a month.")
    passed = cast.say(cast.general, cast.member, "The launch date is 9 May.", "2026-03-05 10:00")
    private = cast.say(cast.exec, cast.chief, "The project codename is Heron.", "2026-03-06 10:00")
    Fact.objects.all().delete()
    model.configure(model_provider="openai_compat")
    doubted.send(sender=None, workspace=cast.workspace, message_ids=[kept.pk, passed.pk, private.pk])
    model.will("<think>Nothing to remember")
    run_due_jobs()
    job = Job.objects.get(kind="research.review_messages")
    assert (job.status, job.error) == ("pending", "The language model gave no answer.")
    model.will({"verdicts": [{"item": item, "yes": item != 2} for item in (0, 1, 2, 3, 99)]})
    Job.objects.update(run_after=job.created_at)
    run_due_jobs()
    assert [(fact.message, fact.text) for fact in Fact.objects.all()] == [(kept, kept.text)]
    assert "Heron" not in model.heard


def test_a_second_opinion_joins_a_doubted_link_and_the_resolver_orders_it(priced, model):
    Link.objects.update(score=0.45, relation="unrelated")
    ids = list(Fact.objects.values_list("pk", flat=True))
    assert len(chains_of(actor(priced.member), ids)) == 2
    model.configure(model_provider="anthropic")
    model.will({"verdicts": [{"item": 1, "yes": True}]})
    changed.send(sender=Fact, workspace=priced.workspace, fact_ids=ids)
    run_due_jobs()
    (chain,) = chains_of(actor(priced.member), ids)
    assert "$49" in chain.standing[0].first.value
    assert len(model.requests) == 1
